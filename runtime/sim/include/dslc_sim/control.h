// The simulator's own C entry points, for programs that drive it. Each acts on the calling thread.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Later launches and platform queries see a chip with no more cores and UB than this. `ubBytes` is the size as the
// host is told it. 0 means the chip's own.
void dslcSimSetLimits(uint32_t cores, uint32_t ubBytes);

// As aclrtMalloc and a copy from `host`, which must not change until aclrtFree, since the copy is put off for as long
// as it can be. If `writable`, the device may write to `host` itself, which makes a copy back there free.
int dslcSimBorrow(void** pointer, size_t bytes, void* host, int writable);

// The key that TILING_KEY_IS compares with in later launches, unless the macro TILING_KEY_VAR fixes it.
void dslcSimSetTilingKey(uint64_t key);

// Once another thread makes `*flag` non-zero, a kernel that this thread waits for ends at its next API call. The rest
// of its stream is dropped, and the synchronise fails with no fault to take. NULL, the default, watches nothing.
void dslcSimSetStopFlag(const int* flag);

// The JSON of the fault behind the last failed synchronise, or NULL. The text lasts until the next call.
// A process that leaves a fault untaken prints it and exits with status 1. One that has called this function or
// dslcSimSetLimits is taken to collect its faults, so they are not also printed as they happen.
const char* dslcSimTakeFault(void);

// The instruction streams of some launches, for the timing model.
typedef struct DslcSimRecording DslcSimRecording;

typedef struct {
    int warm;                 // If not 0, L2 holds what one run of the same launches left there; otherwise nothing.
    uint32_t timelineBlocks;  // The timeline covers the first so many blocks,
    uint32_t timelineSpans;   // and the first so many instructions on each of their pipes.
    const double* constants;  // NULL, or a value for each of dslcSimModelConstants, in its order.
} DslcSimModelOptions;

// Launches that are queued from now until dslcSimEndRecording join the recording when they run. With `dry`, they move
// and compute no data, and few checks apply: that is much faster, and right unless data steers the kernel.
DslcSimRecording* dslcSimBeginRecording(int dry);
void dslcSimEndRecording(void);
void dslcSimFreeRecording(DslcSimRecording* recording);

// The JSON of each recorded launch's modelled times and counts. The text lasts until the next call.
const char* dslcSimModel(const DslcSimRecording* recording, const DslcSimModelOptions* options);

// The JSON of the model's constants for the architecture 2201 or 3510. The text lasts until the next call.
const char* dslcSimModelConstants(int arch);

#ifdef __cplusplus
}
#endif
