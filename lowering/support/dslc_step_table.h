// The tiling data of a launch in steps, as 64-bit words: the number of entries, the entries, and each sweep's numbers.
#pragma once

#include <cstdint>

namespace dslc {

constexpr uint64_t kMaxTableWords = 1 << 17;

struct StepTable {
    uint64_t words[kMaxTableWords];  // only those that a call needs are filled and sent
};

// One sweep of one step.
struct Entry {
    uint32_t word : 31;  // where its numbers start
    uint32_t meets : 1;  // all cores first wait for the entries before it
    uint16_t sweep;      // which of the kernel's classes runs
    uint8_t firstCore;
    uint8_t cores;
};

// A record, and the words that it is sent in.
template <typename Record>
union Packed {
    uint64_t words[(sizeof(Record) + 7) / 8];
    Record record;
};

}  // namespace dslc
