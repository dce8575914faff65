// Makes a tile of the list of the positions at which an array of zeros and ones has a one.
//
// The array's running sums say where the tile's first one is. From there GatherMask packs a chunk at a time.
#pragma once

#include "dslc_kernel.h"

namespace dslc {

class Locator {
public:
    __aicore__ inline Locator(const Global<int32_t>& ones, const Global<int32_t>& sums, int64_t length,
                              const Local<uint8_t>& work)
        : ones_(ones), sums_(sums), length_(length)
    {
        chunk_ = Least(work.GetSize() / 13 / kLanes * kLanes, kMostInChunk);
        hits_ = work.ReinterpretCast<int32_t>();
        counting_ = hits_[chunk_];
        bytes_ = hits_[2 * chunk_];
        mask_ = work[3 * chunk_ * sizeof(int32_t)];
    }

    __aicore__ inline void Run(const Local<int32_t>& result, int64_t offset, uint32_t count) const
    {
        AscendC::Duplicate(result, static_cast<int32_t>(length_), count);
        Await<AscendC::HardEvent::V_MTE2>();
        int64_t first = Find(offset);
        if (first < length_) {
            AscendC::CreateVecIndex(counting_, 0, chunk_);
            VectorBarrier();
            AscendC::Muls(bytes_, counting_, static_cast<int32_t>(sizeof(int32_t)), chunk_);
        }
        for (uint32_t done = 0; done < count && first < length_;) {
            const uint32_t hits = Least(Pack(first), count - done);
            Append(result, done, hits, static_cast<int32_t>(first));
            done += hits;
            Await<AscendC::HardEvent::V_MTE2>();
            first = hits == 0 ? Find(offset + done) : first + chunk_;
        }
    }

private:
    static constexpr uint32_t kLanes = 64;
    static constexpr uint32_t kMostInChunk = 4096;
    static constexpr uint32_t kPerBlock = kBlockBytes / sizeof(int32_t);
    static constexpr int64_t kProbes = 32;

    // The position of the one that has so many before it; the length if there is none. Each round loads the last sums
    // of equal parts of the range that is left, a block for each.
    __aicore__ inline int64_t Find(int64_t before) const
    {
        int64_t low = 0;
        for (int64_t high = length_; low < high;) {
            const int64_t step = (high - low + kProbes - 1) / kProbes;
            const auto parts = static_cast<uint16_t>((high - low) / step);
            const auto gap = static_cast<Gap>((step - 1) * sizeof(int32_t));
            const AscendC::DataCopyExtParams bursts{parts, sizeof(int32_t), gap, 0, 0};
            AscendC::DataCopyPad(hits_, sums_[low + step - 1], bursts, AscendC::DataCopyPadExtParams<int32_t>{});
            Await<AscendC::HardEvent::MTE2_S>();
            uint32_t part = 0;
            while (part < parts && hits_.GetValue(part * kPerBlock) <= before) {
                ++part;
            }
            Await<AscendC::HardEvent::S_MTE2>();
            low += part * step;
            high = part < parts ? low + step - 1 : high;
        }
        return low;
    }

    // Lists the ones of the chunk that starts at `first`, and counts them.
    __aicore__ inline uint32_t Pack(int64_t first) const
    {
        const auto count = static_cast<uint32_t>(Least<int64_t>(chunk_, length_ - first));
        Load(hits_, ones_[first], count);
        Await<AscendC::HardEvent::MTE2_V>();
        AscendC::CompareScalar(mask_, hits_, 1, AscendC::CMPMODE::EQ, WholeRepeats<int32_t>(count));
        VectorBarrier();
        uint64_t hits = 0;
        AscendC::GatherMask(hits_, counting_, mask_.ReinterpretCast<uint32_t>(), true, count,
                            AscendC::GatherMaskParams{1, 1, 8, 0}, hits);
        Await<AscendC::HardEvent::V_S>();
        return static_cast<uint32_t>(hits);
    }

    // An instruction starts on a block, so the scalar pipe fills the one that has been begun.
    __aicore__ inline void Append(const Local<int32_t>& result, uint32_t done, uint32_t hits, int32_t first) const
    {
        const uint32_t head = Least(RoundUp(done, kPerBlock) - done, hits);
        for (uint32_t i = 0; i < head; ++i) {
            result.SetValue(done + i, first + hits_.GetValue(i));
        }
        Await<AscendC::HardEvent::S_V>();
        if (head < hits) {
            const Local<int32_t> rest = result[done + head];
            AscendC::Gather(rest, hits_, bytes_.ReinterpretCast<uint32_t>(), head * sizeof(int32_t), hits - head);
            VectorBarrier();
            AscendC::Adds(rest, rest, first, hits - head);
        }
    }

    Global<int32_t> ones_;
    Global<int32_t> sums_;
    int64_t length_;
    uint32_t chunk_;
    Local<int32_t> hits_;
    Local<int32_t> counting_;
    Local<int32_t> bytes_;
    Local<uint8_t> mask_;
};

// Past the last one, the list has `length`, which is outside the array.
__aicore__ inline void Locate(const Local<int32_t>& result, const Global<int32_t>& ones, const Global<int32_t>& sums,
                              int64_t length, const Local<uint8_t>& work, int64_t offset, uint32_t count)
{
    Locator(ones, sums, length, work).Run(result, offset, count);
}

}  // namespace dslc
