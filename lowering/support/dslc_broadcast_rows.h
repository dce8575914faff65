// Reads the rows of an operand that is broadcast to the shape of a loop over rows.
#pragma once

#include "dslc_gather.h"
#include "dslc_rows.h"

namespace dslc {

template <uint32_t SIZE>
class BroadcastRows {
public:
    // `repeats` has a bit for each axis along which the operand is repeated.
    __aicore__ inline void Init(GM_ADDR base, const Boxes& axes, uint32_t repeats, uint32_t pitch)
    {
        gm_.SetGlobalBuffer(base);
        axes_ = &axes;
        pitch_ = pitch;
        repeated_ = repeats != 0;
        int64_t stride = 1;
        for (uint32_t axis = axes.rank; axis-- > 0;) {
            const bool repeated = (repeats >> axis & 1) != 0;
            strides_[axis] = repeated ? 0 : stride;
            stride *= repeated ? 1 : axes.extents[axis];
        }
        oneColumn_ = strides_[axes.rank - 1] == 0;
        pattern_.Start(0);
        pattern_.AddAxis(pitch, 0);
        pattern_.AddAxis(1, static_cast<int32_t>(pitch));
    }

    // An operand that is not repeated is read once, and needs no place in L2.
    __aicore__ inline void BypassL2()
    {
        if (!repeated_) {
            gm_.SetL2CacheHint(AscendC::CacheMode::CACHE_MODE_DISABLE);
        }
    }

    // Rows that differ in the innermost leading axis alone go in one call, unless they are all the same row.
    template <typename T>
    __aicore__ inline void Load(const Local<T>& dst, int64_t row, uint32_t rows, int64_t column, uint32_t columns)
    {
        const Local<uint8_t> ub = dst.template ReinterpretCast<uint8_t>();
        const uint32_t bytes = (oneColumn_ ? 1 : columns) * SIZE;
        const int64_t run = axes_->rank > 1 ? axes_->extents[axes_->rank - 2] : 1;
        const int64_t step = axes_->rank > 1 ? strides_[axes_->rank - 2] * SIZE : 0;
        for (uint32_t done = 0; done < rows;) {
            const uint32_t count = static_cast<uint32_t>(Least<int64_t>(rows - done, run - (row + done) % run));
            const Global<uint8_t> first = gm_[(Start(row + done) + (oneColumn_ ? 0 : column)) * SIZE];
            if (step != 0) {
                LoadRows(ub[done * pitch_ * SIZE], first, count, bytes, pitch_ * SIZE, step);
            } else {
                for (uint32_t i = 0; i < count; ++i) {
                    dslc::Load(ub[(done + i) * pitch_ * SIZE], first, bytes);
                }
            }
            done += count;
        }
    }

    // From what Load left in UB to whole rows.
    template <typename T>
    __aicore__ inline void Pack(const Local<T>& dst, const Local<T>& src, const Local<uint32_t>& table, uint32_t count)
    {
        if (oneColumn_) {
            pattern_.Apply(dst, src, table, count);
        } else {
            Rearranger<SIZE>::Keep(dst, src, count);
        }
    }

private:
    __aicore__ inline int64_t Start(int64_t row) const
    {
        int64_t start = 0;
        for (uint32_t axis = axes_->rank - 1; axis-- > 0;) {
            start += row % axes_->extents[axis] * strides_[axis];
            row /= axes_->extents[axis];
        }
        return start;
    }

    Global<uint8_t> gm_;
    Rearranger<SIZE> pattern_;
    const Boxes* axes_ = nullptr;
    int64_t strides_[kMaxRank];
    uint32_t pitch_ = 0;
    bool oneColumn_ = false;
    bool repeated_ = false;
};

}  // namespace dslc
