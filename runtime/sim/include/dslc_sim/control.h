// The simulator's own C entry points, for programs that drive it. Each acts on the calling thread.
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Later launches and platform queries see a chip with no more cores and UB than this. `ubBytes` is the size as the
// host is told it. 0 means the chip's own.
void dslcSimSetLimits(uint32_t cores, uint32_t ubBytes);

// The key that TILING_KEY_IS compares with in later launches, unless the macro TILING_KEY_VAR fixes it.
void dslcSimSetTilingKey(uint64_t key);

// The JSON of the fault behind the last failed synchronise, or NULL. The text lasts until the next call.
// A process that leaves a fault untaken prints it and exits with status 1. One that has called this function or
// dslcSimSetLimits is taken to collect its faults, so they are not also printed as they happen.
const char* dslcSimTakeFault(void);

#ifdef __cplusplus
}
#endif
