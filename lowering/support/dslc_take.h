// Makes a tile of the rows of a table that an array of row numbers picks. The number -1 picks a row of zeros.
#pragma once

#include "dslc_gather.h"

namespace dslc {

// Rows of whole blocks are copied straight to their places. Others come into a window of UB, and Gather takes them
// from there: by one copy of the table's stretch that they lie in, if that fits, and else by one copy each.
template <typename T>
class Taker {
public:
    __aicore__ inline Taker(const Global<T>& table, const Global<int32_t>& rows, int64_t width, int64_t elements,
                            const Local<uint8_t>& work, uint32_t count)
        : table_(table), rows_(rows), width_(width), height_(elements / width)
    {
        chunk_ = Least(Least(work.GetSize() / 48 / kLanes * kLanes, RoundUp(count, kLanes)), kMostInChunk);
        numbers_ = work.ReinterpretCast<int32_t>();
        counting_ = numbers_[chunk_];
        places_ = numbers_[2 * chunk_];
        spare_ = numbers_[3 * chunk_];
        window_ = work[4 * chunk_ * sizeof(int32_t)];
        const uint32_t left = work.GetSize() - 4 * chunk_ * sizeof(int32_t);
        room_ =
            (sizeof(T) == 4 ? left : Least(left, kHalfReach)) / (sizeof(T) == 1 ? 3 : 1) / kBlockBytes * kBlockBytes;
    }

    __aicore__ inline void Run(const Local<T>& result, int64_t offset, uint32_t count)
    {
        const bool inBlocks = width_ * kSize % kBlockBytes == 0 && width_ * kSize >= kRepeatBytes;
        if (inBlocks || height_ == 0) {
            const Local<int16_t> halves = result.template ReinterpretCast<int16_t>();
            AscendC::Duplicate(halves, int16_t{0}, (count * kSize + 1) / 2);
        } else {
            Await<AscendC::HardEvent::V_S>();  // A2 writes an index's first block from the scalar pipe
            AscendC::CreateVecIndex(counting_, 0, chunk_);
            AscendC::Duplicate(window_.ReinterpretCast<int32_t>(), 0, kBlockBytes / sizeof(int32_t));
        }
        for (uint32_t done = 0; done < count && height_ > 0;) {
            Cover(offset + done, Least(count - done, inBlocks ? count : chunk_));
            Await<AscendC::HardEvent::V_MTE2>();
            Load(numbers_, rows_[firstRow_], pieces_);
            if (inBlocks) {
                Await<AscendC::HardEvent::MTE2_S>();
                CopyToPlaces(result[done]);
            } else {
                Await<AscendC::HardEvent::MTE2_V>();
                if (!FillWithStretch()) {
                    FillWithRows();
                }
                GatherTo(result[done]);
            }
            done += count_;
        }
    }

private:
    static constexpr int32_t kSize = sizeof(T);
    static constexpr uint32_t kLanes = 64;
    static constexpr uint32_t kMostInChunk = 4096;
    static constexpr uint32_t kHalfReach = (1 << 17) - 256;  // within which the 950's Gather finds 16-bit words
    static constexpr int64_t kBytesPerCopy = 2048;           // that pass in the time of starting a copy
    static constexpr int32_t kNowhere = -(1 << 28);          // places below 0 become that of the window's zeros

    // Makes the chunk so many elements from `first` on, or fewer if their rows are too many.
    __aicore__ inline void Cover(int64_t first, uint32_t count)
    {
        first_ = first;
        firstRow_ = first / width_;
        column_ = first % width_;
        count_ = static_cast<uint32_t>(Least<int64_t>(count, chunk_ * width_ - column_));
        count_ = count_ < count ? count_ / kBlockBytes * kBlockBytes : count_;
        pieces_ = static_cast<uint32_t>((column_ + count_ + width_ - 1) / width_);
    }

    // The chunk's elements that come before its part of a row.
    __aicore__ inline uint32_t Before(uint32_t piece) const
    {
        return piece == 0 ? 0 : static_cast<uint32_t>(Least<int64_t>(piece * width_ - column_, count_));
    }

    __aicore__ inline void CopyPiece(const Local<T>& dst, uint32_t piece, int32_t row) const
    {
        Load(dst, table_[row * width_ + (piece == 0 ? column_ : 0)], Before(piece + 1) - Before(piece));
    }

    __aicore__ inline void CopyToPlaces(const Local<T>& result) const
    {
        for (uint32_t piece = 0; piece < pieces_; ++piece) {
            if (const int32_t row = numbers_.GetValue(piece); row >= 0) {
                CopyPiece(result[Before(piece)], piece, row);
            }
        }
        Await<AscendC::HardEvent::S_V>();
        Await<AscendC::HardEvent::MTE2_V>();
    }

    // Both ways to fill the window leave, for each piece, its first element's byte there less its byte in the chunk.
    // This one shortens the chunk, by up to seven eighths, until its stretch fits.
    __aicore__ inline bool FillWithStretch()
    {
        const int64_t most = (room_ - kBlockBytes) / (width_ * kSize);
        const uint32_t whole = count_;
        int64_t low = 0;
        int64_t high = height_ - 1;
        while (height_ > most || height_ * width_ * kSize > pieces_ * kBytesPerCopy / 8) {
            FindStretch(low, high);
            const bool isCheap = (high - low + 1) * width_ * kSize <= pieces_ * kBytesPerCopy;
            if (high - low < most && isCheap) {
                break;
            }
            if (!isCheap || high - low >= 8 * most || count_ < 2 * kLanes || 8 * count_ <= whole) {
                Cover(first_, whole);
                return false;
            }
            Cover(first_, count_ / 2 / kLanes * kLanes);
        }
        if (low < low_ || high > high_) {
            const int64_t margin = Least((most - (high - low + 1)) / 2, (high - low) / 16);  // for the next chunks
            low_ = low - Least(margin, low);
            high_ = Least(high + margin, height_ - 1);
            const Local<T> stretch = window_[kBlockBytes].template ReinterpretCast<T>();
            Load(stretch, table_[low_ * width_], static_cast<uint32_t>((high_ - low_ + 1) * width_));
            Await<AscendC::HardEvent::MTE2_V>();
            Widen(static_cast<uint32_t>(kBlockBytes + (high_ - low_ + 1) * width_));
        }
        AscendC::Adds(numbers_, numbers_, static_cast<int32_t>(-low_), pieces_);
        VectorBarrier();
        AscendC::Maxs(numbers_, numbers_, -1, pieces_);
        VectorBarrier();
        AscendC::Sub(numbers_, numbers_, counting_, pieces_);
        VectorBarrier();
        AscendC::Muls(numbers_, numbers_, static_cast<int32_t>(width_ * kSize), pieces_);
        VectorBarrier();
        AscendC::Adds(numbers_, numbers_, static_cast<int32_t>(kBlockBytes + column_ * kSize), pieces_);
        return true;
    }

    // A2 finds the extremes of floats only, which miss a large row number by a little.
    __aicore__ inline void FindStretch(int64_t& low, int64_t& high) const
    {
        constexpr float kBeyond = 4294967296.0f;
        const Local<float> rows = places_.ReinterpretCast<float>();
        const Local<float> present = spare_.ReinterpretCast<float>();
        AscendC::Cast(rows, numbers_, AscendC::RoundMode::CAST_RINT, pieces_);
        VectorBarrier();
        AscendC::Muls(present, rows, -kBeyond, pieces_);
        VectorBarrier();
        AscendC::Max(present, present, rows, pieces_);
        VectorBarrier();
        AscendC::ReduceMax(rows, rows, rows, pieces_);
        AscendC::ReduceMin(present, present, present, pieces_);
        Await<AscendC::HardEvent::V_S>();
        const float greatest = rows.GetValue(0);
        high = greatest < 0 ? 0 : static_cast<int64_t>(greatest);
        low = greatest < 0 ? 0 : static_cast<int64_t>(present.GetValue(0));
        Await<AscendC::HardEvent::S_V>();
        low -= low >> 23;
        high = Least(high + (high >> 23), height_ - 1);
    }

    // The last resort, if rows are short: a turn of a scalar loop for each.
    __aicore__ inline void FillWithRows()
    {
        const int64_t free = room_ - 3 * kBlockBytes;
        const int64_t fits = free * width_ / (width_ * kSize + kBlockBytes);
        if (fits < count_) {
            Cover(first_, static_cast<uint32_t>(fits / kBlockBytes * kBlockBytes));
        }
        uint32_t end = kBlockBytes;
        for (uint32_t piece = 0; piece < pieces_; ++piece) {
            const int32_t row = numbers_.GetValue(piece);
            numbers_.SetValue(piece, row < 0 ? kNowhere : static_cast<int32_t>(end - Before(piece) * kSize));
            if (row >= 0) {
                CopyPiece(window_[end].template ReinterpretCast<T>(), piece, row);
                end += RoundUp((Before(piece + 1) - Before(piece)) * kSize, kBlockBytes);
            }
        }
        high_ = -1;
        Await<AscendC::HardEvent::S_V>();
        Await<AscendC::HardEvent::MTE2_V>();
        Widen(end);
    }

    // Gather moves no single bytes.
    __aicore__ inline void Widen(uint32_t bytes) const
    {
        if constexpr (kSize == 1) {
            AscendC::Cast(window_[room_].ReinterpretCast<half>(), window_, AscendC::RoundMode::CAST_NONE, bytes);
        }
    }

    __aicore__ inline void GatherTo(const Local<T>& result) const
    {
        if (width_ > 1) {
            SpreadOverPieces();
        }
        AscendC::Muls(spare_, counting_, kSize, count_);
        VectorBarrier();
        AscendC::Add(places_, width_ > 1 ? places_ : numbers_, spare_, count_);
        VectorBarrier();
        AscendC::Maxs(places_, places_, 0, count_);
        VectorBarrier();
        if constexpr (kSize == 1) {
            const Local<half> halves = spare_.ReinterpretCast<half>();
            AscendC::Add(places_, places_, places_, count_);
            VectorBarrier();
            GatherWords<2>(halves, window_[room_].ReinterpretCast<half>(), places_, count_);
            VectorBarrier();
            AscendC::Cast(result, halves, AscendC::RoundMode::CAST_RINT, count_);
        } else {
            GatherWords<kSize>(result, window_.ReinterpretCast<T>(), places_, count_);
        }
    }

    // Gives each element its piece's number. A chunk is short, so the floor of (i + 0.5) / length is exact.
    __aicore__ inline void SpreadOverPieces() const
    {
        const auto length = static_cast<int32_t>(Least<int64_t>(width_, count_));
        const Local<float> piece = spare_.ReinterpretCast<float>();
        AscendC::Cast(piece, counting_, AscendC::RoundMode::CAST_RINT, count_);
        VectorBarrier();
        AscendC::Adds(piece, piece, static_cast<float>(length - static_cast<int32_t>(Before(1))) + 0.5f, count_);
        VectorBarrier();
        AscendC::Muls(piece, piece, 1.0f / static_cast<float>(length), count_);
        VectorBarrier();
        AscendC::Cast(spare_, piece, AscendC::RoundMode::CAST_FLOOR, count_);
        VectorBarrier();
        AscendC::Muls(spare_, spare_, static_cast<int32_t>(sizeof(int32_t)), count_);
        VectorBarrier();
        GatherWords<4>(places_, numbers_, spare_, count_);
        VectorBarrier();
    }

    const Global<T>& table_;
    const Global<int32_t>& rows_;
    const int64_t width_;
    const int64_t height_;
    uint32_t chunk_;  // elements that are gathered at once, at most
    uint32_t room_;   // bytes of the window, whose first block is zeros
    Local<int32_t> numbers_;
    Local<int32_t> counting_;  // 0, 1, 2, ...
    Local<int32_t> places_;
    Local<int32_t> spare_;
    Local<uint8_t> window_;
    int64_t low_ = 0;  // the rows that the window holds
    int64_t high_ = -1;
    int64_t first_ = 0;  // the chunk
    int64_t firstRow_ = 0;
    int64_t column_ = 0;
    uint32_t count_ = 0;
    uint32_t pieces_ = 0;
};

// The table has `elements`, in rows of `width`. Those of 64 bits move as pairs of words.
template <typename T>
__aicore__ inline void Take(const Local<T>& result, const Global<T>& table, const Global<int32_t>& rows, int64_t width,
                            int64_t elements, const Local<uint8_t>& work, int64_t offset, uint32_t count)
{
    if constexpr (sizeof(T) == 8) {
        Global<int32_t> words;
        words.SetGlobalBuffer(reinterpret_cast<__gm__ int32_t*>(const_cast<__gm__ T*>(table.GetPhyAddr())));
        Take(result.template ReinterpretCast<int32_t>(), words, rows, 2 * width, 2 * elements, work, 2 * offset,
             2 * count);
    } else {
        Taker<T>(table, rows, width, elements, work, count).Run(result, offset, count);
    }
}

}  // namespace dslc
