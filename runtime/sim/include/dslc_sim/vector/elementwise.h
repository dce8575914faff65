// Element-wise arithmetic and logic. Each name has a count form and a form with a mask and repeats.
#pragma once

#include "dslc_sim/vector/registers.h"

namespace dslc_sim::vec {

// The types that each call takes.
constexpr Types kAdd = PerChip(kArithmetic, kIntegers | kBF16 | kComplexes);
constexpr Types kMul = kAdd & ~kInt8s;
constexpr Types kMax = kAdd & ~kComplexes;
constexpr Types kDiv = PerChip(kFloats, kMul & ~kBF16);
constexpr Types kAdds = kAdd & ~(kU16 | kU32);
constexpr Types kMuls = kAdds & ~kInt8s;
constexpr Types kMaxs = kAdds & ~kComplexes;
constexpr Types kSubs = PerChip(0, kMuls);
constexpr Types kDivs = PerChip(0, kFloats | kInt64s | kComplexes);
constexpr Types kAnds = PerChip(0, kInt16s | kInt64s);
constexpr Types kSigned = kArithmetic | kI8 | kI64;
constexpr Types kAbs = PerChip(kFloats, kSigned);
constexpr Types kRelu = PerChip(kFloats | kI32, kI64);
constexpr Types kAnd = PerChip(kInt16s, kIntegers);
constexpr Types kNot = PerChip(kInt16s, kIntegers | kFloats);
constexpr Types kShift = PerChip(kInt16s | kInt32s, kIntegers);
constexpr Types kMulAdd = PerChip(kFloats, kInt64s);
constexpr Types kFusedMulAdd = PerChip(kMulAdd, kBF16);
constexpr Types kAddRelu = kMulAdd | kI16;
constexpr Types kDuplicate = PerChip(kWords, kIntegers | kComplexes | kBOOL);
constexpr Types kMove = PerChip(kWords, kIntegers);

// Axpy and MulAddDst also add products of halves to floats.
template <typename T, typename U>
constexpr bool Accumulates(Types types)
{
    return kSame<T, U> ? Has<T>(types) : kSame<T, float> && kSame<U, half>;
}

// A2 lets other tensors into the count form of And and Or, and counts 16-bit units all the same. Only the vendor's
// debug builds refuse those that are not of 32-bit integers.
constexpr Types kAndByCount = kAnd | kInt32s | (k950 || kGenerated ? 0 : kIntegers | kFloats);

template <typename T>
Operand LogicTensor(const LocalTensor<T>& tensor)
{
    Operand operand = Tensor(tensor);
    operand.type = k950 ? operand.type : Type::U16;
    return operand;
}

}  // namespace dslc_sim::vec

namespace AscendC {

#define DSLC_SIM_UNARY(Name, types, formula, ...)                                                                    \
    template <typename T __VA_ARGS__>                                                                                \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count, Site site = Site::Here())         \
    {                                                                                                                \
        DSLC_SIM_REQUIRE_TYPE(Name, T, types);                                                                       \
        dslc_vec::Map({#Name, site}, formula, dslc_vec::Count(count), dslc_vec::Tensor(dst), dslc_vec::Tensor(src)); \
    }                                                                                                                \
    template <typename T, bool isSetMask = true __VA_ARGS__>                                                         \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, dslc_vec::Mask mask, uint8_t repeatTime,         \
              const UnaryRepeatParams& params, Site site = Site::Here())                                             \
    {                                                                                                                \
        DSLC_SIM_REQUIRE_TYPE(Name, T, dslc_vec::InRepeats(types));                                                  \
        dslc_vec::Map({#Name, site}, formula, mask.Repeated<T>(repeatTime, isSetMask), DSLC_SIM_STRIDED(dst),        \
                      DSLC_SIM_STRIDED(src));                                                                        \
    }

#define DSLC_SIM_BINARY_REPEATS(Name, types, formula, ...)                                                            \
    template <typename T, bool isSetMask = true __VA_ARGS__>                                                          \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, dslc_vec::Mask mask, \
              uint8_t repeatTime, const BinaryRepeatParams& params, Site site = Site::Here())                         \
    {                                                                                                                 \
        DSLC_SIM_REQUIRE_TYPE(Name, T, dslc_vec::InRepeats(types));                                                   \
        dslc_vec::Map({#Name, site}, formula, mask.Repeated<T>(repeatTime, isSetMask), DSLC_SIM_STRIDED(dst),         \
                      DSLC_SIM_STRIDED(src0), DSLC_SIM_STRIDED(src1));                                                \
    }

#define DSLC_SIM_BINARY_COUNT(Name, types, formula, Wrap, ...)                                                  \
    template <typename T __VA_ARGS__>                                                                           \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, int32_t count, \
              Site site = Site::Here())                                                                         \
    {                                                                                                           \
        DSLC_SIM_REQUIRE_TYPE(Name, T, types);                                                                  \
        dslc_vec::Map({#Name, site}, formula, dslc_vec::Count(count), Wrap(dst), Wrap(src0), Wrap(src1));       \
    }

#define DSLC_SIM_BINARY(Name, types, OP)                                     \
    DSLC_SIM_BINARY_COUNT(Name, types, dslc_vec::Op::OP, dslc_vec::Tensor, ) \
    DSLC_SIM_BINARY_REPEATS(Name, types, dslc_vec::Op::OP, )

#define DSLC_SIM_SCALAR_COUNT(Name, types, OP)                                                                   \
    template <typename T, bool isSetMask = true>                                                                 \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T& scalarValue, int32_t count,         \
              Site site = Site::Here())                                                                          \
    {                                                                                                            \
        DSLC_SIM_REQUIRE_TYPE(Name, T, types);                                                                   \
        dslc_vec::Map({#Name, site}, dslc_vec::Op::OP, dslc_vec::Count(count, isSetMask), dslc_vec::Tensor(dst), \
                      dslc_vec::Tensor(src), dslc_vec::Scalar(scalarValue));                                     \
    }

#define DSLC_SIM_SCALAR(Name, types, OP)                                                                               \
    DSLC_SIM_SCALAR_COUNT(Name, types, OP)                                                                             \
    template <typename T, bool isSetMask = true>                                                                       \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T& scalarValue, dslc_vec::Mask mask,         \
              uint8_t repeatTime, const UnaryRepeatParams& params, Site site = Site::Here())                           \
    {                                                                                                                  \
        DSLC_SIM_REQUIRE_TYPE(Name, T, dslc_vec::InRepeats(types));                                                    \
        dslc_vec::Map({#Name, site}, dslc_vec::Op::OP, mask.Repeated<T>(repeatTime, isSetMask), DSLC_SIM_STRIDED(dst), \
                      DSLC_SIM_STRIDED(src), dslc_vec::Scalar(scalarValue));                                           \
    }

// The 950's form with the scalar on either side. It also takes a scalar of another type, which A2 refuses.
#define DSLC_SIM_EITHER_SIDE(Name, types, OP)                                                                          \
    template <typename = BinaryDefaultType, bool isSetMask = true, const BinaryConfig& config = DEFAULT_BINARY_CONFIG, \
              typename D, typename A, typename B>                                                                      \
    void Name(const D& dst, const A& src0, const B& src1, int32_t count, Site site = Site::Here())                     \
    {                                                                                                                  \
        using T = dslc_vec::ElementOf<D>;                                                                              \
        DSLC_SIM_REQUIRE_TYPE(Name, T, types);                                                                         \
        dslc_vec::Map({#Name, site}, dslc_vec::Op::OP, dslc_vec::Count(count), dslc_vec::Tensor(dst),                  \
                      dslc_vec::Side<T, 0, config, B>(src0), dslc_vec::Side<T, 1, config, A>(src1));                   \
    }                                                                                                                  \
    template <typename = BinaryDefaultType, bool isSetMask = true, const BinaryConfig& config = DEFAULT_BINARY_CONFIG, \
              typename D, typename A, typename B>                                                                      \
    void Name(const D& dst, const A& src0, const B& src1, dslc_vec::Mask mask, uint8_t repeatTime,                     \
              const UnaryRepeatParams& params, Site site = Site::Here())                                               \
    {                                                                                                                  \
        using T = dslc_vec::ElementOf<D>;                                                                              \
        DSLC_SIM_REQUIRE_TYPE(Name, T, dslc_vec::InRepeats(types));                                                    \
        dslc_vec::Map({#Name, site}, dslc_vec::Op::OP, mask.Repeated<T>(repeatTime, isSetMask), DSLC_SIM_STRIDED(dst), \
                      dslc_vec::Side<T, 0, config, B>(src0, params.srcBlkStride, params.srcRepStride),                 \
                      dslc_vec::Side<T, 1, config, A>(src1, params.srcBlkStride, params.srcRepStride));                \
    }

#define DSLC_SIM_PRECISE(Name, OP, types, byDefault)                                     \
    DSLC_SIM_UNARY(Name, types, dslc_vec::Formula(dslc_vec::Op::OP, DSLC_SIM_PRECISION), \
                   DSLC_SIM_CONFIG_PARAMETER(Name, byDefault))

// The shift of the 950 that takes its distances from a tensor of the signed type.
#define DSLC_SIM_SHIFT_BY_TENSOR(Name, OP)                                                                          \
    template <typename T, typename U>                                                                               \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<U>& src1, int32_t count,     \
              Site site = Site::Here())                                                                             \
    {                                                                                                               \
        DSLC_SIM_REQUIRE_950(Name, T);                                                                              \
        DSLC_SIM_REQUIRE(Name, dslc_vec::Has<T>(dslc_vec::kIntegers) && dslc_sim::kSame<U, std::make_signed_t<T>>); \
        dslc_vec::Map({#Name, site}, dslc_vec::Op::OP, dslc_vec::Count(count), dslc_vec::Tensor(dst),               \
                      dslc_vec::Tensor(src0), dslc_vec::Tensor(src1));                                              \
    }

// clang-format off
DSLC_SIM_UNARY(Abs, dslc_vec::kAbs, dslc_vec::Op::ABS, )
DSLC_SIM_UNARY(Relu, dslc_vec::kRelu, dslc_vec::Op::RELU, )
DSLC_SIM_UNARY(Not, dslc_vec::kNot, dslc_vec::Op::NOT, )
DSLC_SIM_PRECISE(Exp, EXP, dslc_vec::kFloats, DEFAULT_EXP_CONFIG)
DSLC_SIM_PRECISE(Ln, LN, dslc_vec::kFloats, DEFAULT_LN_CONFIG)
DSLC_SIM_PRECISE(Sqrt, SQRT, dslc_vec::kFloats, DEFAULT_SQRT_CONFIG)
DSLC_SIM_PRECISE(Rsqrt, RSQRT, dslc_vec::kFloats, DEFAULT_RSQRT_CONFIG)
DSLC_SIM_PRECISE(Reciprocal, RECIPROCAL, dslc_vec::kMulAdd, DEFAULT_RECIPROCAL_CONFIG)

DSLC_SIM_BINARY(Add, dslc_vec::kAdd, ADD)
DSLC_SIM_BINARY(Sub, dslc_vec::kAdd, SUB)
DSLC_SIM_BINARY(Mul, dslc_vec::kMul, MUL)
DSLC_SIM_BINARY(Max, dslc_vec::kMax, MAX)
DSLC_SIM_BINARY(Min, dslc_vec::kMax, MIN)
DSLC_SIM_BINARY(AddRelu, dslc_vec::kAddRelu, ADD_RELU)
DSLC_SIM_BINARY(SubRelu, dslc_vec::kAddRelu, SUB_RELU)
DSLC_SIM_BINARY(FusedMulAdd, dslc_vec::kFusedMulAdd, FUSED_MUL_ADD)
DSLC_SIM_BINARY(MulAddRelu, dslc_vec::kMulAdd, MUL_ADD_RELU)
DSLC_SIM_BINARY(FusedMulAddRelu, dslc_vec::kMulAdd, MUL_ADD_RELU)
DSLC_SIM_BINARY_COUNT(Div, dslc_vec::kDiv, dslc_vec::Formula(dslc_vec::Op::DIV, DSLC_SIM_PRECISION), dslc_vec::Tensor,
                      DSLC_SIM_CONFIG_PARAMETER(Div, DEFAULT_DIV_CONFIG))
DSLC_SIM_BINARY_REPEATS(Div, dslc_vec::kDiv, dslc_vec::Formula(dslc_vec::Op::DIV, DSLC_SIM_PRECISION),
                        DSLC_SIM_CONFIG_PARAMETER(Div, DEFAULT_DIV_CONFIG))
DSLC_SIM_BINARY_COUNT(And, dslc_vec::kAndByCount, dslc_vec::Op::AND, dslc_vec::LogicTensor, )
DSLC_SIM_BINARY_REPEATS(And, dslc_vec::kAnd, dslc_vec::Op::AND, )
DSLC_SIM_BINARY_COUNT(Or, dslc_vec::kAndByCount, dslc_vec::Op::OR, dslc_vec::LogicTensor, )
DSLC_SIM_BINARY_REPEATS(Or, dslc_vec::kAnd, dslc_vec::Op::OR, )
DSLC_SIM_BINARY_COUNT(Prelu, dslc_vec::PerChip(0, dslc_vec::kFloats), dslc_vec::Op::LEAKY_RELU, dslc_vec::Tensor, )
DSLC_SIM_BINARY_COUNT(AbsSub, dslc_vec::PerChip(0, dslc_vec::kFloats), dslc_vec::Op::ABS_SUB, dslc_vec::Tensor, )

DSLC_SIM_SCALAR(Adds, dslc_vec::kAdds, ADD)
DSLC_SIM_SCALAR(Muls, dslc_vec::kMuls, MUL)
DSLC_SIM_SCALAR(Maxs, dslc_vec::kMaxs, MAX)
DSLC_SIM_SCALAR(Mins, dslc_vec::kMaxs, MIN)
DSLC_SIM_SCALAR(LeakyRelu, dslc_vec::kFloats, LEAKY_RELU)
DSLC_SIM_SCALAR(ShiftLeft, dslc_vec::kShift, SHIFT_LEFT)
DSLC_SIM_SCALAR_COUNT(ShiftRight, dslc_vec::kShift, SHIFT_RIGHT)
DSLC_SIM_SHIFT_BY_TENSOR(ShiftLeft, SHIFT_LEFT)
DSLC_SIM_SHIFT_BY_TENSOR(ShiftRight, SHIFT_RIGHT)

DSLC_SIM_EITHER_SIDE(Subs, dslc_vec::kSubs, SUB)
DSLC_SIM_EITHER_SIDE(Divs, dslc_vec::kDivs, DIV)
DSLC_SIM_EITHER_SIDE(Ands, dslc_vec::kAnds, AND)
DSLC_SIM_EITHER_SIDE(Ors, dslc_vec::kAnds, OR)
#if defined(__NPU_ARCH__) && __NPU_ARCH__ == 3510
DSLC_SIM_EITHER_SIDE(Adds, dslc_vec::kAdds, ADD)
DSLC_SIM_EITHER_SIDE(Muls, dslc_vec::kMuls, MUL)
DSLC_SIM_EITHER_SIDE(Maxs, dslc_vec::kMaxs, MAX)
DSLC_SIM_EITHER_SIDE(Mins, dslc_vec::kMaxs, MIN)
#endif
// clang-format on

#undef DSLC_SIM_UNARY
#undef DSLC_SIM_BINARY_REPEATS
#undef DSLC_SIM_BINARY_COUNT
#undef DSLC_SIM_BINARY
#undef DSLC_SIM_SCALAR_COUNT
#undef DSLC_SIM_SCALAR
#undef DSLC_SIM_EITHER_SIDE
#undef DSLC_SIM_PRECISE
#undef DSLC_SIM_SHIFT_BY_TENSOR

template <typename T, bool isSetMask = true>
void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T& scalarValue, dslc_vec::Mask mask,
                uint8_t repeatTime, const UnaryRepeatParams& params, bool roundEn = false, Site site = Site::Here())
{
    DSLC_SIM_REQUIRE_TYPE(ShiftRight, T, dslc_vec::InRepeats(dslc_vec::kShift));
    dslc_vec::Map({"ShiftRight", site}, roundEn ? dslc_vec::Op::SHIFT_RIGHT_ROUNDED : dslc_vec::Op::SHIFT_RIGHT,
                  mask.Repeated<T>(repeatTime, isSetMask), DSLC_SIM_STRIDED(dst), DSLC_SIM_STRIDED(src),
                  dslc_vec::Scalar(scalarValue));
}

template <typename T>
void Neg(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, Site site = Site::Here())
{
    DSLC_SIM_REQUIRE_TYPE(Neg, T, dslc_vec::PerChip(0, dslc_vec::kSigned));
    dslc_vec::Map({"Neg", site}, dslc_vec::Op::NEG, dslc_vec::Count(count), dslc_vec::Tensor(dst),
                  dslc_vec::Tensor(src));
}

template <typename T, typename U = Complex<T>>
void Abs(const LocalTensor<T>& dst, const LocalTensor<Complex<T>>& src, int32_t count, Site site = Site::Here())
{
    DSLC_SIM_REQUIRE_TYPE(Abs, U, dslc_vec::PerChip(0, dslc_vec::kComplexes));
    dslc_vec::Map({"Abs", site}, dslc_vec::Op::ABS, dslc_vec::Count(count), dslc_vec::Tensor(dst),
                  dslc_vec::Tensor(src));
}

template <typename T, typename U>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const U& scalarValue, int32_t count,
          Site site = Site::Here())
{
    DSLC_SIM_REQUIRE(Axpy, dslc_vec::Accumulates<T, U>(dslc_vec::kFusedMulAdd));
    dslc_vec::Map({"Axpy", site}, dslc_vec::Op::MUL_ADD_DST, dslc_vec::Count(count), dslc_vec::Tensor(dst),
                  dslc_vec::Tensor(src), dslc_vec::Scalar(scalarValue));
}

template <typename T, typename U, bool isSetMask = true>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const U& scalarValue, dslc_vec::Mask mask,
          uint8_t repeatTime, const UnaryRepeatParams& params, Site site = Site::Here())
{
    DSLC_SIM_REQUIRE(Axpy, dslc_vec::Accumulates<T, U>(dslc_vec::InRepeats(dslc_vec::kFusedMulAdd)));
    dslc_vec::Map({"Axpy", site}, dslc_vec::Op::MUL_ADD_DST, mask.Repeated<T>(repeatTime, isSetMask),
                  DSLC_SIM_STRIDED(dst), DSLC_SIM_STRIDED(src), dslc_vec::Scalar(scalarValue));
}

template <typename T, typename U>
void MulAddDst(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, int32_t count,
               Site site = Site::Here())
{
    DSLC_SIM_REQUIRE(MulAddDst, dslc_vec::Accumulates<T, U>(dslc_vec::kMulAdd));
    dslc_vec::Map({"MulAddDst", site}, dslc_vec::Op::MUL_ADD_DST, dslc_vec::Count(count), dslc_vec::Tensor(dst),
                  dslc_vec::Tensor(src0), dslc_vec::Tensor(src1));
}

template <typename T, typename U, bool isSetMask = true>
void MulAddDst(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, dslc_vec::Mask mask,
               uint8_t repeatTime, const BinaryRepeatParams& params, Site site = Site::Here())
{
    DSLC_SIM_REQUIRE(MulAddDst, dslc_vec::Accumulates<T, U>(dslc_vec::kFloats));
    dslc_vec::Map({"MulAddDst", site}, dslc_vec::Op::MUL_ADD_DST, mask.Repeated<T>(repeatTime, isSetMask),
                  DSLC_SIM_STRIDED(dst), DSLC_SIM_STRIDED(src0), DSLC_SIM_STRIDED(src1));
}

template <typename T>
void Duplicate(const LocalTensor<T>& dst, const T& scalarValue, int32_t count, Site site = Site::Here())
{
    DSLC_SIM_REQUIRE_TYPE(Duplicate, T, dslc_vec::kDuplicate);
    dslc_vec::Map({"Duplicate", site}, dslc_vec::Op::COPY, dslc_vec::Count(count), dslc_vec::Tensor(dst),
                  dslc_vec::Scalar(scalarValue));
}

template <typename T>
void Duplicate(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t count, Site site = Site::Here())
{
    DSLC_SIM_REQUIRE_950(Duplicate, T);
    DSLC_SIM_REQUIRE_TYPE(Duplicate, T, dslc_vec::kDuplicate);
    dslc_vec::Map({"Duplicate", site}, dslc_vec::Op::COPY, dslc_vec::Count(count), dslc_vec::Tensor(dst),
                  dslc_vec::FirstElement(src));
}

template <typename T, bool isSetMask = true>
void Duplicate(const LocalTensor<T>& dst, const T& scalarValue, dslc_vec::Mask mask, uint8_t repeatTime,
               uint16_t dstBlockStride, uint8_t dstRepeatStride, Site site = Site::Here())
{
    DSLC_SIM_REQUIRE_TYPE(Duplicate, T, dslc_vec::kWords);
    dslc_vec::Map({"Duplicate", site}, dslc_vec::Op::COPY, mask.Repeated<T>(repeatTime, isSetMask),
                  dslc_vec::Tensor(dst, dstBlockStride, dstRepeatStride), dslc_vec::Scalar(scalarValue));
}

template <typename T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, Site site = Site::Here())
{
    DSLC_SIM_REQUIRE_950(Copy, T);
    DSLC_SIM_REQUIRE_TYPE(Copy, T, dslc_vec::kMove);
    dslc_vec::Map({"Copy", site}, dslc_vec::Op::COPY, dslc_vec::Count(count), dslc_vec::Tensor(dst),
                  dslc_vec::Tensor(src));
}

template <typename T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, dslc_vec::Mask mask, uint8_t repeatTime,
          const CopyRepeatParams& params, Site site = Site::Here())
{
    // The vendor's page gives the 950 8-bit and 64-bit types too, but its header refuses them.
    DSLC_SIM_REQUIRE_TYPE(Copy, T, dslc_vec::kWords);
    dslc_vec::CopyLanes({"Copy", site}, mask.Repeated<T>(repeatTime, isSetMask),
                        dslc_vec::Tensor(dst, params.dstStride, params.dstRepeatSize),
                        dslc_vec::Tensor(src, params.srcStride, params.srcRepeatSize));
}

}  // namespace AscendC
