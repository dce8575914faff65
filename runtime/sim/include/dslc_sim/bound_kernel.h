// A launch as it passes from a program to the library.
#pragma once

#include "dslc_sim/base.h"

namespace dslc_sim {

// A kernel with its arguments, which the library owns from the launch on.
struct BoundKernel {
    void* closure;
    void (*run)(const void* closure);
    void (*destroy)(void* closure);
};

void EnqueueLaunch(const Chip& chip, const char* name, uint32_t blocks, void* stream, BoundKernel kernel);

// Says which line of Python the statements that follow were generated from.
void Origin(const char* file, int line);

}  // namespace dslc_sim
