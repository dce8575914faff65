// How a kernel starts a vector function on the 950, and what it may ask of one afterwards.
#pragma once

#include <type_traits>

#include "dslc_sim/base.h"

namespace dslc_sim::reg {

// A vector function runs while one of these lives. The translator puts one into the body of each `__simd_vf__`.
struct Scope {
    Scope();
    ~Scope();
    Scope(const Scope&) = delete;
};

// The translator puts DSLC_SIM_LOOP before each `for` of vector code, since a hardware loop takes time to set up.
void BeginLoop();
#define DSLC_SIM_LOOP                                                                       \
    if (__builtin_is_constant_evaluated() ? void() : ::dslc_sim::reg::BeginLoop(); false) { \
    } else

// In a launch that is only timed, a function does the same work whenever it has the same arguments. True if that work
// is known, so that it need not run. Call it inside the function's Scope.
bool Recall(const uint64_t* key, size_t words);

// A pointer counts by its place in UB, which is the same on every core.
uint64_t PlaceOf(const volatile void* pointer);
template <typename T>
uint64_t KeyOf(const T& argument)
{
    uint64_t bits = 0;
    if constexpr (std::is_pointer_v<T>) {
        bits = PlaceOf(argument);
    } else {
        __builtin_memcpy(&bits, &argument, sizeof(T));
    }
    return bits;
}

// Whether a function takes only what the vendor allows, by value.
template <typename... Parameters>
constexpr bool TakesWords(void (*)(Parameters...))
{
    return ((!std::is_reference_v<Parameters> && sizeof(Parameters) <= sizeof(uint64_t)) && ...);
}

template <typename... Parameters>
bool Recall(void (*function)(Parameters...), std::common_type_t<Parameters>... arguments)
{
    const uint64_t key[] = {reinterpret_cast<uint64_t>(function), KeyOf(arguments)...};
    return Recall(key, 1 + sizeof...(arguments));
}

// AR: how many bytes StoreUnAlign has taken from Squeeze.
int64_t& SqueezedBytes();

}  // namespace dslc_sim::reg

#if defined(__NPU_ARCH__) && __NPU_ARCH__ == 3510

#define __simd_vf__
#define __simd_callee__
#define __no_simd_vf_fusion__
#define __VEC_SCOPE__                                    \
    if (const ::dslc_sim::reg::Scope dslcScope; false) { \
    } else

template <auto function, typename... Arguments>
void asc_vf_call(Arguments&&... arguments)
{
    const dslc_sim::reg::Scope scope;
    if constexpr (dslc_sim::reg::TakesWords(function)) {
        if (dslc_sim::reg::Recall(function, arguments...)) {
            return;
        }
    }
    function(arguments...);
}

namespace AscendC {

constexpr uint32_t VECTOR_REG_WIDTH = 256;
constexpr uint32_t ONE_BLOCK_SIZE = 32;

using ::asc_vf_call;

template <auto function, typename... Arguments>
void VF_CALL(Arguments&&... arguments)
{
    asc_vf_call<function>(arguments...);
}

enum class SpecialPurposeReg { AR = 74 };

template <SpecialPurposeReg>
int64_t GetSpr()
{
    return dslc_sim::reg::SqueezedBytes();
}

template <SpecialPurposeReg>
void ClearSpr()
{
    dslc_sim::reg::SqueezedBytes() = 0;
}

}  // namespace AscendC

#endif
