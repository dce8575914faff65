// Instructions that move elements about, and those that make indices.
#pragma once

#include "dslc_sim/vector/elementwise.h"

namespace dslc_sim::vec {

constexpr Types kGatherMask = PerChip(kWords, kInt8s);
constexpr Types kIndex = PerChip(kArithmetic, kI8 | kI64);
constexpr Types kTransposable = PerChip(kWords & ~kBF16, kBF16) | kInt8s;

}  // namespace dslc_sim::vec

namespace AscendC {

constexpr GatherMaskMode defaultGatherMaskMode =
    dslc_sim::k950 ? GatherMaskMode::VERSION_V1 : GatherMaskMode::VERSION_V2;

template <typename T, GatherMaskMode mode = defaultGatherMaskMode>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src0, uint8_t src1Pattern, bool reduceMode,
                uint32_t mask, const GatherMaskParams& params, uint64_t& rsvdCnt, Site site = Site::Here())
{
    DSLC_SIM_REQUIRE_TYPE(GatherMask, T, dslc_vec::kGatherMask);
    rsvdCnt = dslc_vec::GatherMask({"GatherMask", site}, dslc_vec::kTypeOf<T>, dst.View(), src0.View(), nullptr,
                                   src1Pattern, reduceMode, mask, params);
}

template <typename T, typename U, GatherMaskMode mode = defaultGatherMaskMode>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<U>& src1Pattern,
                bool reduceMode, uint32_t mask, const GatherMaskParams& params, uint64_t& rsvdCnt,
                Site site = Site::Here())
{
    DSLC_SIM_REQUIRE_TYPE(GatherMask, T, dslc_vec::kGatherMask);
    static_assert(std::is_unsigned_v<U> && sizeof(U) == sizeof(T),
                  "GatherMask: the pattern is of the unsigned type that is as wide as an element");
    rsvdCnt = dslc_vec::GatherMask({"GatherMask", site}, dslc_vec::kTypeOf<T>, dst.View(), src0.View(),
                                   &src1Pattern.View(), 0, reduceMode, mask, params);
}

template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& srcOffset,
            uint32_t srcBaseOffset, uint32_t count, Site site = Site::Here())
{
    // On A2 only the vendor's debug builds refuse bytes, so a branch that they never take may hold such a call.
    DSLC_SIM_REQUIRE(Gather, dslc_vec::Has<T>(dslc_vec::kMove) || (sizeof(T) == 1 && !dslc_sim::kGenerated));
    dslc_vec::Gather({"Gather", site}, dslc_vec::Count(count), dslc_vec::Tensor(dst), src.View(), srcOffset.View(),
                     srcBaseOffset);
}

template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& srcOffset,
            uint32_t srcBaseOffset, dslc_vec::Mask mask, uint8_t repeatTime, uint16_t dstRepStride,
            Site site = Site::Here())
{
    DSLC_SIM_REQUIRE_TYPE(Gather, T, dslc_vec::kMove & ~dslc_vec::kInt8s);
    dslc_vec::Gather({"Gather", site}, mask.Repeated<T>(repeatTime), dslc_vec::Tensor(dst, 1, dstRepStride), src.View(),
                     srcOffset.View(), srcBaseOffset);
}

template <typename T>
void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offset,
             uint8_t repeatTime, const GatherRepeatParams& params, Site site = Site::Here())
{
    DSLC_SIM_REQUIRE_TYPE(Gatherb, T, dslc_vec::PerChip(dslc_vec::kU16 | dslc_vec::kU32, dslc_vec::kMove));
    dslc_vec::GatherBlocks({"Gatherb", site}, repeatTime, DSLC_SIM_STRIDED(dst), src.View(), offset.View());
}

template <typename T>
void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& dstOffset,
             uint32_t dstBaseAddr, uint32_t count, Site site = Site::Here())
{
    DSLC_SIM_REQUIRE_TYPE(Scatter, T, dslc_vec::PerChip(0, dslc_vec::kMove));
    dslc_vec::Scatter({"Scatter", site}, dslc_vec::Count(count), dst.View(), dslc_vec::Tensor(src), dstOffset.View(),
                      dstBaseAddr);
}

template <typename T>
void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& dstOffset,
             uint32_t dstBaseAddr, dslc_vec::Mask mask, uint8_t repeatTime, uint8_t srcRepStride,
             Site site = Site::Here())
{
    DSLC_SIM_REQUIRE_TYPE(Scatter, T, dslc_vec::PerChip(0, dslc_vec::kMove & ~dslc_vec::kInt8s));
    dslc_vec::Scatter({"Scatter", site}, mask.Repeated<T>(repeatTime), dst.View(),
                      dslc_vec::Tensor(src, 1, srcRepStride), dstOffset.View(), dstBaseAddr);
}

template <typename T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t repeatTime, const BrcbRepeatParams& params,
          Site site = Site::Here())
{
    DSLC_SIM_REQUIRE_TYPE(Brcb, T, dslc_vec::kMove);
    dslc_vec::BroadcastBlocks({"Brcb", site}, repeatTime, DSLC_SIM_STRIDED(dst), src.View());
}

template <typename T>
void CreateVecIndex(const LocalTensor<T>& dst, const T& firstValue, uint32_t count, Site site = Site::Here())
{
    DSLC_SIM_REQUIRE_TYPE(CreateVecIndex, T, dslc_vec::kIndex);
    dslc_vec::Progression({"CreateVecIndex", site}, dslc_vec::Count(count), dslc_vec::Tensor(dst),
                          dslc_vec::Scalar(firstValue), dslc_vec::Scalar(T(1)));
}

template <typename T>
void CreateVecIndex(const LocalTensor<T>& dst, const T& firstValue, dslc_vec::Mask mask, uint8_t repeatTime,
                    uint16_t dstBlkStride, uint8_t dstRepStride, Site site = Site::Here())
{
    DSLC_SIM_REQUIRE_TYPE(CreateVecIndex, T, dslc_vec::InRepeats(dslc_vec::kIndex));
    dslc_vec::Progression({"CreateVecIndex", site}, mask.Repeated<T>(repeatTime),
                          dslc_vec::Tensor(dst, dstBlkStride, dstRepStride), dslc_vec::Scalar(firstValue),
                          dslc_vec::Scalar(T(1)));
}

template <typename T>
void Interleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,
                const LocalTensor<T>& src1, int32_t count, Site site = Site::Here())
{
    DSLC_SIM_REQUIRE_TYPE(Interleave, T, dslc_vec::PerChip(0, dslc_vec::kMove));
    dslc_vec::Interleave({"Interleave", site}, false, dslc_vec::kTypeOf<T>, dst0.View(), dst1.View(), src0.View(),
                         &src1.View(), count);
}

template <typename T>
void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,
                  const LocalTensor<T>& src1, int32_t count, Site site = Site::Here())
{
    DSLC_SIM_REQUIRE_TYPE(DeInterleave, T, dslc_vec::PerChip(0, dslc_vec::kMove));
    dslc_vec::Interleave({"DeInterleave", site}, true, dslc_vec::kTypeOf<T>, dst0.View(), dst1.View(), src0.View(),
                         &src1.View(), count);
}

template <typename T>
void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src, int32_t srcCount,
                  Site site = Site::Here())
{
    DSLC_SIM_REQUIRE_TYPE(DeInterleave, T, dslc_vec::PerChip(0, dslc_vec::kMove));
    dslc_vec::Interleave({"DeInterleave", site}, true, dslc_vec::kTypeOf<T>, dst0.View(), dst1.View(), src.View(),
                         nullptr, srcCount);
}

template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, Site site = Site::Here())
{
    DSLC_SIM_REQUIRE_TYPE(Transpose, T, dslc_vec::kInt16s | dslc_vec::kF16);
    dslc_vec::Transpose({"Transpose", site}, dslc_vec::kTypeOf<T>, dst.View(), src.View(), nullptr, {});
}

template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& sharedTmpBuffer,
               const TransposeParamsExt& params, Site site = Site::Here())
{
    DSLC_SIM_REQUIRE_TYPE(Transpose, T, dslc_vec::kTransposable);
    dslc_vec::Transpose({"Transpose", site}, dslc_vec::kTypeOf<T>, dst.View(), src.View(), &sharedTmpBuffer.View(),
                        params);
}

template <typename T>
void TransDataTo5HD(const uint64_t dstList[NCHW_CONV_ADDR_LIST_SIZE], const uint64_t srcList[NCHW_CONV_ADDR_LIST_SIZE],
                    const TransDataTo5HDParams& params, Site site = Site::Here())
{
    DSLC_SIM_REQUIRE_TYPE(TransDataTo5HD, T, dslc_vec::kTransposable);
    dslc_vec::TransposeBlocks({"TransDataTo5HD", site}, dslc_vec::kTypeOf<T>, dstList, srcList, params);
}

template <typename T>
void TransDataTo5HD(const LocalTensor<T> (&dstList)[NCHW_CONV_ADDR_LIST_SIZE],
                    const LocalTensor<T> (&srcList)[NCHW_CONV_ADDR_LIST_SIZE], const TransDataTo5HDParams& params,
                    Site site = Site::Here())
{
    uint64_t to[NCHW_CONV_ADDR_LIST_SIZE];
    uint64_t from[NCHW_CONV_ADDR_LIST_SIZE];
    for (int i = 0; i < NCHW_CONV_ADDR_LIST_SIZE; ++i) {
        to[i] = dstList[i].GetPhyAddr();
        from[i] = srcList[i].GetPhyAddr();
    }
    TransDataTo5HD<T>(to, from, params, site);
}

template <typename T>
void TransDataTo5HD(const LocalTensor<uint64_t>& dstList, const LocalTensor<uint64_t>& srcList,
                    const TransDataTo5HDParams& params, Site site = Site::Here())
{
    uint64_t to[NCHW_CONV_ADDR_LIST_SIZE];
    uint64_t from[NCHW_CONV_ADDR_LIST_SIZE];
    for (uint32_t i = 0; i < NCHW_CONV_ADDR_LIST_SIZE; ++i) {
        to[i] = dstList.GetValue(i, site);
        from[i] = srcList.GetValue(i, site);
    }
    TransDataTo5HD<T>(to, from, params, site);
}

}  // namespace AscendC
