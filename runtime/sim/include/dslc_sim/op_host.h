// What every host source of an operator's folder starts with. CANN's headers bring these in, so sources rely on them.
#pragma once

#define DSLC_SIM_OP_HOST 1

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <iostream>
#include <limits>
#include <map>
#include <numeric>
#include <set>
#include <sstream>
#include <unordered_map>

#include "ascendc/host_api/tiling/template_argument.h"
#include "log/log.h"
#include "register/op_impl_registry.h"
#include "securec.h"
#include "tiling/platform/platform_ascendc.h"

namespace AscendC {
}

// clang-format off
#define TCubeTiling _Pragma("GCC error \"TCubeTiling: the simulator has no cube unit\"") TCubeTiling
#define matmul_tiling _Pragma("GCC error \"matmul_tiling: the simulator has no cube unit\"") matmul_tiling
// clang-format on
