// printf, DumpTensor and assertions in kernels.
#pragma once

#include "dslc_sim/tensor.h"

namespace dslc_sim {

// An argument of printf. As on the chip, its own type decides its width, not the format's length modifier.
struct Printed {
    enum class Type : uint8_t { SIGNED, UNSIGNED, REAL, POINTER };

    Type type;
    uint8_t bytes;
    uint64_t bits;
};

template <typename T>
Printed ToPrinted(const T& value)
{
    if constexpr (std::is_pointer_v<std::decay_t<T>> || std::is_null_pointer_v<T>) {
        return {Printed::Type::POINTER, 8, reinterpret_cast<uint64_t>(static_cast<const volatile void*>(value))};
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
        return {std::is_unsigned_v<T> ? Printed::Type::UNSIGNED : Printed::Type::SIGNED, sizeof(T),
                static_cast<uint64_t>(value)};
    } else {
        return {Printed::Type::REAL, 8, BitCast<uint64_t>(static_cast<double>(value))};
    }
}

template <typename T, typename View>
Printed ToPrinted(const Element<T, View>& element)
{
    return ToPrinted(static_cast<T>(element));
}

int Print(const char* format, const Printed* arguments, size_t count);

template <typename T>
Printed DecodeElement(const void* element)
{
    T value;
    __builtin_memcpy(&value, element, sizeof(T));
    return ToPrinted(value);
}

// Prints `count` elements. It is a debugger's view: nothing is checked but that the memory exists.
using Decode = Printed (*)(const void* element);
void Dump(const UbView& view, uint32_t label, uint32_t count, uint32_t width, Decode decode, Site site);
void Dump(const GmView& view, uint32_t label, uint32_t count, uint32_t width, Decode decode, Site site);
void DumpElements(const char* space, const uint8_t* data, uint32_t label, uint32_t count, uint32_t width,
                  Decode decode);

[[noreturn]] void Abort(const char* name, const char* reason, Site site);

}  // namespace dslc_sim

namespace AscendC {

template <typename... Arguments>
int printf(const char* format, const Arguments&... arguments)
{
    const dslc_sim::Printed printed[] = {dslc_sim::ToPrinted(arguments)..., {}};
    return dslc_sim::Print(format, printed, sizeof...(arguments));
}

template <typename... Arguments>
void PRINTF(const char* format, const Arguments&... arguments)
{
    AscendC::printf(format, arguments...);
}

template <template <typename> class Tensor, typename T>
void DumpTensor(const Tensor<T>& tensor, uint32_t label, uint32_t count, const ShapeInfo& = {},
                Site site = Site::Here())
{
    dslc_sim::Dump(tensor.View(), label, count, sizeof(T), dslc_sim::DecodeElement<T>, site);
}

[[noreturn]] inline void Trap(Site site = Site::Here()) { dslc_sim::Abort("Trap", "the kernel stopped itself", site); }

}  // namespace AscendC

namespace dslc_sim {

template <typename... Message>
void Assert(Site site, const char* text, bool condition, const Message&... message)
{
    if (!condition) {
        if constexpr (sizeof...(message) > 0) {
            AscendC::printf(message...);
        }
        Abort("assert", text, site);
    }
}

}  // namespace dslc_sim

#define ascendc_assert(...) ::dslc_sim::Assert({__FILE__, __LINE__}, "this does not hold: " #__VA_ARGS__, __VA_ARGS__)
#ifndef assert
#define assert(...) ascendc_assert(__VA_ARGS__)
#endif

// These vanish from a release build for the chip, and so they do here.
#define ASSERT(...)
#define ASCENDC_ASSERT(...)
#define ENABLE_PRINTF()
#define KERNEL_LOG(...)
