// Exp, Ln and Sqrt for the 950, whose own flush subnormal numbers to zero unless they are told not to.
#pragma once

#include "dslc_kernel.h"

namespace dslc {

#if defined(__NPU_ARCH__) && __NPU_ARCH__ == 3510
static constexpr AscendC::ExpConfig kExp{AscendC::ExpAlgo::PRECISION_1ULP_FTZ_FALSE};
static constexpr AscendC::LnConfig kLn{AscendC::LnAlgo::PRECISION_1ULP_FTZ_FALSE};
static constexpr AscendC::SqrtConfig kSqrt{AscendC::SqrtAlgo::PRECISION_1ULP_FTZ_FALSE};

__aicore__ inline void Exp(const Local<float>& dst, const Local<float>& src, uint32_t count)
{
    AscendC::Exp<float, kExp>(dst, src, count);
}

__aicore__ inline void Ln(const Local<float>& dst, const Local<float>& src, uint32_t count)
{
    AscendC::Ln<float, kLn>(dst, src, count);
}

__aicore__ inline void Sqrt(const Local<float>& dst, const Local<float>& src, uint32_t count)
{
    AscendC::Sqrt<float, kSqrt>(dst, src, count);
}
#else
// The vendor declares the settings only while it compiles for the 950's cores, not in its pass for the host.
using AscendC::Exp;
using AscendC::Ln;
using AscendC::Sqrt;
#endif

// a * b + c, which the 950 rounds once.
__aicore__ inline void MultiplyAdd(const Local<float>& dst, const Local<float>& a, const Local<float>& b,
                                   const Local<float>& c, uint32_t count)
{
    Move(dst, c, count);
    AscendC::MulAddDst(dst, a, b, static_cast<int32_t>(count));
}

}  // namespace dslc
