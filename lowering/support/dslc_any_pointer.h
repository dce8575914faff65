// A routine's scalar whose pointer may be the host's or the device's.
#pragma once

#include "acl/acl.h"

namespace dslc {

// If `pointer` is the device's, waits for the stream, whose work may write the scalar, and points it to `copy` instead.
// Returns false if ACL fails.
template <typename T>
inline bool BringToHost(const T*& pointer, T& copy, aclrtStream stream)
{
    aclrtPtrAttributes attributes = {};
    if (pointer == nullptr) {
        return true;
    }
    if (aclrtPointerGetAttributes(pointer, &attributes) != ACL_SUCCESS) {
        return false;
    }
    if (attributes.location.type != ACL_MEM_LOCATION_TYPE_DEVICE) {
        return true;
    }
    const T* const source = pointer;
    pointer = &copy;
    return aclrtSynchronizeStream(stream) == ACL_SUCCESS &&
           aclrtMemcpy(&copy, sizeof(T), source, sizeof(T), ACL_MEMCPY_DEVICE_TO_HOST) == ACL_SUCCESS;
}

}  // namespace dslc
