// The plain records that the API headers and the library share.
#pragma once

#include <cstddef>
#include <cstdint>

namespace dslc_sim {

constexpr uint32_t kBlockBytes = 32;

constexpr uint64_t WholeBlocks(uint64_t bytes) { return (bytes + kBlockBytes - 1) / kBlockBytes * kBlockBytes; }

// Where an API call stands in the kernel's source. Every call ends in `Site site = Site::Here()`.
struct Site {
    const char* file;
    int line;

    static constexpr Site Here(const char* file = __builtin_FILE(), int line = __builtin_LINE())
    {
        return {file, line};
    }
};

enum class Pipe : uint8_t { S, V, MTE2, MTE3 };
constexpr int kPipeCount = 4;

// The chip that a translation unit was compiled for.
struct Chip {
    const char* soc;
    int arch;  // 2201 or 3510
    uint32_t cores;
    uint32_t ubBytes;  // All of UB that a kernel may allocate.
    uint32_t mhz;
    uint32_t l2MiB;
    uint32_t hbmPercent;  // Of the usual rate for its architecture.
    bool autoSync;        // Whether the vendor's compiler would order scalar accesses and vector-after-vector.
};

bool SelectChip(const Chip& chip);

// A LocalTensor without its element type.
struct UbView {
    static constexpr int32_t kUnset = 0;   // The tensor was never given memory.
    static constexpr int32_t kFixed = -1;  // The kernel chose the address itself.

    int64_t address = 0;  // Offset in UB of the first element.
    int64_t begin = 0;    // [begin, end) is the buffer that the tensor may reach.
    int64_t end = 0;
    int32_t buffer = kUnset;  // From 1 up: a buffer that a TPipe or an allocator handed out.

    constexpr UbView Advanced(int64_t bytes) const { return {address + bytes, begin, end, buffer}; }
};

// A GlobalTensor without its element type.
struct GmView {
    uint64_t address = 0;
    uint64_t origin = 0;  // The pointer that was given to SetGlobalBuffer: it decides which allocation may be reached.
    bool readsBypassL2 = false;
    bool writesBypassL2 = false;

    constexpr GmView Advanced(uint64_t bytes) const { return {address + bytes, origin, readsBypassL2, writesBypassL2}; }
};

// The library is built for no chip in particular, and asks CurrentChip() instead.
#if defined(__NPU_ARCH__) && __NPU_ARCH__ == 3510
constexpr bool k950 = true;
#else
constexpr bool k950 = false;
#endif

// Generated code is also refused what only the vendor's debug builds refuse.
#ifdef DSLC_SIM_GENERATED
constexpr bool kGenerated = true;
#else
constexpr bool kGenerated = false;
#endif

// k950 for a static_assert, which then waits until its template is used.
template <typename...>
constexpr bool kOn950 = k950;

// For a static_assert that fires only when its template is used.
template <typename...>
constexpr bool kNever = false;

template <typename T, typename U>
constexpr bool kSame = false;
template <typename T>
constexpr bool kSame<T, T> = true;

template <typename T, typename... Choices>
constexpr bool kOneOf = (kSame<T, Choices> || ...);

}  // namespace dslc_sim
