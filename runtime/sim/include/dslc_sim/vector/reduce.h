// Reductions over pairs, blocks, repeats and whole tensors, under their old and new names.
#pragma once

#include "dslc_sim/vector/registers.h"

namespace dslc_sim::vec {

constexpr Types kReduceRepeat = PerChip(kFloats, kInt16s | kInt32s);
constexpr Types kReduceSum = PerChip(kFloats, kInt64s);
constexpr Types kReduceMax = kReduceRepeat | kReduceSum;

// The 950 sums 16-bit integers into 32 bits.
template <typename U>
using SumOf = std::conditional_t<kSame<U, int16_t>, int32_t, std::conditional_t<kSame<U, uint16_t>, uint32_t, U>>;

template <AscendC::ReduceType kind, Span span, typename T, typename U>
void Reduce(const Call& call, const LocalTensor<T>& dst, const LocalTensor<U>& src, const Extent& extent,
            int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride,
            AscendC::ReduceOrder order = AscendC::ReduceOrder::ORDER_ONLY_VALUE)
{
    constexpr bool sums = kind == AscendC::ReduceType::SUM;
    static_assert(kind != AscendC::ReduceType::NONE && (sums || span != Span::PAIR), "no such kind of reduction");
    DSLC_SIM_REQUIRE(Reduce, Has<U>(span == Span::REPEAT ? kReduceRepeat : kFloats) &&
                                 kSame<T, std::conditional_t<sums, SumOf<U>, U>>);
    ReduceSpans(call, kind, span, sums ? AscendC::ReduceOrder::ORDER_ONLY_VALUE : order, extent,
                Tensor(dst, 1, static_cast<uint32_t>(dstRepStride)),
                Tensor(src, static_cast<uint32_t>(srcBlkStride), static_cast<uint32_t>(srcRepStride)));
}

}  // namespace dslc_sim::vec

namespace AscendC {

template <ReduceType reduceType, typename T, typename U, bool isSetMask = true>
void ReduceRepeat(const LocalTensor<T>& dst, const LocalTensor<U>& src, dslc_vec::Mask mask, int32_t repeatTime,
                  int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride,
                  ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, Site site = Site::Here())
{
    dslc_vec::Reduce<reduceType, dslc_vec::Span::REPEAT>({"ReduceRepeat", site}, dst, src,
                                                         mask.Repeated<U>(repeatTime, isSetMask), dstRepStride,
                                                         srcBlkStride, srcRepStride, order);
}

template <typename T, bool isSetMask = true, typename U = T>
void WholeReduceSum(const LocalTensor<U>& dst, const LocalTensor<T>& src, dslc_vec::Mask mask, int32_t repeatTime,
                    int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride, Site site = Site::Here())
{
    dslc_vec::Reduce<ReduceType::SUM, dslc_vec::Span::REPEAT>({"WholeReduceSum", site}, dst, src,
                                                              mask.Repeated<T>(repeatTime, isSetMask), dstRepStride,
                                                              srcBlkStride, srcRepStride);
}

template <typename T, bool isSetMask = true, typename U = T>
void RepeatReduceSum(const LocalTensor<U>& dst, const LocalTensor<T>& src, int32_t repeatTime, int32_t mask,
                     int32_t /* dstBlkStride */, int32_t srcBlkStride, int32_t dstRepStride, int32_t srcRepStride,
                     Site site = Site::Here())
{
    dslc_vec::Reduce<ReduceType::SUM, dslc_vec::Span::REPEAT>({"RepeatReduceSum", site}, dst, src,
                                                              dslc_vec::Mask(mask).Repeated<T>(repeatTime, isSetMask),
                                                              dstRepStride, srcBlkStride, srcRepStride);
}

#define DSLC_SIM_REDUCE_SPANS(Name, SPAN)                                                                         \
    template <ReduceType reduceType, typename T, typename U, bool isSetMask = true>                               \
    void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src, dslc_vec::Mask mask, int32_t repeatTime,      \
              int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride, Site site = Site::Here())         \
    {                                                                                                             \
        dslc_vec::Reduce<reduceType, dslc_vec::Span::SPAN>({#Name, site}, dst, src,                               \
                                                           mask.Repeated<U>(repeatTime, isSetMask), dstRepStride, \
                                                           srcBlkStride, srcRepStride);                           \
    }

// These older names take the repeats before the mask.
#define DSLC_SIM_OLD_REDUCE_SPANS(Name, KIND, SPAN)                                                          \
    template <typename T, bool isSetMask = true>                                                             \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeatTime, dslc_vec::Mask mask, \
              int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride, Site site = Site::Here())    \
    {                                                                                                        \
        dslc_vec::Reduce<ReduceType::KIND, dslc_vec::Span::SPAN>({#Name, site}, dst, src,                    \
                                                                 mask.Repeated<T>(repeatTime, isSetMask),    \
                                                                 dstRepStride, srcBlkStride, srcRepStride);  \
    }

#define DSLC_SIM_REDUCE_EXTREME(Name, KIND)                                                                          \
    template <typename T, bool isSetMask = true>                                                                     \
    void Whole##Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, dslc_vec::Mask mask, int32_t repeatTime,  \
                     int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride,                               \
                     ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, Site site = Site::Here())                   \
    {                                                                                                                \
        dslc_vec::Reduce<ReduceType::KIND, dslc_vec::Span::REPEAT>({"Whole" #Name, site}, dst, src,                  \
                                                                   mask.Repeated<T>(repeatTime, isSetMask),          \
                                                                   dstRepStride, srcBlkStride, srcRepStride, order); \
    }                                                                                                                \
    template <typename T>                                                                                            \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& sharedTmpBuffer,           \
              int32_t count, bool calIndex = false, Site site = Site::Here())                                        \
    {                                                                                                                \
        DSLC_SIM_REQUIRE_TYPE(Name, T, dslc_vec::kReduceMax);                                                        \
        dslc_vec::ReduceAll({#Name, site}, ReduceType::KIND, calIndex, dslc_vec::Count(count), dst.View(),           \
                            dslc_vec::Tensor(src), sharedTmpBuffer.View());                                          \
    }                                                                                                                \
    template <typename T>                                                                                            \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& sharedTmpBuffer,           \
              dslc_vec::Mask mask, int32_t repeatTime, int32_t srcRepStride, bool calIndex = false,                  \
              Site site = Site::Here())                                                                              \
    {                                                                                                                \
        DSLC_SIM_REQUIRE_TYPE(Name, T, dslc_vec::kReduceRepeat);                                                     \
        dslc_vec::ReduceAll({#Name, site}, ReduceType::KIND, calIndex, mask.Repeated<T>(repeatTime), dst.View(),     \
                            dslc_vec::Tensor(src, 1, static_cast<uint32_t>(srcRepStride)), sharedTmpBuffer.View());  \
    }

// clang-format off
DSLC_SIM_REDUCE_SPANS(ReduceDataBlock, BLOCK)
DSLC_SIM_REDUCE_SPANS(ReducePairElem, PAIR)
DSLC_SIM_OLD_REDUCE_SPANS(BlockReduceSum, SUM, BLOCK)
DSLC_SIM_OLD_REDUCE_SPANS(BlockReduceMax, MAX, BLOCK)
DSLC_SIM_OLD_REDUCE_SPANS(BlockReduceMin, MIN, BLOCK)
DSLC_SIM_OLD_REDUCE_SPANS(PairReduceSum, SUM, PAIR)
DSLC_SIM_REDUCE_EXTREME(ReduceMax, MAX)
DSLC_SIM_REDUCE_EXTREME(ReduceMin, MIN)
// clang-format on

#undef DSLC_SIM_REDUCE_SPANS
#undef DSLC_SIM_OLD_REDUCE_SPANS
#undef DSLC_SIM_REDUCE_EXTREME

template <typename T, bool isSetMask = true>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& sharedTmpBuffer,
               int32_t count, Site site = Site::Here())
{
    DSLC_SIM_REQUIRE_TYPE(ReduceSum, T, dslc_vec::kReduceSum);
    dslc_vec::ReduceAll({"ReduceSum", site}, ReduceType::SUM, false, dslc_vec::Count(count, isSetMask), dst.View(),
                        dslc_vec::Tensor(src), sharedTmpBuffer.View());
}

template <typename T>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& sharedTmpBuffer,
               dslc_vec::Mask mask, int32_t repeatTime, int32_t srcRepStride, Site site = Site::Here())
{
    DSLC_SIM_REQUIRE_TYPE(ReduceSum, T, dslc_vec::kFloats);
    dslc_vec::ReduceAll({"ReduceSum", site}, ReduceType::SUM, false, mask.Repeated<T>(repeatTime), dst.View(),
                        dslc_vec::Tensor(src, 1, static_cast<uint32_t>(srcRepStride)), sharedTmpBuffer.View());
}

template <typename T>
T GetReduceRepeatSumSpr(Site site = Site::Here())
{
    DSLC_SIM_REQUIRE_TYPE(GetReduceRepeatSumSpr, T, dslc_vec::kFloats);
    return dslc_vec::FromScalar<T>(dslc_vec::LastSum({"GetReduceRepeatSumSpr", site}));
}

template <typename T>
T GetAccVal(Site site = Site::Here())
{
    return GetReduceRepeatSumSpr<T>(site);
}

}  // namespace AscendC
