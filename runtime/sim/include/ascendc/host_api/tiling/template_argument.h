// The kernel's side of template tiling keys. The declarations only tell the vendor's build which instances of a kernel
// to compile; here the launch names its instance, as in `kernel<0, true><<<...>>>`.
#pragma once

#include <cstdint>

#define ASCENDC_TPL_ARGS_DECL(...) static_assert(true);
#define ASCENDC_TPL_SEL(...) static_assert(true);
