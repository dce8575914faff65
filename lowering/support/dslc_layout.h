// The pieces of tiling data that the host works out and the kernel reads.
#pragma once

#include <cstdint>

namespace dslc {

constexpr uint32_t kBlockBytes = 32;
constexpr uint32_t kMaxRank = 8;
constexpr uint32_t kMaxCores = 128;
constexpr uint32_t kMaxBursts = 4095;  // of one DataCopyPad

// The balanced split. Every core gets `units` whole units of `unit` indices, the first `extra` cores one unit more,
// and the last core the tail.
struct Split {
    int64_t total;
    int64_t unit;
    int64_t units;
    int64_t period;  // if not 0, no tile crosses a multiple of it
    uint32_t extra;
    uint32_t cores;
    uint32_t step;      // indices that one turn of the loop takes
    uint32_t tile;      // elements that a buffer holds
    uint32_t bypassL2;  // the data is larger than L2, so that caching it would only evict it
    uint32_t doubled;   // a plain copy's queue has four buffers, in the room of two of the largest
};

// A vector whose elements are `increment` apart.
struct Stride {
    int64_t first;  // the byte offset of element 0
    int64_t increment;
    int64_t spansGaps;  // a load may read the gaps too, in one burst
};

// The axes of a broadcast. A tile is a run of indices of `axis`, with all of the axes inside it, so every tile repeats
// an operand's elements in the same pattern.
struct Boxes {
    uint32_t rank;
    uint32_t axis;
    int64_t inner;  // elements to one index of `axis`
    int64_t extents[kMaxRank];
};

struct Rows {
    int64_t columns;
    int64_t pitch;  // elements from row to row in UB
};

}  // namespace dslc
