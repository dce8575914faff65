// The cycles of one vector function. Its instructions enter a queue in order, and each starts as soon as its sources
// are ready and a unit is free, the oldest first. docs/timing-model.md gives the source of each number.
#pragma once

#include <algorithm>
#include <queue>
#include <vector>

#include "dslc_sim/instruction.h"

namespace dslc_sim::timing {

class FunctionSchedule {
public:
    static double CyclesOf(const std::vector<RegisterWork>& function)
    {
        FunctionSchedule schedule;
        for (const RegisterWork& work : function) {
            schedule.ready_.push_back(schedule.Add(work));
        }
        return kCallCycles + schedule.end_;
    }

private:
    using Unit = RegisterWork::Unit;

    static constexpr size_t kQueued = 64;
    static constexpr uint32_t kCallCycles = 16;
    static constexpr uint32_t kLoopCycles = 3;
    static constexpr uint32_t kEnteringACycle = 3;
    static constexpr uint32_t kForwardedCycles = 3;  // By which arithmetic hands its result on before it ends.

    // What instructions share, and how many can in one cycle.
    enum Resource { ISSUE, SLOW, CROSSBAR, UB, STORE_PORT, RESOURCES };
    static constexpr uint8_t kCapacities[] = {2, 2, 1, 2, 1};

    struct Row {
        uint32_t latency;
        Resource held;     // For all of the instruction's cycles.
        Resource started;  // For its first.
    };
    static constexpr Row kRows[] = {
        {6, ISSUE, ISSUE},      // MOVE
        {7, ISSUE, ISSUE},      // ADD
        {8, ISSUE, ISSUE},      // MULTIPLY
        {16, SLOW, ISSUE},      // TRANSCENDENTAL
        {8, CROSSBAR, ISSUE},   // SHUFFLE
        {16, CROSSBAR, ISSUE},  // EXTREME
        {22, CROSSBAR, ISSUE},  // SUM
        {9, UB, UB},            // LOAD
        {9, STORE_PORT, UB},    // STORE
    };

    // Returns the cycle from which its result can be used.
    uint32_t Add(const RegisterWork& work)
    {
        if (work.unit == Unit::LOOP) {
            slots_ += kLoopCycles * kEnteringACycle;
            return 0;
        }
        if (work.unit == Unit::AFTER_LOADS || work.unit == Unit::AFTER_STORES) {
            barrier_ = std::max(barrier_, finished_[work.unit == Unit::AFTER_STORES]);
            return 0;
        }
        const Row& row = kRows[static_cast<int>(work.unit)];
        const bool reachesUb = row.started == UB;
        Queue& queue = queues_[reachesUb];
        uint32_t start = std::max(Enter(queue), reachesUb ? barrier_ : 0);
        for (const uint16_t distance : work.sources) {
            start = std::max(start, distance != 0 ? ready_[ready_.size() - distance] : 0);
        }
        while (IsFull(start, row.held) || IsFull(start, row.started)) {
            ++start;
        }
        queue.push(start);
        Users(start, row.started) += row.started != row.held;
        uint32_t released = start;
        for (uint32_t left = work.cycles; left > 0; ++released) {
            if (!IsFull(released, row.held)) {
                ++Users(released, row.held);
                --left;
            }
        }
        const uint32_t done = std::max(start + row.latency, released);
        end_ = std::max(end_, done);
        if (reachesUb) {
            uint32_t& finished = finished_[work.unit == Unit::STORE];
            finished = std::max(finished, done);
        }
        return reachesUb ? done : std::max(released, done - kForwardedCycles);
    }

    // When the instructions in it will start, and so leave it.
    using Queue = std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>>;

    uint32_t Enter(Queue& queue)
    {
        ++slots_;
        while (!queue.empty() && (queue.size() >= kQueued || queue.top() * kEnteringACycle <= slots_)) {
            slots_ = std::max(slots_, queue.top() * kEnteringACycle);
            queue.pop();
        }
        return slots_ / kEnteringACycle;
    }

    uint8_t& Users(uint32_t cycle, Resource resource)
    {
        users_.resize(std::max(users_.size(), (size_t{cycle} + 1) * RESOURCES));
        return users_[size_t{cycle} * RESOURCES + resource];
    }

    bool IsFull(uint32_t cycle, Resource resource) { return Users(cycle, resource) == kCapacities[resource]; }

    std::vector<uint8_t> users_;
    std::vector<uint32_t> ready_;  // By instruction.
    Queue queues_[2];              // Of those that compute, and of those that reach UB.
    uint32_t slots_ = 0;           // The chances to enter a queue that have passed.
    uint32_t finished_[2] = {};    // When all loads so far are, and all stores.
    uint32_t barrier_ = 0;
    uint32_t end_ = 0;
};

}  // namespace dslc_sim::timing
