// What the vendor's compiler builds into the language: attributes, type names and a few functions.
#pragma once

#include "dslc_sim/chip.h"
#include "dslc_sim/numeric_types.h"

// The compiler's older names for the architecture.
#if __NPU_ARCH__ == 2201
#define __CCE_AICORE__ 220
#define __DAV_C220_VEC__ 1
#else
#define __CCE_AICORE__ 310
#define __DAV_C310__ 1
#endif

#define __global__
#define __aicore__
#define __vector__
#define __host__
#define __host_aicore__
#define __gm__
#define __ubuf__
#define __local_mem__
#define __mix__(cube, vector)
#define __schedmode__(mode)
#define __inout_pipe__(...)
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __tiling_data_ptr__
#define __forceinline__ inline
#define __BLOCK_LOCAL__
#define __bf16 bfloat16_t
#define GM_ADDR uint8_t*

using float16_t = half;
using float32_t = float;

// Two type parameters, so that std::min and std::max win wherever they are visible too.
template <typename T, typename U>
constexpr std::common_type_t<T, U> min(T a, U b)
{
    return b < a ? b : a;
}

template <typename T, typename U>
constexpr std::common_type_t<T, U> max(T a, U b)
{
    return a < b ? b : a;
}

namespace dslc_sim {

// A kernel's root of an integer is truncated. Host code shares the name, and with it the type, and gets the true root.
double RootOfInteger(long double value);

}  // namespace dslc_sim

// The empty pack lets the standard library's sqrt and abs, or the kernel's own, win wherever they are visible too.
template <typename T, typename... None,
          std::enable_if_t<sizeof...(None) == 0 && dslc_sim::kOneOf<T, float, half>, int> = 0>
T sqrt(T value, None...)
{
    return __builtin_sqrtf(value);
}

template <typename T, typename... None, std::enable_if_t<sizeof...(None) == 0 && std::is_integral_v<T>, int> = 0>
double sqrt(T value, None...)
{
    return dslc_sim::RootOfInteger(value);
}

// These must win over the standard library's, which do not truncate.
inline double sqrt(int value) { return dslc_sim::RootOfInteger(value); }
inline double sqrt(long value) { return dslc_sim::RootOfInteger(value); }
inline double sqrt(long long value) { return dslc_sim::RootOfInteger(value); }

template <typename T, typename... None,
          std::enable_if_t<sizeof...(None) == 0 && dslc_sim::kOneOf<T, float, half, bfloat16_t>, int> = 0>
constexpr T abs(T value, None...)
{
    return __builtin_fabsf(value);
}

template <typename T, typename... None,
          std::enable_if_t<sizeof...(None) == 0 && std::is_integral_v<T> && std::is_signed_v<T>, int> = 0>
constexpr auto abs(T value, None...)
{
    return value < 0 ? -value : +value;
}
