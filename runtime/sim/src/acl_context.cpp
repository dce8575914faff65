// ACL: initialisation, errors, the chip and its memory.
#include "acl_context.h"

#include <algorithm>
#include <cinttypes>
#include <cstdlib>
#include <cstring>
#include <map>

#include "device.h"
#include "dslc_sim/control.h"
#include "report.h"

namespace dslc_sim {
namespace {

constexpr uint32_t kUbKeptFromHostOnA2 = 256;
constexpr size_t kHostAlignment = 64;

bool g_initialised = false;
bool g_finalised = false;
Chip g_chip = {};
char g_socName[64] = "";

// Page-locked host memory: the size of each block by its address.
std::map<uint64_t, uint64_t>& PinnedBlocks()
{
    static auto* blocks = new std::map<uint64_t, uint64_t>;
    return *blocks;
}

uint64_t AddressOf(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }

bool IsPageable(const void* pointer)
{
    auto at = PinnedBlocks().upper_bound(AddressOf(pointer));
    const bool pinned = at != PinnedBlocks().begin() && (--at, AddressOf(pointer) - at->first < at->second);
    return !pinned && !IsDeviceAddress(AddressOf(pointer));
}

uint32_t UbKeptFromHost(const Chip& chip) { return chip.arch == 2201 ? kUbKeptFromHostOnA2 : 0; }

uint32_t Limited(uint32_t own, uint32_t limit) { return limit == 0 ? own : std::min(own, limit); }

enum class Side : uint8_t { HOST, DEVICE, EITHER };

// Checks one end of a copy.
aclError Reach(const char* function, const char* role, const void* pointer, size_t bytes, Side side)
{
    const uint64_t address = AddressOf(pointer);
    const bool onDevice = IsDeviceAddress(address);
    if (side != Side::EITHER && onDevice != (side == Side::DEVICE)) {
        return Refuse(
            ACL_ERROR_INVALID_PARAM, function,
            Format("the %s is %s memory, which the kind of the copy contradicts", role, onDevice ? "device" : "host"));
    }
    if (!onDevice) {
        return ACL_SUCCESS;
    }
    Allocation* allocation = FindAllocation(address);
    if (allocation == nullptr || !allocation->Holds(address, bytes)) {
        return Refuse(ACL_ERROR_INVALID_PARAM, function,
                      Format("the %s's %zu bytes at %p are not within one live allocation", role, bytes, pointer));
    }
    return ACL_SUCCESS;
}

aclError CheckSize(const char* function, bool null, size_t bytes, size_t max)
{
    if (null && bytes != 0) {
        return RefuseNull(function);
    }
    return bytes <= max ? RequireContext(function)
                        : Refuse(ACL_ERROR_INVALID_PARAM, function,
                                 Format("%zu bytes do not fit the destination's %zu", bytes, max));
}

class CopyTask final : public Task {
public:
    CopyTask(const char* function, void* dst, const void* src, size_t bytes, aclrtMemcpyKind kind)
        : function_(function), dst_(dst), src_(src), bytes_(bytes), kind_(kind)
    {
    }
    const char* Name() const override { return function_; }

    aclError Check() const
    {
        if (kind_ < ACL_MEMCPY_HOST_TO_HOST || kind_ > ACL_MEMCPY_DEFAULT) {
            return Refuse(ACL_ERROR_INVALID_PARAM, function_, Format("%d is no kind of copy", kind_));
        }
        if (bytes_ == 0) {
            return ACL_SUCCESS;
        }
        const auto side = [this](int bit) {
            return kind_ == ACL_MEMCPY_DEFAULT ? Side::EITHER : (kind_ & bit) != 0 ? Side::DEVICE : Side::HOST;
        };
        const aclError error = Reach(function_, "source", src_, bytes_, side(ACL_MEMCPY_DEVICE_TO_HOST));
        return error != ACL_SUCCESS ? error
                                    : Reach(function_, "destination", dst_, bytes_, side(ACL_MEMCPY_HOST_TO_DEVICE));
    }

    aclError Run() override
    {
        const aclError error = Check();
        if (error == ACL_SUCCESS && bytes_ != 0) {
            const void* from = LocateToRead(AddressOf(src_));
            if (void* to = LocateToWrite(AddressOf(dst_), bytes_); to != from) {
                std::memmove(to, from, bytes_);
            }
        }
        return error;
    }

private:
    const char* function_;
    void* dst_;
    const void* src_;
    size_t bytes_;
    aclrtMemcpyKind kind_;
};

class FillTask final : public Task {
public:
    FillTask(const char* function, void* dst, int32_t value, size_t bytes)
        : function_(function), dst_(dst), value_(value), bytes_(bytes)
    {
    }
    const char* Name() const override { return function_; }

    aclError Run() override
    {
        const aclError error = Reach(function_, "destination", dst_, bytes_, Side::EITHER);
        if (error == ACL_SUCCESS && bytes_ != 0) {
            std::memset(LocateToWrite(AddressOf(dst_), bytes_), value_, bytes_);
        }
        return error;
    }

private:
    const char* function_;
    void* dst_;
    int32_t value_;
    size_t bytes_;
};

aclError CheckAllocation(const char* function, void** pointer, size_t bytes)
{
    if (pointer == nullptr) {
        return RefuseNull(function);
    }
    return bytes == 0 ? Refuse(ACL_ERROR_INVALID_PARAM, function, "the size is 0") : RequireContext(function);
}

aclError Allocate(const char* function, void** pointer, size_t bytes, const Loan& loan)
{
    const DeviceLock lock;
    if (const aclError error = CheckAllocation(function, pointer, bytes)) {
        return error;
    }
    *pointer = reinterpret_cast<void*>(AllocateDevice(bytes, loan));
    return *pointer != nullptr ? ACL_SUCCESS
                               : Refuse(ACL_ERROR_RT_MEMORY_ALLOCATION, function,
                                        Format("the device has no room for %zu bytes", bytes));
}

}  // namespace

ThreadState& ThisThread()
{
    thread_local ThreadState state;
    return state;
}

aclError Refuse(aclError code, const char* function, const std::string& reason)
{
    ThisThread().message = Format("%s: %s", function, reason.c_str());
    return ThisThread().lastError = code;
}

aclError RefuseNull(const char* function) { return Refuse(ACL_ERROR_INVALID_PARAM, function, "a pointer is null"); }

bool SelectChip(const Chip& chip)
{
    const DeviceLock lock;
    std::strncpy(g_socName, chip.soc, sizeof(g_socName) - 1);
    g_chip = chip;
    g_chip.soc = g_socName;
    return true;
}

uint32_t ReportedCores(const Chip& chip) { return Limited(chip.cores, ThisThread().coreLimit); }

uint32_t ReportedUbBytes(const Chip& chip)
{
    return Limited(chip.ubBytes - UbKeptFromHost(chip), ThisThread().ubLimit);
}

uint32_t UbLimit(const Chip& chip) { return ReportedUbBytes(chip) + UbKeptFromHost(chip); }

}  // namespace dslc_sim

using namespace dslc_sim;

void dslcSimSetLimits(uint32_t cores, uint32_t ubBytes)
{
    const DeviceLock lock;
    FaultsAreTaken() = true;
    ThisThread().coreLimit = cores;
    ThisThread().ubLimit = ubBytes;
}

void dslcSimSetTilingKey(uint64_t key) { ThisThread().tilingKey = key; }

aclError aclInit(const char*)
{
    const DeviceLock lock;
    if (g_initialised) {
        return Refuse(ACL_ERROR_REPEAT_INITIALIZE, __func__, "ACL is already initialised");
    }
    g_initialised = true;
    g_finalised = false;
    return ACL_SUCCESS;
}

aclError aclFinalize(void)
{
    const DeviceLock lock;
    if (g_finalised) {
        return Refuse(ACL_ERROR_REPEAT_FINALIZE, __func__, "ACL is already finalised");
    }
    g_initialised = false;
    g_finalised = true;
    return SynchroniseAll();
}

const char* aclGetRecentErrMsg(void)
{
    thread_local std::string message;
    message.clear();
    message.swap(ThisThread().message);
    return message.empty() ? nullptr : message.c_str();
}

aclError aclrtPeekAtLastError(aclrtLastErrLevel) { return ThisThread().lastError; }

aclError aclrtGetLastError(aclrtLastErrLevel)
{
    const aclError error = ThisThread().lastError;
    ThisThread().lastError = ACL_SUCCESS;
    return error;
}

float aclFloat16ToFloat(aclFloat16 value) { return half::FromBits(value); }

aclFloat16 aclFloatToFloat16(float value) { return half(value).bits; }

const char* aclrtGetSocName(void) { return g_chip.soc; }

aclError aclrtGetRunMode(aclrtRunMode* mode) { return Answer(__func__, mode, ACL_HOST); }

aclError aclrtGetDeviceInfo(uint32_t device, aclrtDevAttr attribute, int64_t* value)
{
    const DeviceLock lock;
    if (const aclError error = RequireDevice(__func__, device)) {
        return error;
    }
    if (g_chip.soc == nullptr) {
        return Refuse(ACL_ERROR_RT_NO_DEVICE, __func__, "no code that was built for a chip has been loaded yet");
    }
    switch (attribute) {
        case ACL_DEV_ATTR_AICORE_CORE_NUM:
        case ACL_DEV_ATTR_CUBE_CORE_NUM:
            return Answer(__func__, value, (ReportedCores(g_chip) + 1) / 2);
        case ACL_DEV_ATTR_VECTOR_CORE_NUM:
            return Answer(__func__, value, ReportedCores(g_chip));
        case ACL_DEV_ATTR_UBUF_PER_VECTOR_CORE:
            return Answer(__func__, value, UbLimit(g_chip));
        case ACL_DEV_ATTR_L2_CACHE_SIZE:
            return Answer(__func__, value, int64_t{g_chip.l2MiB} << 20);
        case ACL_DEV_ATTR_NPU_ARCH:
            return Answer(__func__, value, g_chip.arch);
    }
    return Refuse(ACL_ERROR_INVALID_PARAM, __func__, Format("attribute %d is not simulated", attribute));
}

aclError aclGetDeviceCapability(uint32_t device, aclDeviceInfo info, int64_t* value)
{
    static const aclrtDevAttr kAttributes[] = {ACL_DEV_ATTR_AICORE_CORE_NUM, ACL_DEV_ATTR_VECTOR_CORE_NUM,
                                               ACL_DEV_ATTR_L2_CACHE_SIZE};
    if (static_cast<uint32_t>(info) > ACL_DEVICE_INFO_L2_SIZE) {
        return Refuse(ACL_ERROR_INVALID_PARAM, __func__, Format("%d is no capability", info));
    }
    return aclrtGetDeviceInfo(device, kAttributes[info], value);
}

aclError aclrtMalloc(void** pointer, size_t bytes, aclrtMemMallocPolicy)
{
    return Allocate(__func__, pointer, bytes, {});
}

int dslcSimBorrow(void** pointer, size_t bytes, void* host, int writable)
{
    return Allocate(__func__, pointer, bytes, {static_cast<uint8_t*>(host), writable != 0});
}

aclError aclrtMallocAlign32(void** pointer, size_t bytes, aclrtMemMallocPolicy policy)
{
    const DeviceLock lock;
    const aclError error = aclrtMalloc(pointer, std::max<size_t>(bytes, WholeBlocks(bytes)), policy);
    if (error == ACL_SUCCESS) {
        FindAllocation(AddressOf(*pointer))->spareBlock = false;
    }
    return error;
}

aclError aclrtFree(void* pointer)
{
    const DeviceLock lock;
    return FreeDevice(AddressOf(pointer))
               ? ACL_SUCCESS
               : Refuse(ACL_ERROR_INVALID_PARAM, __func__, Format("%p is not a live result of aclrtMalloc", pointer));
}

aclError aclrtMallocHost(void** pointer, size_t bytes)
{
    const DeviceLock lock;
    if (const aclError error = CheckAllocation(__func__, pointer, bytes)) {
        return error;
    }
    if (posix_memalign(pointer, kHostAlignment, bytes) != 0) {
        return Refuse(ACL_ERROR_RT_MEMORY_ALLOCATION, __func__, Format("the host has no room for %zu bytes", bytes));
    }
    PinnedBlocks()[AddressOf(*pointer)] = bytes;
    return ACL_SUCCESS;
}

aclError aclrtFreeHost(void* pointer)
{
    const DeviceLock lock;
    if (PinnedBlocks().erase(AddressOf(pointer)) == 0) {
        return Refuse(ACL_ERROR_INVALID_PARAM, __func__, Format("%p is not a live result of aclrtMallocHost", pointer));
    }
    std::free(pointer);
    return ACL_SUCCESS;
}

aclError aclrtPointerGetAttributes(const void* pointer, aclrtPtrAttributes* attributes)
{
    const DeviceLock lock;
    if (pointer == nullptr || attributes == nullptr) {
        return Refuse(ACL_ERROR_INVALID_PARAM, __func__, "a pointer is null");
    }
    *attributes = {};
    attributes->location.type = IsDeviceAddress(AddressOf(pointer)) ? ACL_MEM_LOCATION_TYPE_DEVICE
                                : IsPageable(pointer)               ? ACL_MEM_LOCATION_TYPE_UNREGISTERED
                                                                    : ACL_MEM_LOCATION_TYPE_HOST;
    return ACL_SUCCESS;
}

aclError aclrtMemcpy(void* dst, size_t dstMax, const void* src, size_t bytes, aclrtMemcpyKind kind)
{
    const DeviceLock lock;
    const aclError error = CheckSize(__func__, dst == nullptr || src == nullptr, bytes, dstMax);
    return error != ACL_SUCCESS ? error : CopyTask(__func__, dst, src, bytes, kind).Run();
}

aclError aclrtMemcpyAsync(void* dst, size_t dstMax, const void* src, size_t bytes, aclrtMemcpyKind kind,
                          aclrtStream stream)
{
    const DeviceLock lock;
    const CopyTask task(__func__, dst, src, bytes, kind);
    aclError error = CheckSize(__func__, dst == nullptr || src == nullptr, bytes, dstMax);
    error = error != ACL_SUCCESS ? error : task.Check();
    error = error != ACL_SUCCESS ? error : Submit(__func__, stream, new CopyTask(task));
    // With host memory that is not page-locked, the call returns only when the copy is done.
    const bool waits = (IsPageable(dst) || IsPageable(src)) && !IsCapturing(stream);
    return error == ACL_SUCCESS && waits ? aclrtSynchronizeStream(stream) : error;
}

aclError aclrtMemset(void* pointer, size_t max, int32_t value, size_t bytes)
{
    const DeviceLock lock;
    const aclError error = CheckSize(__func__, pointer == nullptr, bytes, max);
    return error != ACL_SUCCESS ? error : FillTask(__func__, pointer, value, bytes).Run();
}

aclError aclrtMemsetAsync(void* pointer, size_t max, int32_t value, size_t bytes, aclrtStream stream)
{
    const DeviceLock lock;
    const aclError error = CheckSize(__func__, pointer == nullptr, bytes, max);
    return error != ACL_SUCCESS ? error : Submit(__func__, stream, new FillTask(__func__, pointer, value, bytes));
}
