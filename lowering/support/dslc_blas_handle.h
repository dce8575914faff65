// The handle behind dslc_blas.h. The functions are weak, so that several routines link into one program.
#pragma once

#include <new>

#include "dslc_blas.h"
#include "dslc_platform.h"

struct _aclblas_handle {
    aclrtStream stream = nullptr;
    void* givenWorkspace = nullptr;
    size_t givenBytes = 0;
    void* ownWorkspace = nullptr;
    size_t ownBytes = 0;
};

namespace dslc {

// Waits for the handle's work, then frees its own workspace.
inline aclblasStatus_t Drain(aclblasHandle_t handle)
{
    if (aclrtSynchronizeStream(handle->stream) != ACL_SUCCESS) {
        return ACLBLAS_STATUS_EXECUTION_FAILED;
    }
    if (handle->ownWorkspace != nullptr) {
        aclrtFree(handle->ownWorkspace);
    }
    handle->ownWorkspace = nullptr;
    handle->ownBytes = 0;
    return ACLBLAS_STATUS_SUCCESS;
}

inline aclblasStatus_t FindWorkspace(aclblasHandle_t handle, size_t bytes, void*& workspace)
{
    if (bytes > handle->givenBytes && bytes > handle->ownBytes) {
        if (handle->ownWorkspace != nullptr && Drain(handle) != ACLBLAS_STATUS_SUCCESS) {
            return ACLBLAS_STATUS_EXECUTION_FAILED;
        }
        if (aclrtMalloc(&handle->ownWorkspace, bytes, ACL_MEM_MALLOC_HUGE_FIRST) != ACL_SUCCESS) {
            handle->ownWorkspace = nullptr;
            return ACLBLAS_STATUS_ALLOC_FAILED;
        }
        handle->ownBytes = bytes;
    }
    workspace = bytes <= handle->givenBytes ? handle->givenWorkspace : handle->ownWorkspace;
    return ACLBLAS_STATUS_SUCCESS;
}

}  // namespace dslc

extern "C" __attribute__((weak)) aclblasStatus_t aclblasCreate(aclblasHandle_t* handle)
{
    if (handle == nullptr) {
        return ACLBLAS_STATUS_HANDLE_IS_NULLPTR;
    }
    if (*handle != nullptr) {
        return ACLBLAS_STATUS_INVALID_VALUE;
    }
    *handle = new (std::nothrow) _aclblas_handle;
    return *handle == nullptr ? ACLBLAS_STATUS_ALLOC_FAILED : ACLBLAS_STATUS_SUCCESS;
}

extern "C" __attribute__((weak)) aclblasStatus_t aclblasDestroy(aclblasHandle_t handle)
{
    const aclblasStatus_t status = handle == nullptr ? ACLBLAS_STATUS_HANDLE_IS_NULLPTR : dslc::Drain(handle);
    if (status == ACLBLAS_STATUS_SUCCESS) {
        delete handle;
    }
    return status;
}

extern "C" __attribute__((weak)) aclblasStatus_t aclblasSetStream(aclblasHandle_t handle, aclrtStream stream)
{
    const aclblasStatus_t status = handle == nullptr ? ACLBLAS_STATUS_HANDLE_IS_NULLPTR : dslc::Drain(handle);
    if (status == ACLBLAS_STATUS_SUCCESS) {
        *handle = {};
        handle->stream = stream;
    }
    return status;
}

extern "C" __attribute__((weak)) aclblasStatus_t aclblasGetStream(aclblasHandle_t handle, aclrtStream* stream)
{
    if (handle == nullptr || stream == nullptr) {
        return handle == nullptr ? ACLBLAS_STATUS_HANDLE_IS_NULLPTR : ACLBLAS_STATUS_INVALID_VALUE;
    }
    *stream = handle->stream;
    return ACLBLAS_STATUS_SUCCESS;
}

extern "C" __attribute__((weak)) aclblasStatus_t aclblasSetWorkspace(aclblasHandle_t handle, void* workspace,
                                                                     size_t bytes)
{
    if (handle == nullptr || workspace == nullptr || bytes == 0) {
        return handle == nullptr ? ACLBLAS_STATUS_HANDLE_IS_NULLPTR : ACLBLAS_STATUS_INVALID_VALUE;
    }
    const aclblasStatus_t status = dslc::Drain(handle);
    if (status == ACLBLAS_STATUS_SUCCESS) {
        handle->givenWorkspace = workspace;
        handle->givenBytes = bytes;
    }
    return status;
}
