// What host code may ask about the chip.
#pragma once

#include "dslc_sim/chip.h"

namespace dslc_sim {

// The chip's figures as the host is told them, within this thread's dslcSimSetLimits.
uint32_t ReportedCores(const Chip& chip);
uint32_t ReportedUbBytes(const Chip& chip);

}  // namespace dslc_sim

namespace fe {
class PlatFormInfos;
}

enum class NpuArch : uint32_t { DAV_2201 = 2201, DAV_3510 = 3510 };

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };

enum class SocVersion {
    ASCEND910,
    ASCEND910B,
    ASCEND310P,
    ASCEND310B,
    ASCEND950,
    ASCEND910_95 = ASCEND950,
    ASCEND910_93 = 12,
    RESERVED_VERSION = 99999,
};

class PlatformAscendC {
public:
    explicit constexpr PlatformAscendC(fe::PlatFormInfos*, const dslc_sim::Chip& chip = dslc_sim::kChip) : chip_(chip)
    {
    }

    uint32_t GetCoreNumAiv() const { return dslc_sim::ReportedCores(chip_); }
    uint32_t GetCoreNum() const { return GetCoreNumAiv(); }
    uint32_t GetCoreNumAic() const { return (GetCoreNumAiv() + 1) / 2; }
    uint32_t GetLibApiWorkSpaceSize() const { return 16 * 1024 * 1024; }
    uint32_t GetVecRegLen() const { return 256; }
    NpuArch GetCurNpuArch() const { return static_cast<NpuArch>(chip_.arch); }

    // The vendor's library answers ASCEND910B for A3 as well.
    SocVersion GetSocVersion() const { return chip_.arch == 3510 ? SocVersion::ASCEND950 : SocVersion::ASCEND910B; }

    // Memories that the simulator lacks have size 0.
    void GetCoreMemSize(const CoreMemType& type, uint64_t& size) const
    {
        size = type == CoreMemType::UB   ? dslc_sim::ReportedUbBytes(chip_)
               : type == CoreMemType::L2 ? uint64_t{chip_.l2MiB} << 20
                                         : 0;
    }

private:
    dslc_sim::Chip chip_;
};

// Each translation unit has its own, so that libraries built for different chips can share a process.
namespace {

struct PlatformAscendCManager {
    static PlatformAscendC* GetInstance(const char* = nullptr)
    {
        static PlatformAscendC platform(nullptr);
        return &platform;
    }
};

}  // namespace
}  // namespace platform_ascendc
