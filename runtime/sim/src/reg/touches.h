// The loads, or the stores, of the running vector function, by the bytes of UB that they touched.
#pragma once

#include <algorithm>
#include <vector>

#include "dslc_sim/reg/library.h"

namespace dslc_sim::reg {

class Touches {
public:
    // One instruction's bytes in one block.
    struct Touch {
        uint64_t number;
        const Register* partner;
        uint32_t stream;
        uint32_t block;
        uint32_t bytes;    // One bit each.
        uint32_t earlier;  // The touch before it in its block, from 1.
    };

    void Clear()
    {
        for (const Touch& touch : log_) {
            latest_[touch.block] = 0;
        }
        log_.clear();
        unfiled_.clear();
        pages_ = 0;
    }

    void Add(uint64_t number, const Register* partner, uint32_t stream, int64_t begin, int64_t end)
    {
        unfiled_.push_back({{number, partner, stream, 0, 0, 0}, begin, end});
        pages_ |= PagesOf(begin, end);
    }

    // Calls visit(touch, bytes) for the bytes of [begin, end) whose latest touch came after the instruction `finished`.
    template <typename Visitor>
    void EachUnfinished(uint64_t finished, int64_t begin, int64_t end, Visitor visit)
    {
        if ((pages_ & PagesOf(begin, end)) == 0 || (!unfiled_.empty() && unfiled_.back().touch.number <= finished)) {
            return;
        }
        File();
        EachBlock(begin, std::min<int64_t>(end, latest_.size() * kBlockBytes), [&](uint32_t block, uint32_t bytes) {
            for (uint32_t at = latest_[block]; at != 0 && bytes != 0 && log_[at - 1].number > finished;) {
                const Touch& touch = log_[at - 1];
                if ((touch.bytes & bytes) != 0) {
                    visit(touch, touch.bytes & bytes);
                }
                bytes &= ~touch.bytes;
                at = touch.earlier;
            }
        });
    }

private:
    struct Range {
        Touch touch;
        int64_t begin;
        int64_t end;
    };

    // A bit for each 4 KiB of UB. No access spans more than two.
    static uint64_t PagesOf(int64_t begin, int64_t end)
    {
        return uint64_t{1} << (begin >> 12 & 63) | uint64_t{1} << ((end - 1) >> 12 & 63);
    }

    void File()
    {
        for (const Range& range : unfiled_) {
            latest_.resize(std::max<size_t>(latest_.size(), WholeBlocks(range.end) / kBlockBytes));
            EachBlock(range.begin, range.end, [&](uint32_t block, uint32_t bytes) {
                uint32_t& latest = latest_[block];
                const Touch& touch = range.touch;
                log_.push_back({touch.number, touch.partner, touch.stream, block, bytes, latest});
                latest = static_cast<uint32_t>(log_.size());
            });
        }
        unfiled_.clear();
    }

    template <typename Visitor>
    static void EachBlock(int64_t begin, int64_t end, Visitor visit)
    {
        while (begin < end) {
            const int64_t skipped = begin & (kBlockBytes - 1);
            const int64_t bytes = std::min(end - begin, kBlockBytes - skipped);
            visit(static_cast<uint32_t>(begin / kBlockBytes), ~0u >> (kBlockBytes - bytes) << skipped);
            begin += bytes;
        }
    }

    std::vector<uint32_t> latest_;  // By block, from 1.
    std::vector<Touch> log_;
    std::vector<Range> unfiled_;  // They are filed by block only once a search comes near.
    uint64_t pages_ = 0;
};

}  // namespace dslc_sim::reg
