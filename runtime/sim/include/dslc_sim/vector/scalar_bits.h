// The scalar unit's bit counting.
#pragma once

#include <cstdint>

namespace AscendC {

template <int countValue>
int64_t GetBitCount(uint64_t value)
{
    static_assert(countValue == 0 || countValue == 1, "GetBitCount: a bit is 0 or 1");
    return __builtin_popcountll(countValue == 1 ? value : ~value);
}

// The position of the lowest bit that is countValue, or -1.
template <int countValue>
int64_t GetSFFValue(uint64_t value)
{
    static_assert(countValue == 0 || countValue == 1, "GetSFFValue: a bit is 0 or 1");
    return __builtin_ffsll(static_cast<long long>(countValue == 1 ? value : ~value)) - 1;
}

inline int64_t CountLeadingZero(uint64_t value) { return value == 0 ? 64 : __builtin_clzll(value); }

inline int64_t CountBitsCntSameAsSignBit(int64_t value)
{
    return value == 0 || value == -1 ? -1 : __builtin_clrsbll(value);
}

template <int countValue>
int64_t ScalarGetCountOfValue(uint64_t value)
{
    return GetBitCount<countValue>(value);
}

template <int countValue>
int64_t ScalarGetSFFValue(uint64_t value)
{
    return GetSFFValue<countValue>(value);
}

inline int64_t ScalarCountLeadingZero(uint64_t value) { return CountLeadingZero(value); }

}  // namespace AscendC
