// The high-level API's mathematics. On the chip each call is a sequence of instructions with scratch memory; here it
// is one instruction that gives the correctly rounded value.
#pragma once

#include "dslc_sim/vector/elementwise.h"

namespace dslc_sim::vec {

template <typename T>
Operand Source(const LocalTensor<T>& tensor)
{
    return Tensor(tensor);
}

template <typename T>
Operand Source(const T& scalar)
{
    return Scalar(scalar);
}

}  // namespace dslc_sim::vec

namespace AscendC {

#define DSLC_SIM_FUNCTION_OF(Name, OP, types, ...)                                                               \
    template <typename T, bool isReuseSource = false __VA_ARGS__>                                                \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& sharedTmpBuffer, \
              uint32_t calCount, Site site = Site::Here())                                                       \
    {                                                                                                            \
        DSLC_SIM_REQUIRE_TYPE(Name, T, types);                                                                   \
        dslc_vec::MapHighLevel({#Name, site}, dslc_vec::Op::OP, calCount, dslc_vec::Tensor(dst),                 \
                               dslc_vec::Tensor(src), {}, &sharedTmpBuffer.View(), isReuseSource);               \
    }                                                                                                            \
    template <typename T, bool isReuseSource = false __VA_ARGS__>                                                \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t calCount, Site site = Site::Here()) \
    {                                                                                                            \
        DSLC_SIM_REQUIRE_TYPE(Name, T, types);                                                                   \
        dslc_vec::MapHighLevel({#Name, site}, dslc_vec::Op::OP, calCount, dslc_vec::Tensor(dst),                 \
                               dslc_vec::Tensor(src), {}, nullptr, isReuseSource);                               \
    }

// With the forms that take the whole source too.
#define DSLC_SIM_FUNCTION_OF_ALL(Name, OP, types, ...)                                                           \
    DSLC_SIM_FUNCTION_OF(Name, OP, types, __VA_ARGS__)                                                           \
    template <typename T, bool isReuseSource = false __VA_ARGS__>                                                \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& sharedTmpBuffer, \
              Site site = Site::Here())                                                                          \
    {                                                                                                            \
        Name(dst, src, sharedTmpBuffer, src.GetSize(), site);                                                    \
    }                                                                                                            \
    template <typename T, bool isReuseSource = false __VA_ARGS__>                                                \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, Site site = Site::Here())                    \
    {                                                                                                            \
        Name(dst, src, src.GetSize(), site);                                                                     \
    }

#define DSLC_SIM_FUNCTION(Name, OP) DSLC_SIM_FUNCTION_OF_ALL(Name, OP, dslc_vec::kFloats, )
#define DSLC_SIM_FUNCTION_WITH_CONFIG(Name, OP, byDefault) \
    DSLC_SIM_FUNCTION_OF_ALL(Name, OP, dslc_vec::kFloats, DSLC_SIM_CONFIG_PARAMETER(Name, byDefault))

// Ln, and for Log10 a multiplication, with no scratch.
#define DSLC_SIM_LOGARITHM(Name, OP)                                                                             \
    template <typename T, bool isReuseSource = false>                                                            \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t calCount, Site site = Site::Here()) \
    {                                                                                                            \
        DSLC_SIM_REQUIRE_TYPE(Name, T, dslc_vec::kFloats);                                                       \
        dslc_vec::Map({#Name, site}, dslc_vec::Op::OP, dslc_vec::Count(calCount), dslc_vec::Tensor(dst),         \
                      dslc_vec::Tensor(src));                                                                    \
    }                                                                                                            \
    template <typename T, bool isReuseSource = false>                                                            \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, Site site = Site::Here())                    \
    {                                                                                                            \
        Name(dst, src, src.GetSize(), site);                                                                     \
    }

// `sized` is the source whose size is the count by default.
#define DSLC_SIM_FUNCTION_OF_TWO(Name, OP, types, A, B, sized)                                                      \
    template <typename T, bool isReuseSource = false>                                                               \
    void Name(const LocalTensor<T>& dst, const A& src0, const B& src1, const LocalTensor<uint8_t>& sharedTmpBuffer, \
              uint32_t calCount, Site site = Site::Here())                                                          \
    {                                                                                                               \
        DSLC_SIM_REQUIRE_TYPE(Name, T, types);                                                                      \
        dslc_vec::MapHighLevel({#Name, site}, dslc_vec::Op::OP, calCount, dslc_vec::Tensor(dst),                    \
                               dslc_vec::Source(src0), dslc_vec::Source(src1), &sharedTmpBuffer.View(),             \
                               isReuseSource);                                                                      \
    }                                                                                                               \
    template <typename T, bool isReuseSource = false>                                                               \
    void Name(const LocalTensor<T>& dst, const A& src0, const B& src1, uint32_t calCount, Site site = Site::Here()) \
    {                                                                                                               \
        DSLC_SIM_REQUIRE_TYPE(Name, T, types);                                                                      \
        dslc_vec::MapHighLevel({#Name, site}, dslc_vec::Op::OP, calCount, dslc_vec::Tensor(dst),                    \
                               dslc_vec::Source(src0), dslc_vec::Source(src1), nullptr, isReuseSource);             \
    }                                                                                                               \
    template <typename T, bool isReuseSource = false>                                                               \
    void Name(const LocalTensor<T>& dst, const A& src0, const B& src1, const LocalTensor<uint8_t>& sharedTmpBuffer, \
              Site site = Site::Here())                                                                             \
    {                                                                                                               \
        Name(dst, src0, src1, sharedTmpBuffer, sized.GetSize(), site);                                              \
    }                                                                                                               \
    template <typename T, bool isReuseSource = false>                                                               \
    void Name(const LocalTensor<T>& dst, const A& src0, const B& src1, Site site = Site::Here())                    \
    {                                                                                                               \
        Name(dst, src0, src1, sized.GetSize(), site);                                                               \
    }

#define DSLC_SIM_PROGRESSION(Name)                                                                \
    template <typename T>                                                                         \
    void Name(const LocalTensor<T>& dst, const T firstValue, const T diffValue, int32_t count,    \
              Site site = Site::Here())                                                           \
    {                                                                                             \
        DSLC_SIM_REQUIRE_TYPE(Name, T, dslc_vec::PerChip(dslc_vec::kArithmetic, dslc_vec::kI64)); \
        dslc_vec::Progression({#Name, site}, dslc_vec::Count(count), dslc_vec::Tensor(dst),       \
                              dslc_vec::Scalar(firstValue), dslc_vec::Scalar(diffValue));         \
    }

#define DSLC_SIM_BROADCAST(Name)                                                                                   \
    template <typename T, int32_t dim, int32_t axis, bool isReuseSource = false>                                   \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t dstShape[dim],                  \
              const uint32_t srcShape[dim], const LocalTensor<uint8_t>& sharedTmpBuffer, Site site = Site::Here()) \
    {                                                                                                              \
        static_assert(sizeof(T) <= (dslc_sim::k950 ? 8 : 4) && axis >= 0 && axis < dim && dim <= 2,                \
                      #Name ": no such element type, rank or axis");                                               \
        dslc_vec::Broadcast({#Name, site}, dslc_vec::kTypeOf<T>, dst.View(), src.View(), dim, axis, dstShape,      \
                            srcShape, &sharedTmpBuffer.View());                                                    \
    }                                                                                                              \
    template <typename T, int32_t dim, int32_t axis, bool isReuseSource = false>                                   \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t dstShape[dim],                  \
              const uint32_t srcShape[dim], Site site = Site::Here())                                              \
    {                                                                                                              \
        static_assert(sizeof(T) <= (dslc_sim::k950 ? 8 : 4) && axis >= 0 && axis < dim && dim <= 2,                \
                      #Name ": no such element type, rank or axis");                                               \
        dslc_vec::Broadcast({#Name, site}, dslc_vec::kTypeOf<T>, dst.View(), src.View(), dim, axis, dstShape,      \
                            srcShape, nullptr);                                                                    \
    }

// clang-format off
DSLC_SIM_FUNCTION_OF(Floor, FLOOR, dslc_vec::kFloats, )
DSLC_SIM_FUNCTION_OF(Ceil, CEIL, dslc_vec::kFloats, )
DSLC_SIM_FUNCTION_OF(Round, RINT, dslc_vec::kFloats, )
DSLC_SIM_FUNCTION_OF_ALL(Sign, SIGN, dslc_vec::PerChip(dslc_vec::kFloats, dslc_vec::kI64), )
DSLC_SIM_FUNCTION(Trunc, TRUNC)
DSLC_SIM_FUNCTION(Frac, FRAC)
DSLC_SIM_FUNCTION(Tan, TAN)
DSLC_SIM_FUNCTION(Asin, ASIN)
DSLC_SIM_FUNCTION(Acos, ACOS)
DSLC_SIM_FUNCTION(Atan, ATAN)
DSLC_SIM_FUNCTION(Sinh, SINH)
DSLC_SIM_FUNCTION(Cosh, COSH)
DSLC_SIM_FUNCTION(Asinh, ASINH)
DSLC_SIM_FUNCTION(Acosh, ACOSH)
DSLC_SIM_FUNCTION(Atanh, ATANH)
DSLC_SIM_FUNCTION(Erfc, ERFC)
DSLC_SIM_FUNCTION(Sigmoid, SIGMOID)
DSLC_SIM_FUNCTION(Log2, LOG2)
DSLC_SIM_FUNCTION_WITH_CONFIG(Sin, SIN, defaultSinConfig)
DSLC_SIM_FUNCTION_WITH_CONFIG(Cos, COS, defaultCosConfig)
DSLC_SIM_FUNCTION_WITH_CONFIG(Tanh, TANH, DEFAULT_TANH_CONFIG)
DSLC_SIM_FUNCTION_WITH_CONFIG(Erf, ERF, defaultErfConfig)
DSLC_SIM_LOGARITHM(Log, LN)
DSLC_SIM_LOGARITHM(Log10, LOG10)
DSLC_SIM_FUNCTION_OF_TWO(Xor, XOR, dslc_vec::kInt16s, LocalTensor<T>, LocalTensor<T>, src0)
DSLC_SIM_FUNCTION_OF_TWO(Power, POWER, dslc_vec::kFloats | dslc_vec::kI32, LocalTensor<T>, LocalTensor<T>, src0)
DSLC_SIM_FUNCTION_OF_TWO(Power, POWER, dslc_vec::kFloats | dslc_vec::kI32, LocalTensor<T>, T, src0)
DSLC_SIM_FUNCTION_OF_TWO(Power, POWER, dslc_vec::kFloats | dslc_vec::kI32, T, LocalTensor<T>, src1)
DSLC_SIM_PROGRESSION(Arange)
DSLC_SIM_PROGRESSION(ArithProgression)
DSLC_SIM_BROADCAST(Broadcast)
DSLC_SIM_BROADCAST(BroadCast)
// clang-format on

#undef DSLC_SIM_FUNCTION_OF
#undef DSLC_SIM_FUNCTION_OF_ALL
#undef DSLC_SIM_FUNCTION
#undef DSLC_SIM_FUNCTION_WITH_CONFIG
#undef DSLC_SIM_LOGARITHM
#undef DSLC_SIM_FUNCTION_OF_TWO
#undef DSLC_SIM_PROGRESSION
#undef DSLC_SIM_BROADCAST

template <typename T, uint8_t taylorExpandLevel, bool isReuseSource = false>
void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t calCount, Site site = Site::Here())
{
    Exp(dst, src, static_cast<int32_t>(calCount), site);
}

template <typename T, uint8_t taylorExpandLevel, bool isReuseSource = false>
void Exp(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& /* sharedTmpBuffer */,
         uint32_t calCount, Site site = Site::Here())
{
    Exp(dst, src, static_cast<int32_t>(calCount), site);
}

}  // namespace AscendC
