// The chip that C entry points plan for.
#pragma once

#include "tiling/platform/platform_ascendc.h"
#include "dslc_plan.h"

namespace dslc {

static inline Platform CurrentPlatform()
{
    Platform platform;
    if (auto* chip = platform_ascendc::PlatformAscendCManager::GetInstance()) {
        platform.cores = chip->GetCoreNumAiv();
        chip->GetCoreMemSize(platform_ascendc::CoreMemType::UB, platform.ubBytes);
        chip->GetCoreMemSize(platform_ascendc::CoreMemType::L2, platform.l2Bytes);
    }
    return platform;
}

}  // namespace dslc
