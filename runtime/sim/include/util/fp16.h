// The 16-bit floats, under the names that host code has for them.
#pragma once

#include "dslc_sim/numeric_types.h"

namespace Ops::Base {

using fp16_t = half;
using bfloat16 = bfloat16_t;

}  // namespace Ops::Base
