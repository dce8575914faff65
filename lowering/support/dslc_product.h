// The product of 64-bit integers over the reduced axes of a box. Each is given as two words, and the product wraps.
#pragma once

#include "dslc_rows.h"

namespace dslc {

struct Words {
    Local<int32_t> low;
    Local<int32_t> high;
};

// dst is the upper 16 bits of src.
__aicore__ inline void UpperDigit(const Local<int32_t>& dst, const Local<int32_t>& src, int32_t count)
{
    AscendC::ShiftRight(dst.ReinterpretCast<uint32_t>(), src.ReinterpretCast<uint32_t>(), uint32_t{16}, count);
}

// Leaves the lower 16 bits of `word` in it, and the upper ones in `upper`.
__aicore__ inline void SplitDigits(const Local<int32_t>& word, const Local<int32_t>& upper, int32_t count)
{
    UpperDigit(upper, word, count);
    VectorBarrier();
    AscendC::Muls(word, word, 1 << 16, count);
    VectorBarrier();
    UpperDigit(word, word, count);
    VectorBarrier();
}

// Mul keeps 32 bits, so what the low words carry into the high one is made from 16-bit digits. It uses up x and y.
__aicore__ inline void MultiplyWords(const Words& dst, const Words& x, const Words& y, const Local<int32_t>& middle,
                                     int32_t count)
{
    AscendC::Mul(dst.low, x.low, y.low, count);
    AscendC::Mul(dst.high, x.low, y.high, count);
    AscendC::Mul(middle, x.high, y.low, count);
    VectorBarrier();
    AscendC::Add(dst.high, dst.high, middle, count);
    SplitDigits(x.low, x.high, count);
    SplitDigits(y.low, y.high, count);
    AscendC::Mul(middle, x.low, y.low, count);
    VectorBarrier();
    UpperDigit(middle, middle, count);
    AscendC::Mul(x.low, x.low, y.high, count);
    AscendC::Mul(y.low, y.low, x.high, count);
    VectorBarrier();
    AscendC::Add(middle, middle, y.low, count);
    AscendC::Mul(x.high, x.high, y.high, count);
    VectorBarrier();
    AscendC::Add(dst.high, dst.high, x.high, count);
    SplitDigits(middle, y.high, count);
    AscendC::Add(middle, middle, x.low, count);
    AscendC::Add(dst.high, dst.high, y.high, count);
    VectorBarrier();
    UpperDigit(middle, middle, count);
    VectorBarrier();
    AscendC::Add(dst.high, dst.high, middle, count);
    VectorBarrier();
}

// Gives dst rows of `width`: so many `columns` of src from the `first` on, and then ones.
__aicore__ inline void TakeColumns(const Words& dst, const Words& src, uint32_t rows, uint32_t pitch, uint32_t first,
                                   uint32_t columns, uint32_t width)
{
    if (columns < width) {
        AscendC::Duplicate(dst.low, 1, static_cast<int32_t>(rows * width));
        AscendC::Duplicate(dst.high, 0, static_cast<int32_t>(rows * width));
        VectorBarrier();
    }
    if (columns > 0) {
        const uint16_t blocks = static_cast<uint16_t>(rows > 1 ? pitch / kLanesPerBlock : 0);
        FillRows(dst.low, src.low[first], rows, columns, width, blocks, 1);
        FillRows(dst.high, src.high[first], rows, columns, width, blocks, 1);
    }
}

// The low word of the product needs only the low words, so this gives the high one. Each row is halved to one block,
// whose neighbouring lanes are then multiplied three times. To go across the rows, they are halved as one long row.
// `work` is seven times as large as `low`.
__aicore__ inline void HighWordOfProduct(const Local<int32_t>& dst, const Local<int32_t>& low,
                                         const Local<int32_t>& high, const Local<int32_t>& work, const Box& box)
{
    const uint32_t size = box.rows * box.pitch;
    const Words product{work, work[size]};
    const Words x{work[2 * size], work[3 * size]};
    const Words y{work[4 * size], work[5 * size]};
    const Local<int32_t> middle = work[6 * size];
    const uint32_t rows = box.across ? 1 : box.rows;
    const uint32_t keep = box.across ? box.pitch : kLanesPerBlock;
    uint32_t columns = box.across ? box.count : box.columns;
    uint32_t pitch = box.pitch;
    Words source{low, high};
    do {
        const uint32_t width = RoundUp((columns + 1) / 2, keep);
        const uint32_t lower = Least(width, columns);
        TakeColumns(x, source, rows, pitch, 0, lower, width);
        TakeColumns(y, source, rows, pitch, lower, columns - lower, width);
        VectorBarrier();
        MultiplyWords(product, x, y, middle, static_cast<int32_t>(rows * width));
        source = product;
        columns = pitch = width;
    } while (columns > keep);
    for (uint32_t count = rows * kLanesPerBlock; !box.across && count > rows; count /= 2) {
        GatherMask(x.low, product.low, kEven, count);
        GatherMask(x.high, product.high, kEven, count);
        GatherMask(y.low, product.low, kOdd, count);
        GatherMask(y.high, product.high, kOdd, count);
        VectorBarrier();
        MultiplyWords(product, x, y, middle, static_cast<int32_t>(count / 2));
    }
    Move(dst, product.high, box.kept);
}

}  // namespace dslc
