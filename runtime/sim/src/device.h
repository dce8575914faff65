// The simulated device as a whole: its lock and its memory.
#pragma once

#include <cstdint>

#include "backing.h"

namespace dslc_sim {

// One thread at a time uses the device. The lock is recursive, and its last release closes device memory.
class DeviceLock {
public:
    DeviceLock();
    ~DeviceLock();
    DeviceLock(const DeviceLock&) = delete;
    DeviceLock& operator=(const DeviceLock&) = delete;
};

// The caller's memory, which serves as an allocation's backing, so that nothing need be copied there and back.
struct Loan {
    uint8_t* host = nullptr;
    bool writable = false;  // If not, the first write opens the allocation.
};

// Device pointers are real addresses, but their pages are inaccessible except while the device uses them. Until an
// allocation is first opened its bytes lie in a backing, where copies reach them with no system call.
struct Allocation {
    uint64_t address;
    uint64_t bytes;
    uint64_t mapped;  // With some slack, so that an overrun that only warns can be carried out as the chip would.
    uint64_t number;  // In the order of aclrtMalloc calls, from 1.
    bool open;
    Allocation* nextOpen;
    bool spareBlock = true;  // On A2, aclrtMalloc adds 32 bytes after rounding up, and aclrtMallocAlign32 does not.
    Backing backing = {};
    Loan loan = {};      // In place of a backing.
    uint64_t stale = 0;  // So many bytes at the start of the backing are still those of an earlier allocation.

    bool Holds(uint64_t begin, uint64_t size) const
    {
        return begin >= address && size <= bytes && begin - address <= bytes - size;
    }
};

// 0 if there is no room.
uint64_t AllocateDevice(uint64_t bytes, const Loan& loan = {});
bool FreeDevice(uint64_t address);
// The allocation whose pages hold the address, or null.
Allocation* FindAllocation(uint64_t address);
// Whether the address is in the range that device pointers come from, allocated or not.
bool IsDeviceAddress(uint64_t address);
// Makes an allocation accessible until the device lock is released. Safe in a signal handler.
void Open(Allocation& allocation);
// Where the byte at an address lies, until its allocation is opened or the lock is released. Any other address is
// returned as it is.
const uint8_t* LocateToRead(uint64_t address);
// The same. The caller promises to replace `replaced` bytes from there, which then need not be cleared.
uint8_t* LocateToWrite(uint64_t address, uint64_t replaced = 0);

// Sees to it that a stray access is reported. Other libraries replace signal handlers, so it is called often.
void InstallSignalHandlers();

}  // namespace dslc_sim
