// The types and handle functions of the aclblas interface, for routines built outside ops-blas.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "acl/acl.h"

typedef enum aclblasStatus {
    ACLBLAS_STATUS_SUCCESS = 0,
    ACLBLAS_STATUS_NOT_INITIALIZED = 1,
    ACLBLAS_STATUS_ALLOC_FAILED = 2,
    ACLBLAS_STATUS_INVALID_VALUE = 3,
    ACLBLAS_STATUS_MAPPING_ERROR = 4,
    ACLBLAS_STATUS_EXECUTION_FAILED = 5,
    ACLBLAS_STATUS_INTERNAL_ERROR = 6,
    ACLBLAS_STATUS_NOT_SUPPORTED = 7,
    ACLBLAS_STATUS_ARCH_MISMATCH = 8,
    ACLBLAS_STATUS_HANDLE_IS_NULLPTR = 9,
    ACLBLAS_STATUS_INVALID_ENUM = 10,
    ACLBLAS_STATUS_UNKNOWN = 11
} aclblasStatus_t;

typedef struct aclblasComplex {
    float real;
    float imag;
} aclblasComplex;

typedef struct _aclblas_handle* aclblasHandle_t;

#ifdef __cplusplus
extern "C" {
#endif

// `*handle` must be null.
aclblasStatus_t aclblasCreate(aclblasHandle_t* handle);
aclblasStatus_t aclblasDestroy(aclblasHandle_t handle);
// Waits for the stream that the handle had, and drops the workspace that was set for it.
aclblasStatus_t aclblasSetStream(aclblasHandle_t handle, aclrtStream stream);
aclblasStatus_t aclblasGetStream(aclblasHandle_t handle, aclrtStream* stream);
// A routine that needs more than `bytes` uses the handle's own workspace.
aclblasStatus_t aclblasSetWorkspace(aclblasHandle_t handle, void* workspace, size_t bytes);

#ifdef __cplusplus
}
#endif
