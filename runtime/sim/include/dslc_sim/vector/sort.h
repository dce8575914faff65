// Sorting in descending order, on 8-byte records of a score and an index.
#pragma once

#include "dslc_sim/vector/registers.h"

namespace AscendC {

template <typename T>
struct MrgSortSrcList {
    MrgSortSrcList() {}
    MrgSortSrcList(const LocalTensor<T>& first, const LocalTensor<T>& second, const LocalTensor<T>& third,
                   const LocalTensor<T>& fourth)
        : src1(first), src2(second), src3(third), src4(fourth)
    {
    }

    LocalTensor<T> src1;
    LocalTensor<T> src2;
    LocalTensor<T> src3;
    LocalTensor<T> src4;
};

template <typename T>
void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<uint32_t>& src1,
            int32_t repeatTime, Site site = Site::Here())
{
    DSLC_SIM_REQUIRE_TYPE(Sort32, T, dslc_vec::kFloats);
    dslc_vec::SortGroups({"Sort32", site}, dslc_vec::kTypeOf<T>, dst.View(), src0.View(), src1.View(), repeatTime,
                         nullptr);
}

template <typename T, bool isFullSort>
void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& concat, const LocalTensor<uint32_t>& index,
          const LocalTensor<T>& tmp, int32_t repeatTime, Site site = Site::Here())
{
    DSLC_SIM_REQUIRE_TYPE(Sort, T, dslc_vec::kFloats);
    dslc_vec::SortGroups({"Sort", site}, dslc_vec::kTypeOf<T>, dst.View(), concat.View(), index.View(), repeatTime,
                         isFullSort ? &tmp.View() : nullptr);
}

// These chips sort scores as they lie, so there is nothing to prepare.
template <typename T>
void Concat(LocalTensor<T>& concat, const LocalTensor<T>& src, const LocalTensor<T>& /* tmp */,
            int32_t /* repeatTime */)
{
    DSLC_SIM_REQUIRE_TYPE(Concat, T, dslc_vec::kFloats);
    concat = src;
}

template <typename T>
void Extract(const LocalTensor<T>& dstValue, const LocalTensor<uint32_t>& dstIndex, const LocalTensor<T>& sorted,
             int32_t repeatTime, Site site = Site::Here())
{
    DSLC_SIM_REQUIRE_TYPE(Extract, T, dslc_vec::kFloats);
    dslc_vec::ExtractRecords({"Extract", site}, dslc_vec::kTypeOf<T>, dstValue.View(), dstIndex.View(), sorted.View(),
                             repeatTime);
}

template <typename T>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& params,
             Site site = Site::Here())
{
    DSLC_SIM_REQUIRE_TYPE(MrgSort, T, dslc_vec::kFloats);
    const dslc_sim::UbView* const lists[] = {&src.src1.View(), &src.src2.View(), &src.src3.View(), &src.src4.View()};
    dslc_vec::MergeSorted({"MrgSort", site}, dslc_vec::kTypeOf<T>, dst.View(), lists, params);
}

template <typename T, bool isExhaustedSuspension = false>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& sortList, const uint16_t elementCountList[4],
             uint32_t sortedNum[4], uint16_t validBit, int32_t repeatTime, Site site = Site::Here())
{
    MrgSort(dst, sortList, {elementCountList, isExhaustedSuspension, validBit, static_cast<uint16_t>(repeatTime)},
            site);
    for (int i = 0; isExhaustedSuspension && i < MRG_SORT_ELEMENT_LEN; ++i) {
        sortedNum[i] = dslc_vec::LastMergeCounts()[i];
    }
}

inline void GetMrgSortResult(uint16_t& first, uint16_t& second, uint16_t& third, uint16_t& fourth)
{
    const uint16_t* counts = dslc_vec::LastMergeCounts();
    first = counts[0];
    second = counts[1];
    third = counts[2];
    fourth = counts[3];
}

// How many elements of T hold this many records.
template <typename T>
uint32_t GetSortLen(uint32_t records)
{
    return records * static_cast<uint32_t>(8 / sizeof(T));
}

template <typename T>
uint32_t GetSortOffset(uint32_t records)
{
    return GetSortLen<T>(records);
}

}  // namespace AscendC
