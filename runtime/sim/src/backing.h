// The host pages that hold device memory while nothing dereferences its addresses. They are recycled, since fresh pages
// cost more than a small launch does, and more than the copy that fills them.
#pragma once

#include <cstdint>

namespace dslc_sim {

constexpr uint64_t kHugePage = 2 * 1024 * 1024;

struct Backing {
    uint8_t* pages = nullptr;
    uint64_t size = 0;
    uint64_t used = 0;  // From here on, all its bytes are 0.
};

// Of at least `size` bytes, a multiple of the page size. It has no pages if that is too large, or the host refuses.
Backing TakeBacking(uint64_t size);
void GiveBack(const Backing& backing);
// Moves its first `size` bytes to an address, and ends it. Safe in a signal handler.
bool MoveBacking(const Backing& backing, uint64_t size, uint64_t address);

}  // namespace dslc_sim
