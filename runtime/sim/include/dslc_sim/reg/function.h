// How a kernel starts a vector function on the 950, and what it may ask of one afterwards.
#pragma once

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
