// Rearranges a tile in UB by Gather. The offset table is built on the core, so nothing has to be uploaded.
#pragma once

#include "dslc_kernel.h"

namespace dslc {

// Gather moves 16- and 32-bit words. An 8-byte element is two words; the caller widens bytes to one word each.
template <uint32_t SIZE>
struct Words {
    using Type = uint32_t;
    static constexpr uint32_t kPerElement = SIZE / sizeof(Type);
};

template <>
struct Words<2> {
    using Type = uint16_t;
    static constexpr uint32_t kPerElement = 1;
};

template <>
struct Words<1> : Words<2> {};

// Gathers elements of SIZE bytes. The source of result i is found from the digits of i, as in a strided array.
template <uint32_t SIZE>
class Rearranger {
public:
    using Word = typename Words<SIZE>::Type;
    static constexpr uint32_t kWords = Words<SIZE>::kPerElement;
    static constexpr uint32_t kElementBytes = kWords * sizeof(Word);

    // Starts a new pattern, whose first result is source element `first`.
    __aicore__ inline void Start(uint32_t first)
    {
        first_ = first * kElementBytes;
        terms_ = 0;
        inner_ = 1;
        wrap_ = 0;
        built_ = 0;
        if (kWords > 1) {
            AddDigit(kWords, sizeof(Word));
        }
    }

    // Adds an axis of the result, outside those added before, along which the source moves by `stride` elements.
    __aicore__ inline void AddAxis(uint32_t extent, int32_t stride)
    {
        AddDigit(extent, stride * static_cast<int32_t>(kElementBytes));
    }

    // `table` keeps the offsets from call to call.
    template <typename T>
    __aicore__ inline void Apply(const Local<T>& dst, const Local<T>& src, const Local<uint32_t>& table, uint32_t count)
    {
        const uint32_t words = count * kWords;
        if (words > built_) {
            Build(table.template ReinterpretCast<int32_t>(), dst.template ReinterpretCast<float>(), words);
        }
        const Local<Word> to = dst.template ReinterpretCast<Word>();
        const Local<Word> from = src.template ReinterpretCast<Word>();
        for (uint32_t done = 0; done < words; done += kWordsPerCall) {
            AscendC::Gather(to[done], from, table[done], 0, Least(kWordsPerCall, words - done));
        }
    }

    template <typename T>
    __aicore__ inline static void Keep(const Local<T>& dst, const Local<T>& src, uint32_t count)
    {
        Move(dst, src, count * kElementBytes / sizeof(T));
    }

private:
    static constexpr uint32_t kWordsPerCall = 16256;  // A2 keeps Gather's repeat count in 8 bits

    // An offset is first_ + the sum of weight * floor(i / divisor); each weight undoes the wrap of the digit inside.
    __aicore__ inline void AddDigit(uint32_t extent, int32_t strideBytes)
    {
        if (strideBytes != wrap_ || terms_ == 0) {
            divisors_[terms_] = static_cast<int32_t>(inner_);
            weights_[terms_++] = strideBytes - wrap_;
        }
        inner_ *= extent;
        wrap_ = static_cast<int32_t>(extent) * strideBytes;
    }

    // The chips divide only floats. Indices are far below 2^22, so the floor of (i + 0.5) / divisor is exact in
    // float32; the weighted sum is not, and is taken in int32. The result's buffer serves as scratch.
    __aicore__ inline void Build(const Local<int32_t>& table, const Local<float>& scratch, uint32_t words)
    {
        const Local<int32_t> digits = scratch.template ReinterpretCast<int32_t>();
        const uint32_t piece = RoundUp(words * sizeof(Word), kBlockBytes) / sizeof(float);
        for (uint32_t done = 0; done < words; done += piece) {
            const uint32_t count = Least(piece, words - done);
            const Local<int32_t> offsets = table[done];
            for (uint32_t term = 0; term < terms_; ++term) {
#if defined(__NPU_ARCH__) && __NPU_ARCH__ == 2201
                // A2 writes an index's first block from the scalar pipe. The wait also ends the old table's use.
                Await<AscendC::HardEvent::V_S>();
#endif
                AscendC::CreateVecIndex(scratch, static_cast<float>(static_cast<int32_t>(done)) + 0.5f, count);
                VectorBarrier();
                AscendC::Muls(scratch, scratch, 1.0f / static_cast<float>(divisors_[term]), count);
                VectorBarrier();
                AscendC::Cast(digits, scratch, AscendC::RoundMode::CAST_FLOOR, count);
                VectorBarrier();
                AscendC::Muls(digits, digits, weights_[term], count);
                VectorBarrier();
                if (term == 0) {
                    AscendC::Adds(offsets, digits, static_cast<int32_t>(first_), count);
                } else {
                    AscendC::Add(offsets, offsets, digits, count);
                }
            }
        }
        VectorBarrier();
        built_ = words;
    }

    int32_t divisors_[kMaxRank + 1];
    int32_t weights_[kMaxRank + 1];
    uint32_t first_ = 0;
    uint32_t terms_ = 0;
    uint32_t inner_ = 1;
    int32_t wrap_ = 0;
    uint32_t built_ = 0;
};

// Makes pairs, such as complex numbers, of two tiles.
template <uint32_t SIZE>
class Interleaver {
public:
    // Gather has one source, so both tiles are first moved into `halves`.
    template <typename T>
    __aicore__ inline void Interleave(const Local<T>& dst, const Local<T>& even, const Local<T>& odd,
                                      const Local<T>& halves, const Local<uint32_t>& table, uint32_t count)
    {
        if (count > half_) {
            half_ = RoundUp(count, kBlockBytes / SIZE);
            pattern_.Start(0);
            pattern_.AddAxis(2, static_cast<int32_t>(half_));
            pattern_.AddAxis(half_, 1);
        }
        Move(halves, even, count);
        Move(halves[half_], odd, count);
        VectorBarrier();
        pattern_.Apply(dst, halves, table, 2 * count);
    }

private:
    Rearranger<SIZE> pattern_;
    uint32_t half_ = 0;
};

}  // namespace dslc
