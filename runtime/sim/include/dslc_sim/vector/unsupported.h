// The parts of Ascend C that the simulator lacks. Using one is an error that names it.
#pragma once

#include "dslc_sim/tensor.h"

#define DSLC_SIM_PRAGMA(text) _Pragma(#text)
#define DSLC_SIM_REFUSE(message) DSLC_SIM_PRAGMA(GCC error message)

// Names that nothing else would be called are refused wherever they stand.
// clang-format off
#define __cube__ DSLC_SIM_REFUSE("__cube__: the simulator has no cube unit")
#define REGIST_MATMUL_OBJ(...) DSLC_SIM_REFUSE("REGIST_MATMUL_OBJ: the simulator has no cube unit")
#define MatmulType DSLC_SIM_REFUSE("MatmulType: the simulator has no cube unit") MatmulType
#define __simt_vf__ DSLC_SIM_REFUSE("__simt_vf__: the simulator does not run SIMT code")
#define __simt_callee__ DSLC_SIM_REFUSE("__simt_callee__: the simulator does not run SIMT code")
#define Simt DSLC_SIM_REFUSE("Simt: the simulator does not run SIMT code") Simt
#if __NPU_ARCH__ != 3510
#define asc_vf_call DSLC_SIM_REFUSE("asc_vf_call: the register API exists only on the 950") asc_vf_call
#define VF_CALL DSLC_SIM_REFUSE("VF_CALL: the register API exists only on the 950") VF_CALL
#define __simd_vf__ DSLC_SIM_REFUSE("__simd_vf__: the register API exists only on the 950")
#define __simd_callee__ DSLC_SIM_REFUSE("__simd_callee__: the register API exists only on the 950")
#define __VEC_SCOPE__ DSLC_SIM_REFUSE("__VEC_SCOPE__: the register API exists only on the 950")
#define MicroAPI DSLC_SIM_REFUSE("MicroAPI: the register API exists only on the 950") MicroAPI
#define RegTensor DSLC_SIM_REFUSE("RegTensor: the register API exists only on the 950") RegTensor
#endif
// clang-format on

namespace AscendC {

// A kernel may have its own function of one of these names, so only a call that reaches ours is refused.
#define DSLC_SIM_LACKS(Name, reason)                                     \
    template <typename T = void, auto... options, typename... Arguments> \
    void Name(const Arguments&...)                                       \
    {                                                                    \
        static_assert(dslc_sim::kNever<T>, #Name ": " reason);           \
    }
#define DSLC_SIM_CUBE(Name) DSLC_SIM_LACKS(Name, "the simulator has no cube unit")
#define DSLC_SIM_MISSING(Name)                                                               \
    template <typename T = void, auto... options, typename U, typename... Arguments>         \
    void Name(const LocalTensor<U>&, const Arguments&...)                                    \
    {                                                                                        \
        static_assert(dslc_sim::kNever<T>, #Name ": the simulator does not have this call"); \
    }

// clang-format off
DSLC_SIM_CUBE(Mmad) DSLC_SIM_CUBE(MmadWithSparse) DSLC_SIM_CUBE(LoadData) DSLC_SIM_CUBE(LoadDataWithTranspose)
DSLC_SIM_CUBE(Fixpipe) DSLC_SIM_CUBE(Gemm) DSLC_SIM_CUBE(Conv2D) DSLC_SIM_CUBE(InitConstValue)

DSLC_SIM_MISSING(AddDeqRelu) DSLC_SIM_MISSING(AddReluCast) DSLC_SIM_MISSING(SubReluCast) DSLC_SIM_MISSING(MulCast)
DSLC_SIM_MISSING(MulsCast) DSLC_SIM_MISSING(CastDeq) DSLC_SIM_MISSING(CastDequant) DSLC_SIM_MISSING(ExpSub)
DSLC_SIM_MISSING(Mull) DSLC_SIM_MISSING(BilinearInterpolation) DSLC_SIM_MISSING(Clamp) DSLC_SIM_MISSING(ClampMax)
DSLC_SIM_MISSING(ClampMin) DSLC_SIM_MISSING(Fmod) DSLC_SIM_MISSING(CumSum) DSLC_SIM_MISSING(Lgamma)
DSLC_SIM_MISSING(Digamma) DSLC_SIM_MISSING(Gelu) DSLC_SIM_MISSING(FasterGelu) DSLC_SIM_MISSING(Silu)
DSLC_SIM_MISSING(Swish) DSLC_SIM_MISSING(SwiGLU) DSLC_SIM_MISSING(GeGLU) DSLC_SIM_MISSING(SoftMax)
DSLC_SIM_MISSING(LogSoftMax) DSLC_SIM_MISSING(LayerNorm) DSLC_SIM_MISSING(RmsNorm) DSLC_SIM_MISSING(TopK)
DSLC_SIM_MISSING(AscendQuant) DSLC_SIM_MISSING(AscendDequant) DSLC_SIM_MISSING(AscendAntiQuant)
// clang-format on

#undef DSLC_SIM_LACKS
#undef DSLC_SIM_CUBE
#undef DSLC_SIM_MISSING

}  // namespace AscendC
