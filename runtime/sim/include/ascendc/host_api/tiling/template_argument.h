// Template tiling keys. To a kernel the declarations mean nothing: a launch names its instance, as in
// `kernel<0, true><<<...>>>`.
#pragma once

#include <cstdint>

#include "graph/c_types.h"

#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8
#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2
#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7
// In a list of dtypes or formats: whichever that parameter has.
#define ASCENDC_TPL_INPUT(position) (100000000 + (position))
#define ASCENDC_TPL_OUTPUT(position) (900000000 + (position))

#ifdef DSLC_SIM_OP_HOST
#include "dslc_sim/template_keys.h"
#else
#define ASCENDC_TPL_ARGS_DECL(...) static_assert(true);
#define ASCENDC_TPL_SEL(...) static_assert(true);
#endif
