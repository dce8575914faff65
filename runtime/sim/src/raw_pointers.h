// The raw pointers into UB that a kernel has taken with GetPhyAddr.
//
// What scalar code does through one cannot be seen, so the rest of its tensor counts as written from then on. Vector
// functions work through such pointers too. So on the 950 the words that were unwritten get a stamp, which is a NaN
// like the poison, and a word that still has it has not been touched.
#pragma once

#include <cstring>

#include "core.h"

namespace dslc_sim {

constexpr uint32_t kStamp = 0xFFE5FFE5;

// The tensor that a pointer belongs to, with its address there; unset if it is not in UB. `away` says whether the
// tensor has since gone into its queue, or back to it.
UbView TensorOfPointer(Core& core, const void* pointer, bool& away);

// Calls visit(begin, end) for the part that each stamped word has of [begin, end).
template <typename Visitor>
void EachUntouchedWord(Core& core, int64_t begin, int64_t end, Visitor visit)
{
    const int64_t limit = std::min<int64_t>(end, core.stampedBlocks.size() * kBlockBytes);
    for (int64_t block = begin / kBlockBytes * kBlockBytes; block < limit; block += kBlockBytes) {
        uint8_t& stamped = core.stampedBlocks[block / kBlockBytes];
        bool found = false;
        for (int64_t word = block; stamped != 0 && word < block + kBlockBytes; word += sizeof(kStamp)) {
            const bool untouched = std::memcmp(core.ub + word, &kStamp, sizeof(kStamp)) == 0;
            found |= untouched;
            if (const int64_t next = word + sizeof(kStamp); untouched && word < end && begin < next) {
                visit(std::max(word, begin), std::min(next, end));
            }
        }
        stamped = found;
    }
}

}  // namespace dslc_sim
