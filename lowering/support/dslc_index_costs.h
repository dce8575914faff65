// What loads and stores at indices add to the budget of their sweeps. Times are rough, and in nanoseconds.
#pragma once

#include "dslc_tiling.h"

namespace dslc {

constexpr double kRowNs = 25;         // to read a row's number on the scalar pipe, and start its copy
constexpr double kElementNs = 20;     // to update one element there
constexpr double kGatheredNs = 0.3;   // to work out an element's place in UB, and gather it
constexpr double kLookedAtNs = 0.15;  // to load a row's number, and test it on the vector pipe
constexpr double kFetchNs = 1500;     // the waits of a tile for loads that nothing hides

// Of `size` elements, in rows of `width`, from a table of `elements`.
inline Budget ForTake(Budget budget, Schedule& schedule, int64_t bytes, int64_t, int64_t width, int64_t elements)
{
    const bool mayFit = elements * bytes <= budget.ubEnd / 2;
    if (!mayFit && width * bytes < kBlockBytes) {
        schedule.lastResort = "indices that lie far apart in a table too large for UB fetch their elements one by one";
    }
    budget.vectorNs += kGatheredNs + (mayFit ? 0 : kRowNs / static_cast<double>(Maximum<int64_t>(width, 1)));
    budget.tileNs += kFetchNs;
    return budget;
}

// Of `size` elements, in batches of `batch` rows of `width`, each of which gets `picks` updates.
template <bool IN_VECTORS>
Budget ForScatter(Budget budget, Schedule& schedule, int64_t bytes, int64_t, int64_t width, int64_t batch,
                  int64_t picks)
{
    const auto columns = static_cast<double>(Maximum<int64_t>(width, 1));
    const bool isOneByOne = width * bytes < kBlockBytes || !IN_VECTORS;
    const double updateNs = isOneByOne ? kElementNs : 3 * kRowNs / columns + kLookedAtNs;
    if (isOneByOne) {
        schedule.lastResort = IN_VECTORS
                                  ? "updates of less than 32 bytes are stored one element at a time"
                                  : "the vector unit cannot update this dtype, so it is done one element at a time";
    }
    budget.vectorNs += updateNs * static_cast<double>(picks) / static_cast<double>(Maximum<int64_t>(batch, 1));
    budget.tileNs += kFetchNs + kLookedAtNs * static_cast<double>(picks);
    return budget;
}

// Of the positions of the ones among so many zeros and ones. A tile's search takes a few loads, one after another.
inline Budget ForLocate(Budget budget, Schedule&, int64_t, int64_t, int64_t)
{
    budget.vectorNs += kLookedAtNs + kGatheredNs;
    budget.tileNs += 3 * kFetchNs;
    return budget;
}

}  // namespace dslc
