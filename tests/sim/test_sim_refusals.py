"""What a chip lacks does not compile."""

import pytest

from dslc.calling.backends import target_of
from dslc.lowering.chips import find_chip
from dslc.runtime.errors import ToolchainError
from dslc.runtime.simulator import simulator_toolchain
from support import A2, A950
from support.programs import build_cpp

ONLY_950 = {
    "DataCopyPad<float, PaddingMode::Compact>(gm, ub, DataCopyExtParams());": "Compact",
    "DataCopy(ub, gm, NdDmaParams<float, 1>());": "NdDmaParams",
    "NdDmaDci();": "NdDmaDci",
    "SetLoopModePara({}, DataCopyMVType::OUT_TO_UB);": "SetLoopModePara",
    "Mutex::Lock<PIPE_V>(0);": "Mutex exists",
    "AllocMutexID();": "AllocMutexID",
    "AtomicAdd(gm.GetPhyAddr(0), 1.0f);": "scalar atomics",
    "gm.ReinterpretCast<half>();": "ReinterpretCast",
}
NEITHER = {
    "PipeBarrier<PIPE_S>();": "PIPE_S> is illegal",
    "PipeBarrier<PIPE_M>();": "cube pipes",
    "TQue<TPosition::A1, 1> cube;": "no cube position",
    "LocalMemAllocator<Hardware::L1> l1;": "no cube memory",
    "SetAtomicAdd<int64_t>();": "atomic stores take",
    "SyncAll<false>();": "waits for cube cores",
    "TPipe pipe; TBuf<> buffer; pipe.InitBuffer(buffer, 2, 32);": "takes a queue",
}

SIGNED_MASK = {
    "Select(ub, LocalTensor<int8_t>(), ub, ub, SELMODE(2), 64);": "Select: ",
    "Compares(LocalTensor<int8_t>(), ub, 0.0f, CMPMODE::EQ, 64);": "Compares: ",
}
IN_DEBUG_BUILDS = SIGNED_MASK | {"TQue<TPosition::VECCALC, 1> calc;": "TQue<VECCALC>"}


def program(statements):
    return f"""
        #include "kernel_operator.h"
        using namespace AscendC;
        void Kernel(GlobalTensor<float> gm, LocalTensor<float> ub) {{
            {"".join(f"{{ {statement} }}" for statement in statements)}
        }}
        int main() {{}}
    """


@pytest.mark.parametrize(
    ("chip", "refused"), [(A2, ONLY_950 | NEITHER), (A950, NEITHER | SIGNED_MASK)]
)
def test_each_refusal_names_its_cause(chip, refused):
    with pytest.raises(ToolchainError) as caught:
        build_cpp(program(refused), chip)
    failures = [line for line in str(caught.value).splitlines() if "error" in line]
    for cause in refused.values():
        assert any(cause in line for line in failures), cause


def test_generated_code_is_refused_what_the_vendors_debug_builds_refuse():
    files = {"kernel.asc": program(IN_DEBUG_BUILDS)}
    with pytest.raises(ToolchainError) as caught:
        simulator_toolchain().build_library("kernel", files, target_of(find_chip(A2)))
    for cause in IN_DEBUG_BUILDS.values():
        caught.match(f"error.*{cause}")


def test_the_950_has_what_a2_lacks():
    assert build_cpp(program(ONLY_950), A950).exists()
