// The model itself: from a trace, its constants and what L2 holds, to times. All times are in nanoseconds.
#pragma once

#include "timing/l2_cache.h"
#include "timing/trace.h"

namespace dslc_sim::timing {

// One instruction on the timeline. Spans of one copy pipe overlap, as a copy starts while the last is still in flight.
struct Span {
    uint32_t block;
    Pipe pipe;
    uint32_t label;
    double begin;
    double end;
    uint64_t bytes;
};

struct TimelineLimits {
    uint32_t blocks = 0;  // The first so many,
    uint32_t spans = 0;   // and the first so many instructions on each of their pipes.
};

// Of loads or of stores.
struct Traffic {
    uint64_t calls = 0;
    uint64_t bursts = 0;
    uint64_t bytes = 0;
    uint64_t sectors = 0;
    uint64_t hits = 0;  // The sectors that were in L2.
};

struct Result {
    double time = 0;
    double launch = 0;  // The part of it before any block starts.
    double roofline = 0;
    uint32_t cores = 0;
    Traffic loads;
    Traffic stores;
    uint64_t hbmBytes = 0;
    double hbmBusy = 0;
    double l2Busy = 0;
    double pipeBusy[kPipeCount] = {};  // The mean over the cores.
    double bankConflicts = 0;          // The part of V's time that they cause.
    std::vector<Span> timeline;
    bool timelineCut = false;
};

// Leaves in `l2` what the launch leaves there.
Result Replay(const Trace& trace, const Constants& constants, L2Cache& l2, TimelineLimits limits = {});

}  // namespace dslc_sim::timing
