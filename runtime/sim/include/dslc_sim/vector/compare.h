// Comparisons, which write one bit an element, and Select, which reads such bits.
#pragma once

#include "dslc_sim/vector/registers.h"

namespace dslc_sim::vec {

constexpr Types kCompare = PerChip(kFloats | kI32, kIntegers | kBF16 | kF64);
constexpr Types kSelect = PerChip(kFloats, kIntegers | kBF16 | kComplexes);
// The types that may hold a mask's bits. On A2 only the vendor's debug builds insist on unsigned ones.
constexpr Types kChoices = k950 || kGenerated ? kU8 | kU16 | kU32 | kU64 : kIntegers | kFloats;
constexpr Types kScalarCompareBits = k950 || kGenerated ? kU8 : kIntegers | kFloats;

}  // namespace dslc_sim::vec

namespace AscendC {

template <typename T, typename U>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE cmpMode,
             uint32_t count, Site site = Site::Here())
{
    DSLC_SIM_REQUIRE(Compare, dslc_vec::Has<T>(dslc_vec::kCompare) && dslc_vec::Has<U>(dslc_vec::kInt8s));
    dslc_vec::Compare({"Compare", site}, cmpMode, dslc_vec::Count(count), &dst.View(), dslc_vec::Tensor(src0),
                      dslc_vec::Tensor(src1));
}

template <typename T, typename U, bool isSetMask = true>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE cmpMode,
             dslc_vec::Mask mask, uint8_t repeatTime, const BinaryRepeatParams& params, Site site = Site::Here())
{
    DSLC_SIM_REQUIRE(Compare,
                     dslc_vec::Has<T>(dslc_vec::InRepeats(dslc_vec::kCompare)) && dslc_vec::Has<U>(dslc_vec::kInt8s));
    dslc_vec::Compare({"Compare", site}, cmpMode, mask.Repeated<T>(repeatTime), &dst.View(), DSLC_SIM_STRIDED(src0),
                      DSLC_SIM_STRIDED(src1));
}

template <typename T, bool isSetMask = true>
void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE cmpMode, dslc_vec::Mask mask,
             const BinaryRepeatParams& params, Site site = Site::Here())
{
    DSLC_SIM_REQUIRE_TYPE(Compare, T, dslc_vec::kFloats);
    dslc_vec::Compare({"Compare", site}, cmpMode, mask.Repeated<T>(1, isSetMask), nullptr, DSLC_SIM_STRIDED(src0),
                      DSLC_SIM_STRIDED(src1));
}

#define DSLC_SIM_COMPARE_SCALAR(Name)                                                                                \
    template <typename T, typename U>                                                                                \
    void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, const T scalar, CMPMODE cmpMode, uint32_t count, \
              Site site = Site::Here())                                                                              \
    {                                                                                                                \
        DSLC_SIM_REQUIRE(Name,                                                                                       \
                         dslc_vec::Has<T>(dslc_vec::kCompare) && dslc_vec::Has<U>(dslc_vec::kScalarCompareBits));    \
        dslc_vec::Compare({#Name, site}, cmpMode, dslc_vec::Count(count), &dst.View(), dslc_vec::Tensor(src),        \
                          dslc_vec::Scalar(scalar));                                                                 \
    }                                                                                                                \
    template <typename T, typename U, bool isSetMask = true>                                                         \
    void Name(const LocalTensor<U>& dst, const LocalTensor<T>& src, const T scalar, CMPMODE cmpMode,                 \
              dslc_vec::Mask mask, uint8_t repeatTime, const UnaryRepeatParams& params, Site site = Site::Here())    \
    {                                                                                                                \
        DSLC_SIM_REQUIRE(Name, dslc_vec::Has<T>(dslc_vec::InRepeats(dslc_vec::kCompare)) &&                          \
                                   dslc_vec::Has<U>(dslc_vec::kScalarCompareBits));                                  \
        dslc_vec::Compare({#Name, site}, cmpMode, mask.Repeated<T>(repeatTime, isSetMask), &dst.View(),              \
                          DSLC_SIM_STRIDED(src), dslc_vec::Scalar(scalar));                                          \
    }

#define DSLC_SIM_COMPARE_EITHER_SIDE(Name)                                                                            \
    template <typename = BinaryDefaultType, typename = BinaryDefaultType, bool isSetMask = true,                      \
              const BinaryConfig& config = DEFAULT_BINARY_CONFIG, typename D, typename A, typename B>                 \
    void Name(const D& dst, const A& src0, const B& src1, CMPMODE cmpMode, uint32_t count, Site site = Site::Here())  \
    {                                                                                                                 \
        using T = dslc_vec::ElementOf<std::conditional_t<dslc_vec::kIsTensor<A>, A, B>>;                              \
        DSLC_SIM_REQUIRE(                                                                                             \
            Name, dslc_vec::Has<T>(dslc_vec::kCompare) && dslc_vec::Has<dslc_vec::ElementOf<D>>(dslc_vec::kU8));      \
        dslc_vec::Compare({#Name, site}, cmpMode, dslc_vec::Count(count), &dst.View(),                                \
                          dslc_vec::Side<T, 0, config, B>(src0), dslc_vec::Side<T, 1, config, A>(src1));              \
    }                                                                                                                 \
    template <typename = BinaryDefaultType, typename = BinaryDefaultType, bool isSetMask = true,                      \
              const BinaryConfig& config = DEFAULT_BINARY_CONFIG, typename D, typename A, typename B>                 \
    void Name(const D& dst, const A& src0, const B& src1, CMPMODE cmpMode, dslc_vec::Mask mask, uint8_t repeatTime,   \
              const UnaryRepeatParams& params, Site site = Site::Here())                                              \
    {                                                                                                                 \
        using T = dslc_vec::ElementOf<std::conditional_t<dslc_vec::kIsTensor<A>, A, B>>;                              \
        DSLC_SIM_REQUIRE(Name,                                                                                        \
                         dslc_vec::Has<T>(dslc_vec::kWords) && dslc_vec::Has<dslc_vec::ElementOf<D>>(dslc_vec::kU8)); \
        dslc_vec::Compare({#Name, site}, cmpMode, mask.Repeated<T>(repeatTime, isSetMask), &dst.View(),               \
                          dslc_vec::Side<T, 0, config, B>(src0, params.srcBlkStride, params.srcRepStride),            \
                          dslc_vec::Side<T, 1, config, A>(src1, params.srcBlkStride, params.srcRepStride));           \
    }

// clang-format off
DSLC_SIM_COMPARE_SCALAR(Compares)
DSLC_SIM_COMPARE_SCALAR(CompareScalar)
#if defined(__NPU_ARCH__) && __NPU_ARCH__ == 3510
DSLC_SIM_COMPARE_EITHER_SIDE(Compares)
DSLC_SIM_COMPARE_EITHER_SIDE(CompareScalar)
#endif
// clang-format on

#undef DSLC_SIM_COMPARE_SCALAR
#undef DSLC_SIM_COMPARE_EITHER_SIDE

template <typename T>
void GetCmpMask(const LocalTensor<T>& dst, Site site = Site::Here())
{
    dslc_vec::StoreCompareMask({"GetCmpMask", site}, dst.View());
}

template <typename T>
void SetCmpMask(const LocalTensor<T>& src, Site site = Site::Here())
{
    dslc_vec::LoadCompareMask({"SetCmpMask", site}, src.View());
}

template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0,
            const LocalTensor<T>& src1, SELMODE selMode, uint32_t count, Site site = Site::Here())
{
    DSLC_SIM_REQUIRE(Select, dslc_vec::Has<T>(dslc_vec::kSelect) && dslc_vec::Has<U>(dslc_vec::kChoices));
    dslc_vec::Select({"Select", site}, selMode, dslc_vec::Count(count), dslc_vec::Tensor(dst), &selMask.View(),
                     dslc_vec::Tensor(src0), dslc_vec::Tensor(src1));
}

template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0, T src1,
            SELMODE selMode, uint32_t count, Site site = Site::Here())
{
    DSLC_SIM_REQUIRE(Select, dslc_vec::Has<T>(dslc_vec::kSelect) && dslc_vec::Has<U>(dslc_vec::kChoices));
    dslc_vec::Select({"Select", site}, selMode, dslc_vec::Count(count), dslc_vec::Tensor(dst), &selMask.View(),
                     dslc_vec::Tensor(src0), dslc_vec::Scalar(src1));
}

// In the next two, isSetMask is reserved: the call always sets the mask.
template <typename T, typename U, bool isSetMask = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0,
            const LocalTensor<T>& src1, SELMODE selMode, dslc_vec::Mask mask, uint8_t repeatTime,
            const BinaryRepeatParams& params, Site site = Site::Here())
{
    DSLC_SIM_REQUIRE(Select,
                     dslc_vec::Has<T>(dslc_vec::InRepeats(dslc_vec::kSelect)) && dslc_vec::Has<U>(dslc_vec::kChoices));
    dslc_vec::Select({"Select", site}, selMode, mask.Repeated<T>(repeatTime), DSLC_SIM_STRIDED(dst), &selMask.View(),
                     DSLC_SIM_STRIDED(src0), DSLC_SIM_STRIDED(src1));
}

template <typename T, typename U, bool isSetMask = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0, T src1,
            SELMODE selMode, dslc_vec::Mask mask, uint8_t repeatTime, const BinaryRepeatParams& params,
            Site site = Site::Here())
{
    DSLC_SIM_REQUIRE(Select,
                     dslc_vec::Has<T>(dslc_vec::InRepeats(dslc_vec::kSelect)) && dslc_vec::Has<U>(dslc_vec::kChoices));
    dslc_vec::Select({"Select", site}, selMode, mask.Repeated<T>(repeatTime), DSLC_SIM_STRIDED(dst), &selMask.View(),
                     DSLC_SIM_STRIDED(src0), dslc_vec::Scalar(src1));
}

// The next two take the mask from SetVectorMask, and their missing operand from SetCmpMask.
template <typename T, SELMODE selMode>
void Select(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1, uint8_t repeatTime,
            const BinaryRepeatParams& params, Site site = Site::Here())
{
    DSLC_SIM_REQUIRE_TYPE(Select, T, dslc_vec::InRepeats(dslc_vec::kSelect));
    dslc_vec::Select({"Select", site}, selMode, dslc_vec::Mask(MASK_PLACEHOLDER).Repeated<T>(repeatTime, false),
                     DSLC_SIM_STRIDED(dst), nullptr, DSLC_SIM_STRIDED(src0), DSLC_SIM_STRIDED(src1));
}

template <typename T, typename U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0, uint8_t repeatTime,
            const BinaryRepeatParams& params, Site site = Site::Here())
{
    DSLC_SIM_REQUIRE(Select,
                     dslc_vec::Has<T>(dslc_vec::InRepeats(dslc_vec::kSelect)) && dslc_vec::Has<U>(dslc_vec::kChoices));
    dslc_vec::Select({"Select", site}, SELMODE::VSEL_TENSOR_SCALAR_MODE,
                     dslc_vec::Mask(MASK_PLACEHOLDER).Repeated<T>(repeatTime, false), DSLC_SIM_STRIDED(dst),
                     &selMask.View(), DSLC_SIM_STRIDED(src0), {});
}

#if defined(__NPU_ARCH__) && __NPU_ARCH__ == 3510
template <typename = BinaryDefaultType, typename U = BinaryDefaultType,
          const BinaryConfig& config = DEFAULT_BINARY_CONFIG, typename D, typename A, typename B>
void Select(const D& dst, const LocalTensor<U>& selMask, const A& src0, const B& src1, SELMODE selMode, uint32_t count,
            Site site = Site::Here())
{
    using T = dslc_vec::ElementOf<D>;
    DSLC_SIM_REQUIRE(Select, dslc_vec::Has<T>(dslc_vec::kSelect) && dslc_vec::Has<U>(dslc_vec::kChoices));
    dslc_vec::Select({"Select", site}, selMode, dslc_vec::Count(count), dslc_vec::Tensor(dst), &selMask.View(),
                     dslc_vec::Side<T, 0, config, B>(src0), dslc_vec::Side<T, 1, config, A>(src1));
}

template <typename = BinaryDefaultType, typename U = BinaryDefaultType, bool isSetMask = true,
          const BinaryConfig& config = DEFAULT_BINARY_CONFIG, typename D, typename A, typename B>
void Select(const D& dst, const LocalTensor<U>& selMask, const A& src0, const B& src1, SELMODE selMode,
            dslc_vec::Mask mask, uint8_t repeatTime, const BinaryRepeatParams& params, Site site = Site::Here())
{
    using T = dslc_vec::ElementOf<D>;
    DSLC_SIM_REQUIRE(Select, dslc_vec::Has<T>(dslc_vec::kWords) && dslc_vec::Has<U>(dslc_vec::kChoices));
    dslc_vec::Select({"Select", site}, selMode, mask.Repeated<T>(repeatTime), DSLC_SIM_STRIDED(dst), &selMask.View(),
                     dslc_vec::Side<T, 0, config, B>(src0, params.src0BlkStride, params.src0RepStride),
                     dslc_vec::Side<T, 1, config, A>(src1, params.src1BlkStride, params.src1RepStride));
}
#endif

}  // namespace AscendC
