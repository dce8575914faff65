// What the parts of the ACL library share: a thread's errors, context and settings, and the queue of a stream.
#pragma once

#include <string>

#include "acl/acl.h"
#include "dslc_sim/base.h"

namespace dslc_sim {

// What a thread works in, and what a stream belongs to.
struct Context {
    int32_t device;
    int users = 0;  // It has ended when there is none.
    aclrtStream defaultStream = nullptr;
};

struct ThreadState {
    Context* context = nullptr;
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
aclError RequireDevice(const char* function, int64_t device);

template <typename T, typename Value>
aclError Answer(const char* function, T* result, Value value)
{
    if (result == nullptr) {
        return RefuseNull(function);
    }
    *result = static_cast<T>(value);
    return ACL_SUCCESS;
}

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
