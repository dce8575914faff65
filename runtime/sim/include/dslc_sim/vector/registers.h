// The vector unit's registers: the mask, the saturation modes and the dequantisation scale.
#pragma once

#include "dslc_sim/vector/operands.h"

namespace dslc_sim::vec {

constexpr int kKeepInfinitiesBit = 48;
constexpr int kSaturateIntegersBit = 53;
constexpr int kTruncateCastsBit = 59;
constexpr uint64_t kControlAfterReset = uint64_t{1} << 60 | 8u;

template <int startBit, int endBit>
constexpr uint64_t ControlField()
{
    static_assert(0 <= startBit && startBit <= endBit && endBit < 64, "the bit range is not within CTRL");
    return ~uint64_t{0} >> (63 - endBit + startBit) << startBit;
}

template <int startBit, int endBit>
void WriteControl(uint64_t bits)
{
    constexpr bool on950 = startBit == 45 || startBit == 50 || startBit == 53 || startBit == 59 || startBit == 60;
    static_assert(startBit == endBit && (startBit == kKeepInfinitiesBit || (k950 && on950)),
                  "SetCtrlSpr: the simulator has CTRL bit 48, and on the 950 bits 45, 50, 53, 59 and 60");
    constexpr uint64_t field = ControlField<startBit, endBit>();
    ControlRegister() = (ControlRegister() & ~field) | (bits & field);
}

template <AscendC::SaturationMode mode>
constexpr uint64_t SaturationField()
{
    static_assert(!k950 && (mode == AscendC::SaturationMode::FLOAT || mode == AscendC::SaturationMode::CAST),
                  "the saturation flags are A2's, in the modes FLOAT and CAST; the 950 has SetCtrlSpr");
    return uint64_t{1} << (mode == AscendC::SaturationMode::FLOAT ? kKeepInfinitiesBit : kTruncateCastsBit);
}

}  // namespace dslc_sim::vec

namespace AscendC {

namespace dslc_vec = dslc_sim::vec;

inline void SetMaskCount(Site site = Site::Here()) { dslc_vec::SetCounterMode(true, site); }
inline void SetMaskNorm(Site site = Site::Here()) { dslc_vec::SetCounterMode(false, site); }
inline void ResetMask() { dslc_vec::SetMaskBits(FULL_MASK, FULL_MASK); }

template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(uint64_t maskHigh, uint64_t maskLow)
{
    dslc_vec::SetMaskBits(maskHigh, maskLow);
}

template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(int32_t len, Site site = Site::Here())
{
    if constexpr (mode == MaskMode::COUNTER) {
        dslc_vec::SetMaskBits(0, static_cast<uint64_t>(len));
    } else {
        dslc_vec::SetMaskLength(len, site);
    }
}

template <int8_t startBit, int8_t endBit>
void SetCtrlSpr(int64_t value)
{
    dslc_vec::WriteControl<startBit, endBit>(static_cast<uint64_t>(value) << startBit);
}

template <int8_t startBit, int8_t endBit>
int64_t GetCtrlSpr()
{
    return static_cast<int64_t>((dslc_vec::ControlRegister() & dslc_vec::ControlField<startBit, endBit>()) >> startBit);
}

template <int8_t startBit, int8_t endBit>
void ResetCtrlSpr()
{
    dslc_vec::WriteControl<startBit, endBit>(dslc_vec::kControlAfterReset);
}

template <SaturationMode mode>
void SetSaturationFlag(bool enableSat)
{
    constexpr uint64_t field = dslc_vec::SaturationField<mode>();
    dslc_vec::ControlRegister() = (dslc_vec::ControlRegister() & ~field) | (enableSat ? 0 : field);
}

template <SaturationMode mode>
bool GetSaturationFlag()
{
    return (dslc_vec::ControlRegister() & dslc_vec::SaturationField<mode>()) == 0;
}

inline void SetDeqScale(half scale) { dslc_vec::SetDequantScale(scale); }

}  // namespace AscendC
