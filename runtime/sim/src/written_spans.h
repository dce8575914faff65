// Spans of UB whose shadow is known to be all 0, so that it need be neither scanned nor cleared again.
#pragma once

#include <algorithm>
#include <cstdint>

namespace dslc_sim {

class WrittenSpans {
public:
    bool Holds(uint64_t begin, uint64_t end) const
    {
        return std::any_of(spans_, spans_ + count_, [=](const Span& s) { return s.begin <= begin && end <= s.end; });
    }

    // Joins it to those that it touches. One that is short, or finds no room, is left out.
    void Add(uint64_t begin, uint64_t end)
    {
        if (suspended_ || end - begin < kShortest) {
            return;
        }
        for (uint32_t at = count_; at-- > 0;) {
            if (spans_[at].begin <= end && begin <= spans_[at].end) {
                begin = std::min(begin, spans_[at].begin);
                end = std::max(end, spans_[at].end);
                spans_[at] = spans_[--count_];
            }
        }
        if (count_ < kMost) {
            spans_[count_++] = {begin, end};
        }
    }

    // While the shadow may change anywhere, nothing is known of it.
    void Suspend()
    {
        count_ = 0;
        suspended_ = true;
    }
    void Resume() { suspended_ = false; }

private:
    static constexpr uint32_t kMost = 32;
    static constexpr uint64_t kShortest = 256;

    struct Span {
        uint64_t begin;
        uint64_t end;
    };
    Span spans_[kMost];
    uint32_t count_ = 0;
    bool suspended_ = false;
};

}  // namespace dslc_sim
