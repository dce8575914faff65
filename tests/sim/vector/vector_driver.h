// Runs one snippet of vector code on four tensors that come from a file, and writes the first one back to it.
// Arguments: file, snippet, n, bytes to store, and the bytes to load into each tensor. The rest stays unwritten.
#pragma once

#include <cstdio>
#include <cstdlib>

#include "acl/acl.h"
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t kTensors = 4;
constexpr uint32_t kTensorBytes = 40960;

using Bytes = LocalTensor<uint8_t>;
using Snippet = void (*)(const Bytes* tensors, int32_t n);

struct Job {
    Snippet snippet;
    int32_t n;
    uint32_t stored;
    uint32_t loaded[kTensors];
};

inline void RunJob(uint8_t* memory, Job job)
{
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffers[kTensors];
    Bytes tensors[kTensors];
    GlobalTensor<uint8_t> global;
    global.SetGlobalBuffer(memory);
    for (uint32_t i = 0; i < kTensors; ++i) {
        pipe.InitBuffer(buffers[i], kTensorBytes);
        tensors[i] = buffers[i].Get<uint8_t>();
        DataCopyPad(tensors[i], global[i * kTensorBytes], DataCopyExtParams{1, job.loaded[i], 0, 0, 0},
                    DataCopyPadExtParams<uint8_t>{});
    }
    PipeBarrier<PIPE_ALL>();
    job.snippet(tensors, job.n);
    PipeBarrier<PIPE_ALL>();
    DataCopyPad(global, tensors[0], DataCopyExtParams{1, job.stored, 0, 0, 0});
}

inline int Drive(const Snippet* snippets, char** argv)
{
    const auto number = [&](int i) { return static_cast<uint32_t>(std::atoi(argv[i])); };
    const Job job{snippets[number(2)], std::atoi(argv[3]), number(4), {number(5), number(6), number(7), number(8)}};
    static uint8_t host[kTensors * kTensorBytes];
    std::FILE* file = std::fopen(argv[1], "r+b");
    void* memory = nullptr;
    if (file == nullptr || std::fread(host, sizeof(host), 1, file) != 1) {
        return 2;
    }
    aclrtSetDevice(0);
    aclrtMalloc(&memory, sizeof(host), ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(memory, sizeof(host), host, sizeof(host), ACL_MEMCPY_HOST_TO_DEVICE);
    dslc_sim::Launch("snippet", RunJob, 1)(static_cast<uint8_t*>(memory), job);
    aclrtSynchronizeDevice();
    aclrtMemcpy(host, sizeof(host), memory, sizeof(host), ACL_MEMCPY_DEVICE_TO_HOST);
    aclrtFree(memory);
    std::rewind(file);
    std::fwrite(host, sizeof(host), 1, file);
    return std::fclose(file);
}
