// By default the 950's Exp, Ln, Sqrt and Div flush subnormal numbers to zero. These settings keep them.
#pragma once

#include "kernel_operator.h"

namespace dslc {

static constexpr AscendC::ExpConfig kExp{AscendC::ExpAlgo::PRECISION_1ULP_FTZ_FALSE};
static constexpr AscendC::LnConfig kLn{AscendC::LnAlgo::PRECISION_1ULP_FTZ_FALSE};
static constexpr AscendC::SqrtConfig kSqrt{AscendC::SqrtAlgo::PRECISION_1ULP_FTZ_FALSE};
static constexpr AscendC::DivConfig kDiv{AscendC::DivAlgo::PRECISION_0ULP_FTZ_FALSE};

}  // namespace dslc
