// Reads an operand that is broadcast: each of its elements is loaded once a tile, and repeated in UB.
#pragma once

#include "dslc_gather.h"

namespace dslc {

template <uint32_t SIZE>
class BroadcastInput {
public:
    // `repeats` has a bit for each axis along which the operand is repeated.
    __aicore__ inline void Init(GM_ADDR base, const Boxes& boxes, uint32_t repeats)
    {
        gm_.SetGlobalBuffer(base);
        boxes_ = &boxes;
        repeated_ = repeats != 0;
        repeatsInTile_ = repeats >> boxes.axis != 0;
        pattern_.Start(0);
        int64_t stride = 1;
        for (uint32_t axis = boxes.rank; axis-- > 0;) {
            const bool repeated = (repeats >> axis & 1) != 0;
            strides_[axis] = repeated ? 0 : stride;
            if (axis >= boxes.axis) {
                inner_ = stride;
                const int64_t extent = axis == boxes.axis ? 1 : boxes.extents[axis];  // the outermost digit never wraps
                pattern_.AddAxis(static_cast<uint32_t>(extent), static_cast<int32_t>(strides_[axis]));
            }
            stride *= repeated ? 1 : boxes.extents[axis];
        }
    }

    template <typename T>
    __aicore__ inline void Load(const Local<T>& dst, int64_t offset, uint32_t count)
    {
        int64_t first = 0;
        int64_t index = offset / boxes_->inner;
        for (uint32_t axis = boxes_->axis + 1; axis-- > 0;) {
            first += index % boxes_->extents[axis] * strides_[axis];
            index /= boxes_->extents[axis];
        }
        const int64_t length = (strides_[boxes_->axis] == 0 ? 1 : count / boxes_->inner) * inner_;
        dslc::Load(dst.template ReinterpretCast<uint8_t>(), gm_[first * SIZE], static_cast<uint32_t>(length * SIZE));
    }

    // From what Load left in UB to the whole tile.
    template <typename T>
    __aicore__ inline void Pack(const Local<T>& dst, const Local<T>& src, const Local<uint32_t>& table, uint32_t count)
    {
        // Gather is slow. So where the tile is one run over and over, it makes only the first, which is then doubled.
        const uint32_t run =
            strides_[boxes_->axis] == 0 ? static_cast<uint32_t>(Least<int64_t>(Period(), count)) : count;
        if (repeatsInTile_ && !(inner_ == boxes_->inner && run == inner_)) {
            pattern_.Apply(dst, src, table, run);
        } else {
            Rearranger<SIZE>::Keep(dst, src, run);
        }
        for (uint32_t done = run; done < count; done *= 2) {
            VectorBarrier();
            Rearranger<SIZE>::Keep(dst[done * kElementBytes / sizeof(T)], dst, Least(done, count - done));
        }
    }

    // An operand that is not repeated is read once, and needs no place in L2.
    __aicore__ inline void BypassL2()
    {
        if (!repeated_) {
            gm_.SetL2CacheHint(AscendC::CacheMode::CACHE_MODE_DISABLE);
        }
    }

private:
    static constexpr uint32_t kElementBytes = Rearranger<SIZE>::kElementBytes;

    // The fewest elements that are whole indices of the tile's axis, and whole blocks.
    __aicore__ inline int64_t Period() const
    {
        int64_t period = boxes_->inner;
        while (period * kElementBytes % kBlockBytes != 0) {
            period *= 2;
        }
        return period;
    }

    Global<uint8_t> gm_;
    Rearranger<SIZE> pattern_;
    const Boxes* boxes_ = nullptr;
    int64_t strides_[kMaxRank];
    int64_t inner_ = 1;  // the operand's elements to one index of the tile's axis
    bool repeated_ = false;
    bool repeatsInTile_ = false;
};

}  // namespace dslc
