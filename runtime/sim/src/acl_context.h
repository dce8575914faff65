// What the parts of the ACL library share: a thread's errors, context and settings, and the queue of a stream.
#pragma once

#include <string>

#include "acl/acl.h"
#include "dslc_sim/base.h"

namespace dslc_sim {

struct ThreadState {
    bool hasContext = false;
    aclError lastError = ACL_SUCCESS;
    std::string message;
    uint32_t coreLimit = 0;
    uint32_t ubLimit = 0;
    uint64_t tilingKey = 0;
};

ThreadState& ThisThread();

// Notes an error for aclGetRecentErrMsg and aclrtGetLastError, and returns its code.
aclError Refuse(aclError code, const char* function, const std::string& reason);
aclError RefuseNull(const char* function);
// ACL_SUCCESS if the thread has a context.
aclError RequireContext(const char* function);

uint32_t ReportedCores(const Chip& chip);
uint32_t ReportedUbBytes(const Chip& chip);
// Where a kernel's allocations must end.
uint32_t UbLimit(const Chip& chip);

// A piece of work that a stream does when it is synchronised.
class Task {
public:
    virtual ~Task() = default;
    virtual const char* Name() const = 0;
    virtual aclError Run() = 0;
};

// Takes the task over. A null stream is the default one.
aclError Submit(const char* function, aclrtStream stream, Task* task);
bool IsCapturing(aclrtStream stream);
aclError SynchroniseAll();

}  // namespace dslc_sim
