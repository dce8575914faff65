// Strided sets of bytes, exact tests between them, and an index that finds those near an address range.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>

#include "dslc_sim/instruction.h"

namespace dslc_sim {

struct Span {
    uint64_t begin;
    uint64_t end;

    explicit operator bool() const { return begin < end; }
};

// `count` runs of `run` bytes from `begin`, `pitch` apart. Runs that touch are held as one, so pitch > run if count
// > 1.
struct Region {
    uint64_t begin;
    uint64_t run;
    uint64_t count;
    uint64_t pitch;

    static Region Of(uint64_t address, const Bytes& bytes)
    {
        const uint64_t begin = address + static_cast<uint64_t>(bytes.offset);
        if (bytes.count > 1 && bytes.pitch > bytes.run) {
            return {begin, bytes.run, bytes.count, bytes.pitch};
        }
        return Solid(begin, bytes.run + (bytes.count - 1) * bytes.pitch);
    }
    static Region Of(const Access& access)
    {
        return Of(access.space == Space::UB ? static_cast<uint64_t>(access.ub.address) : access.gm.address,
                  access.bytes);
    }
    static Region Solid(uint64_t begin, uint64_t bytes) { return {begin, bytes, 1, bytes}; }

    uint64_t End() const { return begin + (count - 1) * pitch + run; }
    Span Run(uint64_t index) const { return {begin + index * pitch, begin + index * pitch + run}; }

    // The index of the first run that ends after `address`; `count` or more if there is none.
    uint64_t FirstRunAfter(uint64_t address) const
    {
        return address < begin + run ? 0 : (address - begin - run) / pitch + 1;
    }

    // The first bytes that it shares with a span.
    Span Shared(Span span) const
    {
        const uint64_t index = FirstRunAfter(span.begin);
        if (index >= count) {
            return {};
        }
        return {std::max(span.begin, Run(index).begin), std::min(span.end, Run(index).end)};
    }

    // The first bytes that it shares with another region.
    Span Shared(const Region& other) const
    {
        if (other.pitch < pitch && other.count > 1 && count > 1) {
            return SharedByWalk(other);
        }
        return count == 1 ? other.Shared(Run(0)) : other.SharedByWalk(*this);
    }

    // Sure when it says yes.
    bool Covers(const Region& other) const
    {
        const bool inStep =
            count == 1 || (pitch == other.pitch && other.run <= run && (other.begin - begin) % pitch == 0);
        return begin <= other.begin && other.End() <= End() && inStep;
    }

private:
    Span SharedByWalk(const Region& other) const
    {
        // With a pitch that is a multiple of the other's, each run inside the other meets it as the one before did.
        const uint64_t first = FirstRunAfter(other.begin);
        const uint64_t last = pitch % other.pitch == 0 ? std::min(count, first + 2) : count;
        for (uint64_t index = first; index < last && Run(index).begin < other.End(); ++index) {
            if (const Span shared = other.Shared(Run(index))) {
                return shared;
            }
        }
        return {};
    }
};

// Entries, each with a `region`, sorted by start within classes of like extent, so that a search looks only a little
// to the left of its range.
template <typename Entry>
class RegionIndex {
public:
    void Add(const Entry& entry)
    {
        const int level = (64 - __builtin_clzll(entry.region.End() - entry.region.begin)) / kBitsPerLevel;
        levels_[level].emplace(entry.region.begin, entry);
        reach_[level] = std::max(reach_[level], entry.region.End() - entry.region.begin);
        used_ |= uint64_t{1} << level;
    }

    // Calls `visit` on each entry whose extent meets `span`, and drops those for which it returns true.
    template <typename Visit>
    void Sweep(Span span, const Visit& visit)
    {
        for (uint64_t left = used_; left != 0; left &= left - 1) {
            const int level = __builtin_ctzll(left);
            auto& entries = levels_[level];
            auto at = entries.lower_bound(span.begin - std::min(span.begin, reach_[level] - 1));
            while (at != entries.end() && at->first < span.end) {
                at = at->second.region.End() > span.begin && visit(at->second) ? entries.erase(at) : std::next(at);
            }
            if (entries.empty()) {
                used_ &= ~(uint64_t{1} << level);
                reach_[level] = 0;
            }
        }
    }

private:
    static constexpr int kBitsPerLevel = 2;
    static constexpr int kLevels = 64 / kBitsPerLevel + 1;

    std::multimap<uint64_t, Entry> levels_[kLevels];
    uint64_t reach_[kLevels] = {};
    uint64_t used_ = 0;
};

}  // namespace dslc_sim
