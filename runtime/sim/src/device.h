// The simulated device as a whole: its lock and its memory.
#pragma once

#include <cstdint>

namespace dslc_sim {

// One thread at a time uses the device. The lock is recursive, and its last release closes device memory.
class DeviceLock {
public:
    DeviceLock();
    ~DeviceLock();
    DeviceLock(const DeviceLock&) = delete;
    DeviceLock& operator=(const DeviceLock&) = delete;
};

// Device pointers are real addresses, but their pages are inaccessible except while the device uses them.
struct Allocation {
    uint64_t address;
    uint64_t bytes;
    uint64_t mapped;  // With some slack, so that an overrun that only warns can be carried out as the chip would.
    uint64_t number;  // In the order of aclrtMalloc calls, from 1.
    bool open;
    Allocation* nextOpen;
    bool spareBlock = true;  // On A2, aclrtMalloc adds 32 bytes after rounding up, and aclrtMallocAlign32 does not.

    bool Holds(uint64_t begin, uint64_t size) const
    {
        return begin >= address && size <= bytes && begin - address <= bytes - size;
    }
};

// 0 if there is no room.
uint64_t AllocateDevice(uint64_t bytes);
bool FreeDevice(uint64_t address);
// The allocation whose pages hold the address, or null.
Allocation* FindAllocation(uint64_t address);
// Whether the address is in the range that device pointers come from, allocated or not.
bool IsDeviceAddress(uint64_t address);
// Makes an allocation accessible until the device lock is released. Safe in a signal handler.
void Open(Allocation& allocation);

// Sees to it that a stray access is reported. Other libraries replace signal handlers, so it is called often.
void InstallSignalHandlers();

}  // namespace dslc_sim
