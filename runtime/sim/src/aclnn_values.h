// How an aclScalar reaches a kernel.
#pragma once

#include "dslc_sim/executor.h"

namespace dslc_sim {

// Gives the bytes of the scalar as a `dtype`. Returns why it has none, to follow its name; empty if it has.
std::string Convert(const aclScalar& scalar, aclDataType dtype, std::vector<char>& bytes);

// Queues a copy of them to the device.
aclError CopyScalar(const char* function, const std::vector<char>& bytes, void* address, aclrtStream stream);

}  // namespace dslc_sim
