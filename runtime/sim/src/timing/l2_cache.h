// What L2 holds: a write-back cache that evicts the page used longest ago, and keeps only the sectors that were
// touched.
#pragma once

#include <algorithm>
#include <cstdint>
#include <list>
#include <unordered_map>

#include "timing/constants.h"

namespace dslc_sim::timing {

class L2Cache {
public:
    // In sectors.
    struct Outcome {
        uint64_t hits = 0;
        uint64_t misses = 0;
        uint64_t writeBacks = 0;
    };

    // Another capacity means another chip, whose cache starts empty.
    void Resize(uint64_t bytes)
    {
        if (capacity_ != bytes / kSectorBytes) {
            *this = {};
            capacity_ = bytes / kSectorBytes;
        }
    }

    // An access that bypasses the cache still finds what is there, but brings nothing in.
    void Touch(uint64_t address, uint64_t bytes, bool write, bool bypass, Outcome& outcome)
    {
        const uint64_t end = (address + bytes - 1) / kSectorBytes + 1;
        for (uint64_t sector = address / kSectorBytes; sector < end;) {
            const uint64_t count = std::min(end - sector, kPageSectors - sector % kPageSectors);
            const uint64_t mask = ~uint64_t{0} >> (kPageSectors - count) << sector % kPageSectors;
            Page* page = Find(sector / kPageSectors, !bypass);
            const uint64_t hits = page == nullptr ? 0 : Count(page->held & mask);
            outcome.hits += hits;
            outcome.misses += count - hits;
            if (page != nullptr) {
                page->held |= bypass ? 0 : mask;
                page->dirty |= write ? page->held & mask : 0;
                used_ += bypass ? 0 : count - hits;
            }
            sector += count;
        }
        for (; used_ > capacity_; pages_.pop_back()) {
            used_ -= Count(pages_.back().held);
            outcome.writeBacks += Count(pages_.back().dirty);
            index_.erase(pages_.back().number);
        }
    }

private:
    static constexpr uint64_t kPageSectors = 64;

    struct Page {
        uint64_t number;
        uint64_t held;  // A bit a sector, as is the next.
        uint64_t dirty;
    };

    static uint64_t Count(uint64_t mask) { return static_cast<uint64_t>(__builtin_popcountll(mask)); }

    Page* Find(uint64_t number, bool use)
    {
        if (!pages_.empty() && pages_.front().number == number) {
            return &pages_.front();
        }
        const auto found = index_.find(number);
        if (!use) {
            return found == index_.end() ? nullptr : &*found->second;
        }
        if (found == index_.end()) {
            index_.emplace(number, pages_.insert(pages_.begin(), {number, 0, 0}));
        } else {
            pages_.splice(pages_.begin(), pages_, found->second);
        }
        return &pages_.front();
    }

    uint64_t capacity_ = 0;
    uint64_t used_ = 0;
    std::list<Page> pages_;  // The latest first.
    std::unordered_map<uint64_t, std::list<Page>::iterator> index_;
};

}  // namespace dslc_sim::timing
