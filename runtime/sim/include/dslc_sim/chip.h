// The chip that this translation unit is compiled for.
#pragma once

#include "dslc_sim/base.h"

#if !defined(__NPU_ARCH__) || !defined(DSLC_SIM_SOC)
#error "No chip is chosen. Build Ascend C for the simulator with `dslc cc`."
#elif __NPU_ARCH__ != 2201 && __NPU_ARCH__ != 3510
#error "The simulator knows only the architectures 2201 (A2, A3) and 3510 (950)."
#endif

#ifndef DSLC_SIM_AUTO_SYNC
#define DSLC_SIM_AUTO_SYNC 1
#endif

namespace dslc_sim {

constexpr Chip kChip = {DSLC_SIM_SOC, __NPU_ARCH__,    DSLC_SIM_CORES,       DSLC_SIM_UB_BYTES,
                        DSLC_SIM_MHZ, DSLC_SIM_L2_MIB, DSLC_SIM_HBM_PERCENT, DSLC_SIM_AUTO_SYNC != 0};

// Loading code that was built for a chip makes it the one that ACL reports.
[[maybe_unused]] static const bool kChipSelected = SelectChip(kChip);

}  // namespace dslc_sim
