// Tiles of rows. In UB each row starts on a block boundary, `pitch` elements after the one before.
#pragma once

#include "dslc_kernel.h"

namespace dslc {

constexpr uint32_t kLanes = kRepeatBytes / 4;  // 32-bit elements to a repeat
constexpr uint32_t kLanesPerBlock = kBlockBytes / 4;
constexpr uint32_t kRowsPerCall = kMaxRepeats / kLanesPerBlock * kLanesPerBlock;

// The bursts for `rows` rows. If the gap in GM is too wide for its field, for one row.
template <typename T>
struct RowBursts {
    __aicore__ inline RowBursts(uint32_t rows, uint32_t columns, uint32_t pitch, int64_t gmPitch)
    {
        const int64_t gap = (gmPitch - columns) * static_cast<int64_t>(sizeof(T));
        count = static_cast<uint16_t>(gap <= kMaxGmGap ? rows : 1);
        bytes = columns * sizeof(T);
        gmGap = static_cast<Gap>(count == 1 ? 0 : gap);
        ubGap = (pitch * sizeof(T) - RoundUp(bytes, kBlockBytes)) / kBlockBytes;
    }

    uint16_t count;
    uint32_t bytes;
    Gap gmGap;
    Gap ubGap;
};

template <typename T>
__aicore__ inline void LoadRows(const Local<T>& dst, const Global<T>& src, uint32_t rows, uint32_t columns,
                                uint32_t pitch, int64_t gmPitch)
{
    if (columns == pitch && columns == gmPitch) {
        Load(dst, src, rows * columns);
        return;
    }
    const RowBursts<T> bursts(rows, columns, pitch, gmPitch);
    for (uint32_t row = 0; row < rows; row += bursts.count) {
        const AscendC::DataCopyExtParams params{bursts.count, bursts.bytes, bursts.gmGap, bursts.ubGap, 0};
        AscendC::DataCopyPad(dst[row * pitch], src[row * gmPitch], params, AscendC::DataCopyPadExtParams<T>{});
    }
}

template <typename T>
__aicore__ inline void StoreRows(const Global<T>& dst, const Local<T>& src, uint32_t rows, uint32_t columns,
                                 uint32_t pitch, int64_t gmPitch)
{
    if (columns == pitch && columns == gmPitch) {
        Store(dst, src, rows * columns);
        return;
    }
    const RowBursts<T> bursts(rows, columns, pitch, gmPitch);
    for (uint32_t row = 0; row < rows; row += bursts.count) {
        const AscendC::DataCopyExtParams params{bursts.count, bursts.bytes, bursts.ubGap, bursts.gmGap, 0};
        AscendC::DataCopyPad(dst[row * gmPitch], src[row * pitch], params);
    }
}

// Whether to work down the rows, a repeat to a row, rather than along each row in turn.
__aicore__ inline bool GoesDownRows(uint32_t rows, uint32_t columns, uint32_t pitch)
{
    return pitch / kLanesPerBlock <= kMaxRepeats && rows * kLanes > columns;
}

// Fills rows of 32-bit elements from `src`, which moves on by `rowBlocks` from row to row and by `columnBlocks` from
// block to block. Either is 0, to repeat.
template <typename T>
__aicore__ inline void FillRows(const Local<T>& dst, const Local<T>& src, uint32_t rows, uint32_t columns,
                                uint32_t pitch, uint16_t rowBlocks, uint16_t columnBlocks)
{
    if (GoesDownRows(rows, columns, pitch)) {
        const AscendC::CopyRepeatParams down{1, columnBlocks, static_cast<uint16_t>(pitch / kLanesPerBlock), rowBlocks};
        for (uint32_t row = 0; row < rows; row += kRowsPerCall) {
            for (uint32_t column = 0; column < columns; column += kLanes) {
                AscendC::Copy(dst[row * pitch + column], src[row * rowBlocks * kLanesPerBlock + column * columnBlocks],
                              static_cast<uint64_t>(Least(kLanes, columns - column)),
                              static_cast<uint8_t>(Least(kRowsPerCall, rows - row)), down);
            }
        }
        return;
    }
    const AscendC::CopyRepeatParams along{1, columnBlocks, 8, static_cast<uint16_t>(8 * columnBlocks)};
    for (uint32_t row = 0; row < rows; ++row) {
        for (uint32_t column = 0; column < columns;) {
            const uint32_t lanes = Least(kLanes, columns - column);
            const uint32_t repeats = Least(kMaxRepeats, (columns - column) / lanes);
            AscendC::Copy(dst[row * pitch + column], src[row * rowBlocks * kLanesPerBlock + column * columnBlocks],
                          static_cast<uint64_t>(lanes), static_cast<uint8_t>(repeats), along);
            column += lanes * repeats;
        }
    }
}

// Every row becomes a copy of `src`.
template <typename T>
__aicore__ inline void RepeatRow(const Local<T>& dst, const Local<T>& src, uint32_t rows, uint32_t columns,
                                 uint32_t pitch)
{
    FillRows(dst, src, rows, columns, pitch, 0, 1);
}

// Row r is filled with src[r].
template <typename T>
__aicore__ inline void SpreadRows(const Local<T>& dst, const Local<T>& src, const Local<T>& blocks, uint32_t rows,
                                  uint32_t columns, uint32_t pitch)
{
    constexpr uint32_t kBatch = kMaxRepeats * kLanesPerBlock;
    for (uint32_t row = 0; row < rows; row += kBatch) {
        const uint32_t repeats = RoundUp(Least(kBatch, rows - row), kLanesPerBlock) / kLanesPerBlock;
        AscendC::Brcb(blocks[row * kLanesPerBlock], src[row], static_cast<uint8_t>(repeats),
                      AscendC::BrcbRepeatParams{1, 8});
    }
    VectorBarrier();
    FillRows(dst, blocks, rows, columns, pitch, 1, 0);
}

}  // namespace dslc
