// Upstream's examples hold the handle in a std::unique_ptr<void>, whose deleter takes a void*.
#pragma once

#include "dslc_blas.h"

#ifdef __cplusplus
extern "C++" inline aclblasStatus_t aclblasDestroy(void* handle)
{
    return aclblasDestroy(static_cast<aclblasHandle_t>(handle));
}
#endif
