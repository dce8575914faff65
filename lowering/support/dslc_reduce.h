// Sum, maximum and minimum of float or int32_t, over rows and over cores. The order of operations depends on the
// tiling alone, so every run gives the same bits.
#pragma once

#include "dslc_rows.h"

namespace dslc {

struct Sum {
    static constexpr int32_t kIntegerIdentity = 0;

    template <typename... Arguments>
    __aicore__ inline static void Apply(const Arguments&... arguments)
    {
        AscendC::Add(arguments...);
    }

    __aicore__ inline static void Across(const Local<float>& dst, const Local<float>& src, int32_t lanes, int32_t rows,
                                         int32_t blocks)
    {
        AscendC::WholeReduceSum(dst, src, lanes, rows, 1, 1, blocks);
    }
};

struct Max {
    static constexpr int32_t kIntegerIdentity = INT32_MIN;

    template <typename... Arguments>
    __aicore__ inline static void Apply(const Arguments&... arguments)
    {
        AscendC::Max(arguments...);
    }

    __aicore__ inline static void Across(const Local<float>& dst, const Local<float>& src, int32_t lanes, int32_t rows,
                                         int32_t blocks)
    {
        AscendC::WholeReduceMax(dst, src, lanes, rows, 1, 1, blocks, AscendC::ReduceOrder::ORDER_ONLY_VALUE);
    }
};

struct Min {
    static constexpr int32_t kIntegerIdentity = INT32_MAX;

    template <typename... Arguments>
    __aicore__ inline static void Apply(const Arguments&... arguments)
    {
        AscendC::Min(arguments...);
    }

    __aicore__ inline static void Across(const Local<float>& dst, const Local<float>& src, int32_t lanes, int32_t rows,
                                         int32_t blocks)
    {
        AscendC::WholeReduceMin(dst, src, lanes, rows, 1, 1, blocks, AscendC::ReduceOrder::ORDER_ONLY_VALUE);
    }
};

// Folds the upper half of each row onto the lower until at most `keep` columns are left, and returns how many are.
template <typename Op, typename T>
__aicore__ inline uint32_t FoldRows(const Local<T>& data, uint32_t rows, uint32_t columns, uint32_t pitch,
                                    uint32_t keep)
{
    while (columns > keep) {
        const uint32_t lower = RoundUp((columns + 1) / 2, keep);
        const uint32_t upper = columns - lower;
        if (GoesDownRows(rows, upper, pitch)) {
            const uint8_t blocks = static_cast<uint8_t>(pitch / kLanesPerBlock);
            const AscendC::BinaryRepeatParams down{1, 1, 1, blocks, blocks, blocks};
            for (uint32_t row = 0; row < rows; row += kRowsPerCall) {
                for (uint32_t column = 0; column < upper; column += kLanes) {
                    const Local<T> into = data[row * pitch + column];
                    Op::Apply(into, into, into[lower], static_cast<uint64_t>(Least(kLanes, upper - column)),
                              static_cast<uint8_t>(Least(kRowsPerCall, rows - row)), down);
                }
            }
        } else {
            for (uint32_t row = 0; row < rows; ++row) {
                const Local<T> into = data[row * pitch];
                Op::Apply(into, into, into[lower], static_cast<int32_t>(upper));
            }
        }
        VectorBarrier();
        columns = lower;
    }
    return columns;
}

// dst[r] is the reduction of row r. `work` is as large as `src`.
template <typename Op>
__aicore__ inline void ReduceRows(const Local<float>& dst, const Local<float>& src, const Local<float>& work,
                                  uint32_t rows, uint32_t columns, uint32_t pitch)
{
    const bool folds = columns > kLanes;
    if (folds) {
        Move(work, src, rows * pitch);
        VectorBarrier();
        columns = FoldRows<Op>(work, rows, columns, pitch, kLanes);
    }
    for (uint32_t row = 0; row < rows; row += kRowsPerCall) {
        Op::Across(dst[row], (folds ? work : src)[row * pitch], columns, Least(kRowsPerCall, rows - row),
                   pitch / kLanesPerBlock);
    }
}

// A2 has no integer reduction, so each row is folded to one block, whose neighbouring lanes are then combined three
// times. `work` is three times as large as `src`.
template <typename Op>
__aicore__ inline void ReduceRows(const Local<int32_t>& dst, const Local<int32_t>& src, const Local<int32_t>& work,
                                  uint32_t rows, uint32_t columns, uint32_t pitch)
{
    const Local<int32_t> odd = work[rows * pitch];
    const Local<int32_t> lanes = odd[rows * pitch];
    Move(work, src, rows * pitch);
    AscendC::Duplicate(lanes, static_cast<int32_t>(Op::kIntegerIdentity), rows * kLanesPerBlock);
    VectorBarrier();
    columns = FoldRows<Op>(work, rows, columns, pitch, kLanesPerBlock);
    const uint16_t blocks = static_cast<uint16_t>(pitch / kLanesPerBlock);
    const uint32_t batch = GoesDownRows(rows, columns, pitch) ? kRowsPerCall : 1;
    for (uint32_t row = 0; row < rows; row += batch) {
        AscendC::Copy(lanes[row * kLanesPerBlock], work[row * pitch], static_cast<uint64_t>(columns),
                      static_cast<uint8_t>(Least(batch, rows - row)),
                      AscendC::CopyRepeatParams{1, 1, 1, batch == 1 ? uint16_t{0} : blocks});
    }
    for (uint32_t count = rows * kLanesPerBlock; count > rows; count /= 2) {
        VectorBarrier();
        GatherPattern(work, lanes, 1, count);
        GatherPattern(odd, lanes, 2, count);
        VectorBarrier();
        Op::Apply(count == 2 * rows ? dst : lanes, work, odd, static_cast<int32_t>(count / 2));
    }
}

// Every core gets the reduction of all the cores' `partial[0]`. `exchange` has an element for each core, and `work`
// four times as many.
template <typename Op, typename T>
__aicore__ inline void ReduceCores(const Local<T>& dst, const Local<T>& partial, const Local<T>& work, GM_ADDR exchange,
                                   uint32_t cores)
{
    Global<T> partials;
    partials.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(exchange));
    Await<AscendC::HardEvent::V_MTE3>();
    Store(partials[AscendC::GetBlockIdx()], partial, 1);
    AscendC::SyncAll();
    Load(work, partials, cores);
    Await<AscendC::HardEvent::MTE2_V>();
    ReduceRows<Op>(dst, work, work[kMaxCores], 1, cores, RoundUp(cores, kLanesPerBlock));
}

}  // namespace dslc
