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
#define __mix__(cube, vector)
#define __schedmode__(mode)
#define __inout_pipe__(...)
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __tiling_data_ptr__
#define __forceinline__ inline
#define __BLOCK_LOCAL__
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
