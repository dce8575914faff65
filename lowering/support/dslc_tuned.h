// Looks a launch up among the choices that `dslc tune` has made.
#pragma once

#include <cstddef>

#include "dslc_plan.h"

namespace dslc {

// The cores and the tile for a launch of one size on one chip.
template <int OPERANDS>
struct Choice {
    struct {
        uint32_t cores;
        uint64_t ubBytes;
        uint64_t l2Bytes;
    } chip;
    int64_t total;  // what the cores share: indices, or rows
    struct {
        int64_t bytes;
        int64_t stride;  // bytes from one run to the next; 0 if the operand is contiguous
    } operands[OPERANDS];
    uint32_t cores;  // 0 leaves it to the tiling
    uint32_t tile;   // likewise

    // A smaller chip takes no choice, nor does a caller who has made one. A sweep may run either way through its
    // indices, so strides that are all reversed match too.
    template <typename Launch>
    bool Suits(const Platform& platform, const Launch& launch) const
    {
        bool suits = platform.cores == chip.cores && platform.ubBytes >= chip.ubBytes &&
                     platform.l2Bytes == chip.l2Bytes && platform.tile == 0 && !platform.exactCores &&
                     launch.size == total;
        bool forwards = true;
        bool backwards = true;
        for (int i = 0; i < OPERANDS; ++i) {
            const Runs& runs = launch.operands[i].runs;
            const int64_t step = operands[i].stride == 0 ? runs.width : operands[i].stride;
            suits = suits && runs.count * runs.width == operands[i].bytes;
            forwards = forwards && (runs.count <= 1 || runs.step == step);
            backwards = backwards && (runs.count <= 1 || runs.step == -step);
        }
        return suits && (forwards || backwards);
    }
};

// The platform on which tiling follows the launch's choice, if it has one. The tile is only an aim, so it never
// outgrows UB.
template <int OPERANDS, size_t COUNT, typename Launch>
Platform Following(Platform platform, const Choice<OPERANDS> (&choices)[COUNT], Launch& launch)
{
    for (const Choice<OPERANDS>& choice : choices) {
        if (choice.Suits(platform, launch)) {
            launch.tuned = true;
            platform.tile = choice.tile;
            platform.exactCores = choice.cores != 0;
            platform.cores = platform.exactCores ? choice.cores : platform.cores;
            break;
        }
    }
    return platform;
}

}  // namespace dslc
