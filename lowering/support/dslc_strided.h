// Loads and stores vectors whose elements are an increment apart.
//
// Copies only walk upwards, so a negative increment is a copy and a reversal. In UB, the 950 packs the elements
// (Compact mode); A2 gives each a block of its own, and a Gather goes between those blocks and a dense tile.
#pragma once

#include "dslc_gather.h"

namespace dslc {

template <uint32_t SIZE>
class StridedVector {
public:
    __aicore__ inline void Init(GM_ADDR base, const Stride& stride)
    {
        gm_.SetGlobalBuffer(base);
        first_ = stride.first;
        increment_ = stride.increment;
        apart_ = increment_ < 0 ? -increment_ : increment_;
        spansGaps_ = stride.spansGaps != 0;
    }

    // For a vector that is read once. Short bursts keep L2, which serves the neighbours of each from one fetch.
    __aicore__ inline void BypassL2()
    {
        if (apart_ == 1 || spansGaps_) {
            gm_.SetL2CacheHint(AscendC::CacheMode::CACHE_MODE_DISABLE);
        }
    }

    // A small increment is loaded with its gaps, which Pack then drops.
    template <typename T>
    __aicore__ inline void LoadForPack(const Local<T>& dst, int64_t offset, uint32_t count)
    {
        Load(dst, offset, count, spansGaps_);
    }

    template <typename T>
    __aicore__ inline void Load(const Local<T>& dst, int64_t offset, uint32_t count, bool withGaps = false)
    {
        const Local<uint8_t> ub = dst.template ReinterpretCast<uint8_t>();
        const int64_t lowest = Lowest(offset, count);
        if (apart_ == 1 || withGaps) {
            dslc::Load(ub, gm_[lowest], static_cast<uint32_t>(((count - 1) * apart_ + 1) * SIZE));
            return;
        }
        for (uint32_t done = 0; done < count; done += BurstsPerCall()) {
            const AscendC::DataCopyExtParams bursts{Bursts(count - done), SIZE, GapBytes(), 0, 0};
            const AscendC::DataCopyPadExtParams<uint8_t> noPadding{};
#if defined(__NPU_ARCH__) && __NPU_ARCH__ == 3510
            AscendC::DataCopyPad<uint8_t, AscendC::PaddingMode::Compact>(
                ub[done * SIZE], gm_[lowest + done * apart_ * SIZE], bursts, noPadding);
#else
            AscendC::DataCopyPad(ub[done * kBlockBytes], gm_[lowest + done * apart_ * SIZE], bursts, noPadding);
#endif
        }
    }

    template <typename T>
    __aicore__ inline void Store(const Local<T>& src, int64_t offset, uint32_t count)
    {
        const Local<uint8_t> ub = src.template ReinterpretCast<uint8_t>();
        const int64_t lowest = Lowest(offset, count);
        if (apart_ == 1) {
            dslc::Store(gm_[lowest], ub, count * SIZE);
            return;
        }
        for (uint32_t done = 0; done < count; done += BurstsPerCall()) {
            const AscendC::DataCopyExtParams bursts{Bursts(count - done), SIZE, 0, GapBytes(), 0};
#if defined(__NPU_ARCH__) && __NPU_ARCH__ == 3510
            AscendC::DataCopyPad<uint8_t, AscendC::PaddingMode::Compact>(gm_[lowest + done * apart_ * SIZE],
                                                                         ub[done * SIZE], bursts);
#else
            AscendC::DataCopyPad(gm_[lowest + done * apart_ * SIZE], ub[done * kBlockBytes], bursts);
#endif
        }
    }

    // From what LoadForPack left in UB to a dense tile in the vector's order.
    template <typename T>
    __aicore__ inline void Pack(const Local<T>& dst, const Local<T>& src, const Local<uint32_t>& table, uint32_t count)
    {
        const int32_t pitch = static_cast<int32_t>(apart_ == 1 || spansGaps_ ? apart_ : kBurstPitch);
        Rearrange(dst, src, table, count, pitch, 1);
    }

    // From a dense tile to what Store expects.
    template <typename T>
    __aicore__ inline void Unpack(const Local<T>& dst, const Local<T>& src, const Local<uint32_t>& table,
                                  uint32_t count)
    {
        Rearrange(dst, src, table, count, 1, apart_ == 1 ? 1 : kBurstPitch);
    }

private:
#if defined(__NPU_ARCH__) && __NPU_ARCH__ == 3510
    static constexpr uint32_t kBurstPitch = 1;
#else
    static constexpr uint32_t kBurstPitch = kBlockBytes / SIZE;
#endif

    // Takes every `pitch`th element of `src`, `copies` times each.
    template <typename T>
    __aicore__ inline void Rearrange(const Local<T>& dst, const Local<T>& src, const Local<uint32_t>& table,
                                     uint32_t count, int32_t pitch, uint32_t copies)
    {
        const bool reversed = increment_ < 0;
        if (!reversed && pitch == 1 && copies == 1) {
            Rearranger<SIZE>::Keep(dst, src, count);
            return;
        }
        if (described_ == 0 || (reversed && count != described_)) {
            pattern_.Start(reversed ? (count - 1) * pitch : 0);
            if (copies > 1) {
                pattern_.AddAxis(copies, 0);
            }
            pattern_.AddAxis(count, reversed ? -pitch : pitch);
            described_ = count;
        }
        pattern_.Apply(dst, src, table, count * copies);
    }

    __aicore__ inline int64_t Lowest(int64_t offset, uint32_t count) const
    {
        return first_ + (increment_ > 0 ? offset : offset + count - 1) * increment_ * SIZE;
    }

    // A gap too wide for its field takes a call for each element. Other batches keep Compact's UB address aligned.
    __aicore__ inline bool GapFits() const { return (apart_ - 1) * SIZE <= kMaxGmGap; }
    __aicore__ inline Gap GapBytes() const { return static_cast<Gap>(GapFits() ? (apart_ - 1) * SIZE : 0); }
    __aicore__ inline uint32_t BurstsPerCall() const { return GapFits() ? kMaxBursts / kBlockBytes * kBlockBytes : 1; }
    __aicore__ inline uint16_t Bursts(uint32_t left) const
    {
        return static_cast<uint16_t>(Least(left, BurstsPerCall()));
    }

    Global<uint8_t> gm_;
    Rearranger<SIZE> pattern_;
    int64_t first_ = 0;
    int64_t increment_ = 0;
    int64_t apart_ = 0;
    uint32_t described_ = 0;
    bool spansGaps_ = false;
};

}  // namespace dslc
