// Arithmetic on operands that may be one number for a whole box. Such a number is never written out over a tile: it
// fills one block of UB, which the instruction reads again and again.
#pragma once

#include "dslc_kernel.h"

namespace dslc {

enum Arithmetic : uint8_t { kAdd, kSub, kMul, kDiv, kMax, kMin };

// The chip's instruction, in the form that the arguments pick.
template <Arithmetic OP, typename... Arguments>
__aicore__ inline void Issue(const Arguments&... arguments)
{
    if constexpr (OP == kAdd) {
        AscendC::Add(arguments...);
    } else if constexpr (OP == kSub) {
        AscendC::Sub(arguments...);
    } else if constexpr (OP == kMul) {
        AscendC::Mul(arguments...);
    } else if constexpr (OP == kDiv) {
        AscendC::Div(arguments...);
    } else if constexpr (OP == kMax) {
        AscendC::Max(arguments...);
    } else {
        AscendC::Min(arguments...);
    }
}

// Each of `first` and `second` is a tile or a Source.
template <Arithmetic OP, typename T, typename A, typename B>
__aicore__ inline void Combine(const Local<T>& dst, const A& first, const B& second, uint32_t count)
{
    constexpr uint32_t kPerRepeat = kRepeatBytes / sizeof(T);
    constexpr uint8_t kBlocks = kRepeatBytes / kBlockBytes;
    const Source<T> a{first};
    const Source<T> b{second};
    if (!a.isBlock && !b.isBlock) {
        Issue<OP>(dst, a.tensor, b.tensor, count);
        return;
    }
    const uint8_t aMoves = a.isBlock ? 0 : 1;
    const uint8_t bMoves = b.isBlock ? 0 : 1;
    const AscendC::BinaryRepeatParams strides(1, aMoves, bMoves, kBlocks, aMoves * kBlocks, bMoves * kBlocks);
    for (uint32_t done = 0; done < count;) {
        const uint32_t lanes = Least(kPerRepeat, count - done);
        const uint32_t repeats = Least(kMaxRepeats, (count - done) / lanes);
        Issue<OP>(dst[done], a.tensor[done * aMoves], b.tensor[done * bMoves], uint64_t{lanes},
                  static_cast<uint8_t>(repeats), strides);
        done += lanes * repeats;
    }
}

}  // namespace dslc
