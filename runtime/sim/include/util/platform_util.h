// The operator libraries' short ways to ask a context about the chip.
#pragma once

#include "log/log.h"
#include "tiling/platform/platform_ascendc.h"

namespace Ops::Base {

#define DSLC_SIM_ASKS(Name, answer)                                             \
    template <typename Context>                                                 \
    uint32_t Name(const Context*)                                               \
    {                                                                           \
        [[maybe_unused]] const platform_ascendc::PlatformAscendC chip(nullptr); \
        return answer;                                                          \
    }

DSLC_SIM_ASKS(GetAivCoreNum, chip.GetCoreNumAiv())
DSLC_SIM_ASKS(GetAicCoreNum, chip.GetCoreNumAic())
DSLC_SIM_ASKS(GetWorkspaceSize, chip.GetLibApiWorkSpaceSize())
DSLC_SIM_ASKS(GetUbSize, dslc_sim::ReportedUbBytes(dslc_sim::kChip))
DSLC_SIM_ASKS(GetUbBlockSize, dslc_sim::kBlockBytes)
DSLC_SIM_ASKS(GetVRegSize, chip.GetVecRegLen())
DSLC_SIM_ASKS(GetCacheLineSize, 256)
DSLC_SIM_ASKS(GetSectorCacheLineSize, 128)

#undef DSLC_SIM_ASKS

}  // namespace Ops::Base
