// ACL: devices and their contexts. The devices are alike, and share one memory.
#include <algorithm>
#include <cinttypes>
#include <cstdlib>
#include <deque>

#include "acl_context.h"
#include "device.h"
#include "report.h"

namespace dslc_sim {
namespace {

constexpr long kMostDevices = 64;

int32_t DeviceCount()
{
    static const char* const text = std::getenv("DSLC_SIM_DEVICES");
    static const long count = text == nullptr ? 1 : std::clamp(std::strtol(text, nullptr, 10), 1L, kMostDevices);
    return static_cast<int32_t>(count);
}

// The default context of each device, then those that aclrtCreateContext made. None is freed, since threads and
// streams go on pointing to one that has ended.
std::deque<Context>& Contexts()
{
    static auto* contexts = new std::deque<Context>;
    for (auto device = static_cast<int32_t>(contexts->size()); device < DeviceCount(); ++device) {
        contexts->push_back({device});
    }
    return *contexts;
}

Context* FindLiveContext(aclrtContext handle)
{
    for (Context& context : Contexts()) {
        if (&context == handle && context.users > 0) {
            return &context;
        }
    }
    return nullptr;
}

aclError RefuseContext(const char* function)
{
    return Refuse(ACL_ERROR_INVALID_PARAM, function, "that is no live context");
}

aclError Enter(Context& context)
{
    ++context.users;
    ThisThread().context = &context;
    return ACL_SUCCESS;
}

aclError End(Context& context)
{
    context.users = 0;
    return SynchroniseAll();
}

}  // namespace

aclError RequireDevice(const char* function, int64_t device)
{
    return device >= 0 && device < DeviceCount()
               ? ACL_SUCCESS
               : Refuse(ACL_ERROR_RT_INVALID_DEVICEID, function,
                        Format("the simulator has no device %" PRId64 "; DSLC_SIM_DEVICES sets their number, now %d",
                               device, DeviceCount()));
}

aclError RequireContext(const char* function)
{
    const Context* context = ThisThread().context;
    return context != nullptr && context->users > 0
               ? ACL_SUCCESS
               : Refuse(ACL_ERROR_RT_CONTEXT_NULL, function, "this thread has no context; call aclrtSetDevice first");
}

}  // namespace dslc_sim

using namespace dslc_sim;

aclError aclrtGetDeviceCount(uint32_t* count) { return Answer(__func__, count, DeviceCount()); }

aclError aclrtGetDevice(int32_t* device)
{
    const DeviceLock lock;
    const aclError error = RequireContext(__func__);
    return error != ACL_SUCCESS ? error : Answer(__func__, device, ThisThread().context->device);
}

aclError aclrtSetDevice(int32_t device)
{
    const DeviceLock lock;
    const aclError error = RequireDevice(__func__, device);
    return error != ACL_SUCCESS ? error : Enter(Contexts()[device]);
}

aclError aclrtResetDevice(int32_t device)
{
    const DeviceLock lock;
    if (const aclError error = RequireDevice(__func__, device)) {
        return error;
    }
    Context& context = Contexts()[device];
    return --context.users > 0 ? ACL_SUCCESS : End(context);
}

aclError aclrtResetDeviceForce(int32_t device)
{
    const DeviceLock lock;
    const aclError error = RequireDevice(__func__, device);
    return error != ACL_SUCCESS ? error : End(Contexts()[device]);
}

aclError aclrtCreateContext(aclrtContext* handle, int32_t device)
{
    const DeviceLock lock;
    if (const aclError error = handle == nullptr ? RefuseNull(__func__) : RequireDevice(__func__, device)) {
        return error;
    }
    Context& context = Contexts().emplace_back(Context{device});
    *handle = &context;
    return Enter(context);
}

aclError aclrtDestroyContext(aclrtContext handle)
{
    const DeviceLock lock;
    Context* context = FindLiveContext(handle);
    if (context == nullptr) {
        return RefuseContext(__func__);
    }
    Context& standard = Contexts()[context->device];
    if (context == &standard) {
        return Refuse(ACL_ERROR_INVALID_PARAM, __func__, "only aclrtResetDevice ends a default context");
    }
    if (ThisThread().context == context) {
        ThisThread().context = &standard;
    }
    return End(*context);
}

aclError aclrtSetCurrentContext(aclrtContext handle)
{
    const DeviceLock lock;
    Context* context = FindLiveContext(handle);
    if (context == nullptr) {
        return RefuseContext(__func__);
    }
    ThisThread().context = context;
    return ACL_SUCCESS;
}

aclError aclrtGetCurrentContext(aclrtContext* handle)
{
    const DeviceLock lock;
    const aclError error = RequireContext(__func__);
    return error != ACL_SUCCESS ? error : Answer(__func__, handle, ThisThread().context);
}
