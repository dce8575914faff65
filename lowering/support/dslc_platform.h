// The chip that C entry points plan for.
#pragma once

#include "acl/acl.h"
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

// For kernels whose cores wait for each other, which hang if there are more blocks than cores. The manager gives the
// whole chip's count even on a virtual slice of it, so this asks the driver too.
static inline Platform PresentPlatform()
{
    Platform platform = CurrentPlatform();
    int32_t device = 0;
    int64_t cores = 0;
    if (aclrtGetDevice(&device) == ACL_SUCCESS &&
        aclrtGetDeviceInfo(device, ACL_DEV_ATTR_VECTOR_CORE_NUM, &cores) == ACL_SUCCESS && cores < platform.cores) {
        platform.cores = static_cast<uint32_t>(cores);
    }
    return platform;
}

}  // namespace dslc
