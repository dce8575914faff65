"""What the vector instructions report, and what the chips' headers would refuse."""

import numpy as np
import pytest
from vector_snippets import ON_950, ON_A2, Fault, Snippet, assert_same, label

from dslc.runtime.errors import ToolchainError
from support import A2, A950, SOCS
from support.programs import build_cpp

SELECT = "Select(d, t[3], a, b, SELMODE::VSEL_TENSOR_TENSOR_MODE, 64)"
OFFSETS = "b.ReinterpretCast<uint32_t>()"
FILL_OFFSETS = f"Duplicate({OFFSETS}, uint32_t(n), 64); BAR; "
GROW = "TBuf<TPosition::VECCALC> more; GetTPipePtr()->InitBuffer(more, n); "

WALK = "for (int i = 0; i < {}; ++i) {{ d.SetValue(i, 0); {} }}"
FENCE = "if (i == n) { SetFlag<HardEvent::S_V>(0); WaitFlag<HardEvent::S_V>(0); }"

# Each line faults with one n, and is silent with the other.
RULES = [
    ("misaligned", "Adds(d, a[n], 1.f, 8)", 4, 8, SOCS),
    ("out-of-bounds", "Abs(d, a, n)", 10241, 10240, SOCS),
    ("out-of-bounds", "Abs(d, a, 8, n, {1, 1, 1, 128})", 11, 10, SOCS),
    ("range", "Abs(d, a, n)", -1, 1, SOCS),
    ("range", "Abs(d, a, n)", 0, 1, ON_950),
    ("range", "Abs(d, a, n, 1, {})", 65, 64, SOCS),
    ("range", "Abs(d, a, 64, 1, {uint16_t(n), 1, 8, 8})", 0, 1, SOCS),
    ("range", "WholeReduceSum(d, a, 8, n, 1, 1, 1)", 256, 255, SOCS),
    ("range", "Compare(t[0], a, b, CMPMODE::EQ, n)", 72, 64, SOCS),
    (
        "range",
        "auto i = a.ReinterpretCast<int32_t>(); Compare(t[0], i, i, CMPMODE(n), 64)",
        *(0, 2, ON_A2),
    ),
    ("range", f"ShiftLeft({OFFSETS}, {OFFSETS}, uint32_t(n), 8)", 33, 32, ON_A2),
    ("range", "uint64_t k; GatherMask(d, a, 1, true, n, {1, 1, 8, 0}, k)", 0, 2, SOCS),
    ("range", "DeInterleave(d, b, a, n)", 7, 8, ON_950),
    ("race", "Abs(d[n], d, 64)", 8, 64, SOCS),
    ("race", "Abs(d[n], d, 128)", 64, 0, SOCS),
    ("race", "Add(d, d, a, 64, n, {1, 1, 1, 0, 0, 8})", 2, 1, SOCS),
    (
        "race",
        "Cast(d, d.ReinterpretCast<half>()[n], RoundMode::CAST_NONE, 256)",
        *(0, 256, SOCS),
    ),
    ("race", "Brcb(d, d[n], 1, {1, 8})", 0, 64, SOCS),
    ("race", "Sin(d, d[n], 64)", 0, 64, SOCS),
    ("race", "Abs(c, d[200], 8);" + WALK.format("n", ""), 201, 200, SOCS),
    ("race", WALK.format("n", "") + "Abs(c, d[200], 8)", 201, 200, SOCS),
    ("race", WALK.format(99, FENCE) + "Abs(c, d, 32)", 30, 31, SOCS),
    ("race", FILL_OFFSETS + f"Gather(d, d, {OFFSETS}, 0, 64)", 0, 256, SOCS),
    (
        "race",
        "Abs(d, a, 8); if (n) PipeBarrier<PIPE_ALL>(); CreateVecIndex(d, 0.f, 8)",
        0,
        1,
        ON_A2,
    ),
    ("misaligned", FILL_OFFSETS + f"Gather(d, a, {OFFSETS}, 0, 64)", 2, 4, SOCS),
    ("out-of-bounds", FILL_OFFSETS + f"Gather(d, a, {OFFSETS}, 0, 8)", -4, 0, SOCS),
    ("uninitialised", f"Gather(d, a, {OFFSETS}, 0, n)", 65, 64, SOCS),
    ("out-of-bounds", "ReduceMax(d, a, b[10232], n)", 320, 256, ON_A2),
    ("ub-overflow", GROW + SELECT, 24608, 24576, ON_A2),
    ("state", "SetMaskCount(); if (n) SetMaskNorm()", 0, 1, SOCS),
]


@pytest.mark.parametrize(
    ("chip", "kind", "snippet", "wrong", "right"),
    [
        (soc, kind, snippet, wrong, right)
        for kind, code, wrong, right, socs in RULES
        for snippet in [Snippet(code, "f32", socs)]
        for soc in socs
    ],
    ids=label,
)
def test_a_broken_rule_and_its_mended_twin(chip, kind, snippet, wrong, right):
    data = np.zeros(64)
    snippet(chip, data, data, n=right, out=0)
    with pytest.raises(Fault, match=f"fault: {kind} in"):
        snippet(chip, data, data, n=wrong, out=0)


LONG_GATHER = Snippet(
    "LocalTensor<T> all(TPosition::VECCALC, 0, 49152);"
    "Duplicate(all, 0u, 49152); BAR; Gather(all, all[49000], all[20000], 0, n)",
    "u32",
)


def test_a2_keeps_the_repeats_of_gather_in_eight_bits():
    LONG_GATHER(A2, n=16383, out=1)
    LONG_GATHER(A950, n=16384, out=1)
    with pytest.raises(Fault, match="fault: range in"):
        LONG_GATHER(A2, n=16384, out=1)


# `a` holds 8 written floats, then unwritten ones. Each line's first `sound` results
# depend on written bits alone, and the next one does not.
COMPARE = "CompareScalar(t[3], a, 0.f, CMPMODE::GT, 64); BAR; "
WORDS = "auto x = a.ReinterpretCast<uint16_t>(), y = d.ReinterpretCast<uint16_t>(); "
FLOWS = [
    ("Exp(d, a, 64)", 8),
    ("Add(d, b, a, 64)", 8),
    ("Add(d, b, a, 16, 2, {1, 1, 0, 2, 2, 1})", 16),
    ("Duplicate(d, 0.f, 4); BAR; Axpy(d, b, 1.f, 64)", 4),
    ("Cast(d.ReinterpretCast<half>(), a, RoundMode::CAST_RINT, 64)", 4),
    (COMPARE + SELECT.replace("a, b", "b, b"), 8),
    ("Duplicate(c, 1.f, 3); BAR;" + COMPARE.replace("t[3], a", "t[3], c") + SELECT, 3),
    (
        "Duplicate(t[3].ReinterpretCast<int16_t>(), int16_t(0x400), 4); BAR;" + SELECT,
        10,
    ),
    (WORDS + "Duplicate(y, uint16_t(0), 20); BAR; And(y, y, x, 128)", 10),
    ("Sub(d, a, a, 64)", 8),
    (
        "auto i = a.ReinterpretCast<int32_t>(), j = d.ReinterpretCast<int32_t>();"
        "Sub(j, i, i, 20); BAR; Sub(j[24], i, i[8], 8)",
        20,
    ),
    ("uint64_t k; GatherMask(d, a, 1, false, 0, {1, 1, 8, 0}, k)", 4),
    (
        "auto i = c.ReinterpretCast<int32_t>(); ArithProgression(i, 8, 4, 16); BAR;"
        "Gather(d, a, i.ReinterpretCast<uint32_t>(), 0, 16)",
        6,
    ),
    ("Brcb(d, a, 2, {1, 8})", 64),
    ("BlockReduceSum(d, a, 1, 64, 1, 1, 8)", 1),
    ("ReduceSum(d, a, b, 8); ReduceSum(d[1], a, b, 9)", 1),
]


@pytest.mark.parametrize(
    ("snippet", "sound"), [(Snippet(code, "f32"), sound) for code, sound in FLOWS]
)
def test_unwritten_lanes_spoil_only_what_depends_on_them(soc, snippet, sound):
    snippet(soc, np.ones(8), np.ones(64), out=sound)
    with pytest.raises(Fault, match="fault: uninitialised in"):
        snippet(soc, np.ones(8), np.ones(64), out=sound + 1)


NOTHING = Snippet("Adds(d, a, 1.f, n)", "f32", ON_A2)


def test_a_count_of_zero_does_nothing_on_a2():
    assert_same(NOTHING(A2, [1], d=[5], n=0), [5])


LACKING = "{}: .* has no such instruction"
REFUSED = {
    A2: {
        "Add(bf16, bf16, bf16, 8)": LACKING.format("Add"),
        "Div(i32, i32, i32, 8)": LACKING.format("Div"),
        "Abs(i32, i32, 8)": LACKING.format("Abs"),
        "And(i32, i32, i32, 8, 1, {})": LACKING.format("And"),
        "Duplicate(u8, uint8_t(0), 8)": LACKING.format("Duplicate"),
        "Cast(bf16, f16, RoundMode::CAST_RINT, 8)": LACKING.format("Cast"),
        "Select(i32, u8, i32, i32, SELMODE(2), 8)": LACKING.format("Select"),
        "Gather(i64, i64, u32, 0, 8)": LACKING.format("Gather"),
        "Scatter(f32, f32, u32, 0, 8)": LACKING.format("Scatter"),
        "DeInterleave(f32, f32, f32, 8)": LACKING.format("DeInterleave"),
        "ReduceSum(i32, i32, i32, 8)": LACKING.format("ReduceSum"),
        "Copy(f32, f32, 8)": "Copy: this form exists only on the 950",
        "Muls(f16, f16, 2.0f, 8)": "no matching function for call to .Muls",
        "Mmad(f32, f16, f16, 0)": "Mmad: the simulator has no cube unit",
        "SoftMax<float, true>(f32, f32)": "SoftMax: the simulator does not have",
    },
    A950: {
        "Mul(u8, u8, u8, 8)": LACKING.format("Mul"),
        "Add(i64, i64, i64, 8, 1, {})": LACKING.format("Add"),
        "Copy(u8, u8, 8, 1, {})": LACKING.format("Copy"),
        "Exp(bf16, bf16, 8)": LACKING.format("Exp"),
        "Cast(u8, f32, RoundMode::CAST_RINT, 8)": LACKING.format("Cast"),
        "uint64_t k; GatherMask(i64, i64, 1, true, 8, {}, k)": "GatherMask: the 950",
        "static constexpr DivConfig exact{DivAlgo::PRECISION_0ULP_FTZ_FALSE};"
        "Div<half, exact>(f16, f16, f16, 8)": "the 0 ulp algorithms take float",
    },
}


def test_what_a_chip_lacks_does_not_compile(soc):
    source = (
        '#include "kernel_operator.h"\nusing namespace AscendC;\n'
        "LocalTensor<half> f16; LocalTensor<bfloat16_t> bf16; LocalTensor<float> f32;\n"
        "LocalTensor<uint8_t> u8; LocalTensor<int32_t> i32; LocalTensor<uint32_t> u32;"
        "LocalTensor<int64_t> i64;\nint main() {\n" + ";\n".join(REFUSED[soc]) + ";\n}"
    )
    with pytest.raises(ToolchainError) as error:
        build_cpp(source, soc)
    for message in REFUSED[soc].values():
        error.match(message)


def test_other_units_are_refused_by_name():
    source = """#include "kernel_operator.h"
        __global__ __cube__ void product() {}
        __simt_vf__ void threads() {}
    """
    with pytest.raises(ToolchainError) as error:
        build_cpp(source, A950)
    error.match("__cube__: the simulator has no cube unit")
    error.match("__simt_vf__: the simulator does not run SIMT")
