"""What the register API reports, and what does not compile."""

import numpy as np
import pytest
from register_snippets import Function
from vector_snippets import Fault, assert_same, label

from dslc.runtime.errors import ToolchainError
from support import A2, A950
from support.programs import build_cpp, run_cpp


def barrier(earlier, later):
    return f"if (n) LocalMemBar<MemType::VEC_{earlier}, MemType::VEC_{later}>();"


KEEP = "StoreAlign(pd, s, m)"
AFTER_STORE = "a load can overtake an earlier store"
AFTER_LOAD = "a store can overtake an earlier load"
FILL = "Duplicate(c, 0.f, 10240)"
INDICES = "RegTensor<uint32_t> at; Duplicate(at, n);"

# Each function faults with one n, and is silent with the other. a and b hold 64 floats.
RULES = [
    ("misaligned", "LoadAlign(s, pa + n)", 4, 8),
    ("misaligned", "StoreAlign(pd + n, x, all)", 4, 8),
    ("out-of-bounds.*32 bytes past", "StoreAlign(pc + 10184, x, m)", 64, 56),
    ("out-of-bounds.*loaded from outside", f"LoadAlign(s, pc + 10184); {KEEP}", 57, 56),
    ("out-of-bounds", INDICES + "Scatter(pc, x, at, all)", 10240, 10239),
    ("out-of-bounds", INDICES + "Gather(s, pc, at, all)", 2**20, 0),
    ("out-of-bounds.*into UB", "static T own[64]; Load(s, n ? pa : own)", 0, 1),
    ("uninitialised.*index", "RegTensor<uint32_t> at; Gather(s, pa, at, m)", 1, 0),
    ("uninitialised.*mask", "if (n) k = all; StoreAlign(pd, x, k)", 0, 1),
    (
        f"race.*{AFTER_STORE}",
        f"StoreAlign(pc, x, all); {barrier('STORE', 'LOAD')} LoadAlign(r, pc)",
        0,
        1,
    ),
    (f"race.*{AFTER_STORE}", f"Store(pc + 40, x, 1); LoadAlign(s, pc); {KEEP}", 41, 40),
    (
        f"race.*{AFTER_STORE}",
        "for (uint16_t i = 0; i < 2; ++i) { LoadAlign(s, pc); Abs(s, s, all);"
        f"StoreAlign(pc, s, all); {barrier('STORE', 'LOAD')} }}",
        *(0, 1),
    ),
    (
        f"race.*{AFTER_STORE}",
        f"StoreAlign(pc, x, all); {barrier('STORE', 'LOAD')}"
        "LocalMemBar<MemType::VEC_LOAD, MemType::VEC_STORE>(); LoadAlign(r, pc)",
        *(0, 1),
    ),
    (
        f"race.*{AFTER_LOAD}",
        f"Duplicate(s, 0); Abs(x, x, all); {barrier('LOAD', 'STORE')}"
        "StoreAlign(pa, s, all)",
        0,
        1,
    ),
    (
        f"race.*{AFTER_LOAD}",
        "Duplicate(s, 0); if (n) Abs(s, x, all); StoreAlign(pa, s, all)",
        0,
        1,
    ),
    (
        "race.*a store can overtake an earlier store",
        f"StoreAlign(pd, x, all); {barrier('STORE', 'STORE')} StoreAlign(pd, y, all)",
        *(0, 1),
    ),
    ("race", "Store(pd, x, 5); Store(pd + n, y, 5)", 4, 5),
    (
        "state.*holds back",
        "StoreUnAlign(pd, x, u, 5); if (n) StoreUnAlignPost(pd, u, 0)",
        0,
        1,
    ),
    (
        "state.*another address",
        "StoreUnAlign(pd, x, u, 5); pd += n; StoreUnAlignPost(pd, u, 0)",
        8,
        0,
    ),
    (
        "state.*does not hold",
        "LoadUnAlignPre(u, pc + n); LoadUnAlign(r, u, pc + 9)",
        1,
        9,
    ),
    ("range", "Store(pd, x, n)", 65, 64),
    (
        "range.*no such RoundMode from float to int32_t",
        "RegTensor<int32_t> whole; if (n) Cast<int32_t, T, layoutZMrgZ>(whole, x, all)",
        *(1, 0),
    ),
]


@pytest.mark.parametrize(
    ("report", "function", "wrong", "right"),
    [(report, Function(code, "f32", before=FILL), *ns) for report, code, *ns in RULES],
    ids=label,
)
def test_a_broken_rule_and_its_mended_twin(report, function, wrong, right):
    data = np.zeros(64)
    function(data, data, d=data, n=right)
    with pytest.raises(Fault, match=f"fault: {report}"):
        function(data, data, d=data, n=wrong)


TAILS = [
    Function("Add(s, x, y, all); StoreAlign(pd, s, all)", "f32"),
    Function(f"Duplicate(s, 0); {KEEP}", "f32"),
    Function("Select(r, x, s, m)", "f32"),
]


@pytest.mark.parametrize("function", TAILS, ids=label)
def test_unwritten_lanes_may_be_computed_on_but_not_reach_gm(function):
    data = np.ones(40)
    function(data, data)
    with pytest.raises(Fault, match="fault: uninitialised"):
        function(data, data, out=41)


BY_POINTER = Function(
    "Abs(r, y, all)",
    "i32",
    before="auto* raw = (T*)b.GetPhyAddr(); for (int i = 0; i < n; ++i) raw[i] = -i",
)


def test_a_result_may_have_the_bits_that_mark_an_unwritten_word():
    marks = np.full(40, 0xFFE5FFE5, np.uint32).view(np.int32)
    assert_same(Function("Move(r, x)", "i32")(marks, marks), marks)


def test_what_scalar_code_writes_through_a_pointer_counts_as_written():
    assert_same(BY_POINTER(n=9), np.arange(9))
    with pytest.raises(Fault, match="fault: uninitialised"):
        BY_POINTER(n=9, out=10)


FLAG = "if (n) { SetFlag<HardEvent::S_V>(0); WaitFlag<HardEvent::S_V>(0); }"
WALK = "for (uint16_t i = 0; i < 9; ++i) LoadAlign(s, pc + 128 * i)"
QUEUED = (
    "TQue<TPosition::VECIN, 1> q; GetTPipePtr()->InitBuffer(q, 1, 256);"
    "auto own = q.AllocTensor<T>(); auto* p = (T*)own.GetPhyAddr();"
    "if (!n) q.FreeTensor(own)"
)
AROUND = [
    ("race", Function(WALK, "f32", before="c.SetValue(1030, 0);" + FLAG), 0, 1),
    ("race", Function(WALK, "f32", after="c.SetValue(n, 0)"), 1087, 960),
    (
        "queue",
        Function(
            "StoreAlign(p, x, all)",
            "f32",
            before=QUEUED,
            after="if (n) q.FreeTensor(own)",
        ),
        *(0, 1),
    ),
    ("state", Function("", "f32", after="if (n) Reg::CreateMask<T>()"), 1, 0),
]


@pytest.mark.parametrize(("kind", "function", "wrong", "right"), AROUND, ids=label)
def test_a_function_and_the_code_around_it(kind, function, wrong, right):
    function(np.zeros(64), n=right, out=0)
    with pytest.raises(Fault, match=f"fault: {kind} in"):
        function(np.zeros(64), n=wrong, out=0)


CALLS = """#include <cstdio>
#include "acl/acl.h"
#include "kernel_operator.h"
using namespace AscendC;

__simd_vf__ inline void Double(__ubuf__ float* x, uint16_t turns);
__simd_vf__ inline void Double(__ubuf__ float* x, uint16_t turns)
{
    for (uint16_t i = 0; i < turns; ++i) {
        Reg::RegTensor<float> old, doubled;
        Reg::MaskReg all = Reg::CreateMask<float>();
        Reg::LoadAlign(old, x);
        Reg::Muls(doubled, old, 2.0f, all);
        StoreAlign<float>(x, doubled, all);
    }
}

__global__ __vector__ void kernel(int turns)
{
    LocalTensor<float> x(TPosition::VECCALC, 0, 64);
    Duplicate(x, 1.0f, 64);
    auto* address = (__ubuf__ float*)x.GetPhyAddr();
    Double(address, 1);
    asc_vf_call<Double>(address, 1);
    VF_CALL<Double>(address, 1);
    Double(address, turns);
    AscendC::printf("%d", static_cast<int>(x.GetValue(63)));
}

int main(int count, char**)
{
    aclrtSetDevice(0);
    kernel<<<1, nullptr, nullptr>>>(count);
    return aclrtSynchronizeDevice();
}
"""


def test_each_call_of_a_vector_function_is_one_function():
    silent = run_cpp(CALLS, A950, flags=("-O0",))
    assert (silent.stdout, silent.stderr) == ("16", "")
    twice = run_cpp(CALLS, A950, "again", flags=("-O0",))
    assert (
        f"fault: race in kernel kernel, core 0: in a vector function, {AFTER_STORE}"
        in twice.stderr
    )
    assert "program.asc:14\n  here:    LoadAlign" in twice.stderr


def test_a2_refuses_the_register_api_by_name():
    with pytest.raises(ToolchainError) as error:
        build_cpp(CALLS + "void old() { __VEC_SCOPE__ { MicroAPI::MaskReg m; } }", A2)
    for name in (
        "__simd_vf__",
        "RegTensor",
        "asc_vf_call",
        "__VEC_SCOPE__",
        "MicroAPI",
    ):
        error.match(f"{name}: the register API exists only on the 950")


REFUSED = {
    "Exp(whole, whole, m)": "Exp: the 950 has no such instruction",
    "Mul<float, MaskMergeMode::MERGING>(x, x, x, m)": "Mul does not merge",
    "LoadAlign(x, (int*)nullptr)": "is not the register's",
    "LoadAlign<float, LoadDist::DIST_DINTLV_B32>(x, p)": "take two registers",
    "Gather(x, p, whole, m)": "the indices are unsigned",
    "ShiftLefts(whole, whole, 1, m)": "the distance is an int16_t",
    "LocalMemBar<MemType::VEC_LOAD, MemType::VEC_LOAD>()": "no barrier between",
}


def test_what_the_950_lacks_does_not_compile():
    source = (
        '#include "kernel_operator.h"\nusing namespace AscendC::Reg;\n'
        "void f(RegTensor<float> x, RegTensor<int> whole, MaskReg m, float* p) {"
        f"{';'.join(REFUSED)}; }}"
    )
    with pytest.raises(ToolchainError) as error:
        build_cpp(source, A950)
    for message in REFUSED.values():
        error.match(message)
