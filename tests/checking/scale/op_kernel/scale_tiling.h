#pragma once

#include "ascendc/host_api/tiling/template_argument.h"

struct ScaleTiling {
    int64_t total;
    int64_t share;
    int64_t tile;
    float factor;
};

ASCENDC_TPL_ARGS_DECL(Scale, ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_FLOAT16),
                      ASCENDC_TPL_UINT_DECL(kBuffers, 2, ASCENDC_TPL_UI_RANGE, 1, 1, 3));
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_DATATYPE_SEL(T, ASCENDC_TPL_INPUT(0)),
                                     ASCENDC_TPL_UINT_SEL(kBuffers, ASCENDC_TPL_UI_LIST, 1, 2)));
