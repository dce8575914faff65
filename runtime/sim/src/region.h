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

// Entries, each with a `region`, arranged so that a search meets few that it shares no byte with. They are grouped by
// pitch and rough size, and sorted by where in the pitch they start, then by address: so neither the rows of a matrix
// nor its columns are all looked at.
template <typename Entry>
class RegionIndex {
public:
    void Add(const Entry& entry)
    {
        const Region& region = entry.region;
        const uint64_t extent = region.End() - region.begin;
        const uint64_t pitch = region.count == 1 ? 1 : region.pitch;
        Group& group = groups_[{pitch, __builtin_clzll(extent) / 2}];
        group.entries.emplace(Key{region.begin % pitch, region.begin}, entry);
        group.longestRun = std::max(group.longestRun, region.run);
        group.longestExtent = std::max(group.longestExtent, extent);
        group.hull = {std::min(group.hull.begin, region.begin), std::max(group.hull.end, region.End())};
    }

    // Calls `visit` on every entry that shares a byte with `region`, and on some others that lie in its extent. Drops
    // those for which it returns true.
    template <typename Visit>
    void Sweep(const Region& region, const Visit& visit)
    {
        SweepPitches({1, UINT64_MAX}, region, visit);
    }

    // The same, but may pass over entries that `region` does not cover, unless both are single runs.
    template <typename Visit>
    void SweepAlike(const Region& region, const Visit& visit)
    {
        SweepPitches({region.count == 1 ? 1 : region.pitch, region.pitch + 1}, region, visit);
    }

private:
    using Key = std::pair<uint64_t, uint64_t>;

    template <typename Visit>
    void SweepPitches(Span pitches, const Region& region, const Visit& visit)
    {
        const Span extent = {region.begin, region.End()};
        for (auto at = groups_.lower_bound({pitches.begin, 0}); at != groups_.end() && at->first.first < pitches.end;) {
            Group& group = at->second;
            if (group.hull.begin < extent.end && extent.begin < group.hull.end) {
                const uint64_t pitch = at->first.first;
                const uint64_t width = region.run + group.longestRun - 1;
                const bool narrow = width < pitch && (region.count == 1 || region.pitch % pitch == 0);
                const uint64_t first = narrow ? (region.begin % pitch + pitch - (group.longestRun - 1)) % pitch : 0;
                const uint64_t last = narrow ? first + width : pitch;
                group.Sweep({first, std::min(last, pitch)}, extent, visit);
                if (last > pitch) {
                    group.Sweep({0, last - pitch}, extent, visit);
                }
            }
            at = group.entries.empty() ? groups_.erase(at) : std::next(at);
        }
    }

    struct Group {
        std::multimap<Key, Entry> entries;  // By phase and address.
        uint64_t longestRun = 0;
        uint64_t longestExtent = 0;
        Span hull = {UINT64_MAX, 0};

        template <typename Visit>
        void Sweep(Span phases, Span extent, const Visit& visit)
        {
            const uint64_t lowest = extent.begin - std::min(extent.begin, longestExtent - 1);
            auto at = entries.lower_bound({phases.begin, lowest});
            while (at != entries.end() && at->first.first < phases.end) {
                const auto [phase, begin] = at->first;
                if (begin < lowest) {
                    at = entries.lower_bound({phase, lowest});
                } else if (begin >= extent.end) {
                    at = phase + 1 < phases.end ? entries.lower_bound({phase + 1, lowest}) : entries.end();
                } else {
                    at =
                        at->second.region.End() > extent.begin && visit(at->second) ? entries.erase(at) : std::next(at);
                }
            }
        }
    };

    std::map<Key, Group> groups_;  // By pitch, which is 1 for a single run, and by the size class of the extent.
};

}  // namespace dslc_sim
