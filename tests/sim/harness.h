// Runs one of a file's kernels: `program KERNEL BLOCKS OUTPUT_BYTES NUMBER...`. The input `x` comes from stdin. The
// output `y` starts as 0xEE bytes and goes to y.bin, and a fault's JSON to fault.json. With ALIGN32 set, `x` comes from
// aclrtMallocAlign32.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "acl/acl.h"
#include "dslc_sim/control.h"
#include "kernel_operator.h"

using namespace AscendC;

struct Arguments {
    GM_ADDR x;
    GM_ADDR y;
    int64_t n[24];
};

struct Kernel {
    Kernel(const char* nameIn, void (*bodyIn)(const Arguments&)) : name(nameIn), body(bodyIn), next(first)
    {
        first = this;
    }

    static inline const Kernel* first = nullptr;
    const char* name;
    void (*body)(const Arguments&);
    const Kernel* next;
};

#define KERNEL(name)                              \
    static void name(const Arguments& a);         \
    static const Kernel name##Entry(#name, name); \
    static void name([[maybe_unused]] const Arguments& a)

template <typename T = float>
GlobalTensor<T> Gm(GM_ADDR address)
{
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
    return tensor;
}

template <typename T = float>
LocalTensor<T> Ub(uint32_t address, uint32_t count)
{
    return {TPosition::VECCALC, address, count};
}

template <HardEvent event>
void Fence()
{
    SetFlag<event>(EVENT_ID0);
    WaitFlag<event>(EVENT_ID0);
}

__global__ __vector__ void entry(void (*body)(const Arguments&), Arguments arguments) { body(arguments); }

inline void Save(const char* path, const void* data, size_t bytes)
{
    FILE* file = std::fopen(path, "wb");
    std::fwrite(data, 1, bytes, file);
    std::fclose(file);
}

int main(int argc, char** argv)
{
    const Kernel* kernel = Kernel::first;
    while (std::strcmp(kernel->name, argv[1]) != 0) {
        kernel = kernel->next;
    }
    Arguments arguments = {};
    for (int at = 4; at < argc; ++at) {
        arguments.n[at - 4] = std::atoll(argv[at]);
    }
    static uint8_t host[1 << 22];
    const size_t inputBytes = std::fread(host, 1, sizeof(host), stdin);
    const size_t outputBytes = std::atoll(argv[3]);

    dslcSimSetLimits(0, 0);
    aclrtSetDevice(0);
    const auto allocateInput = std::getenv("ALIGN32") != nullptr ? aclrtMallocAlign32 : aclrtMalloc;
    allocateInput(reinterpret_cast<void**>(&arguments.x), inputBytes, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc(reinterpret_cast<void**>(&arguments.y), outputBytes, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(arguments.x, inputBytes, host, inputBytes, ACL_MEMCPY_HOST_TO_DEVICE);
    aclrtMemset(arguments.y, outputBytes, 0xEE, outputBytes);
    // clang-format off
    entry<<<std::atoi(argv[2]), nullptr, nullptr>>>(kernel->body, arguments);
    // clang-format on
    if (aclrtSynchronizeStream(nullptr) != ACL_SUCCESS) {
        const char* fault = dslcSimTakeFault();
        Save("fault.json", fault, std::strlen(fault));
    }
    aclrtMemcpy(host, outputBytes, arguments.y, outputBytes, ACL_MEMCPY_DEVICE_TO_HOST);
    Save("y.bin", host, outputBytes);
}
