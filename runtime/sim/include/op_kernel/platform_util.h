// What the operator libraries tell a kernel about the chip.
#pragma once

#include "kernel_operator.h"

namespace Ops::Base {

constexpr uint32_t GetUbBlockSize() { return dslc_sim::kBlockBytes; }
constexpr uint32_t GetVRegSize() { return 256; }

}  // namespace Ops::Base
