"""Cast in every pair and rounding mode, against exact rational arithmetic."""

import math
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from vector_snippets import DTYPES, ON_950, Fault, Snippet, assert_same, label, values

from support import A2, A950, SOCS

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

MODES = ["NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD"]
NAMED = "RINT FLOOR CEIL ROUND TRUNC"
PAIRS = [
    (SOCS, "f32>f16", f"NONE {NAMED} ODD"),
    (SOCS, "f32>bf16 f32>i16 f32>i32 f32>i64 f16>i16 f16>i32 bf16>i32 i64>f32", NAMED),
    (SOCS, "f16>i8 f16>u8 i16>f16 i32>f32", f"NONE {NAMED}"),
    (SOCS, "f16>f32 bf16>f32 i16>f32 i8>f16 u8>f16 i32>i16 i32>i64 i64>i32", "NONE"),
    (ON_950, "f16>bf16 bf16>f16 i64>f64 f64>f32 f64>bf16", NAMED),
    (ON_950, "f64>i32 f64>i64", "TRUNC"),
    (ON_950, "i8>i16 i8>i32 u8>u16 u8>u32 i16>u8 i16>i32 i16>u32 u16>u8", "NONE"),
    (ON_950, "u16>u32 i32>u8 i32>u16 u32>u8 u32>i16 u32>u16", "NONE"),
]
COUNT = 600


def cast(source, target, socs=SOCS):
    return Snippet(f"Cast(d, a, RoundMode(n), {COUNT})", f"{target} {source}", socs)


CASES = [
    (soc, snippet, modes.split())
    for socs, pairs, modes in PAIRS
    for pair in pairs.split()
    for snippet in [cast(*pair.split(">"), socs)]
    for soc in socs
]


def whole(x, mode):
    if mode == "ROUND":
        return math.trunc(x + Fraction(1 if x > 0 else -1, 2))
    if mode == "ODD":
        return math.floor(x) | (x != math.floor(x))
    return {"FLOOR": math.floor, "CEIL": math.ceil, "TRUNC": math.trunc}.get(
        mode, round
    )(x)


def converted(x, dtype, mode):
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        return 0 if x != x else whole(Fraction(min(max(x, info.min), info.max)), mode)
    if x == 0 or not math.isfinite(x):
        return x
    info, exact = ml_dtypes.finfo(dtype), Fraction(x)
    exponent = abs(exact.numerator).bit_length() - exact.denominator.bit_length()
    step = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    result = abs(whole(exact / step, mode)) * step
    if result > Fraction(float(info.max)):
        inwards = mode in ("TRUNC", "ODD", "FLOOR" if x > 0 else "CEIL")
        result = float(info.max) if inwards else math.inf
    return math.copysign(result, x)


@pytest.mark.parametrize(("chip", "snippet", "modes"), CASES, ids=label)
def test_every_mode_of_a_pair(chip, snippet, modes):
    target, a = DTYPES[snippet.types[0]], values(snippet.types[1], COUNT)
    numbers = (a if a.dtype.kind in "iu" else a.astype(float)).tolist()
    for number, mode in enumerate(MODES):
        if mode in modes:
            expected = np.array([converted(x, target, mode) for x in numbers], target)
            assert_same(snippet(chip, a, n=number, out=COUNT), expected)
        elif mode in ("NONE", "RINT", "ODD"):
            with pytest.raises(Fault, match=f"no CAST_{mode} from"):
                snippet(chip, a, n=number, out=COUNT)


TO_WHOLE = cast("f32", "f32")
SCALED = Snippet(
    "SetDeqScale(half(0.5)); Cast(d, a, RoundMode::CAST_NONE, n)", "f16 i32"
)
STRIDED = Snippet("Cast(d, a, RoundMode::CAST_NONE, 40, 3, {1, 1, 8, 4})", "f32 f16")
NIBBLES = Snippet(
    "auto packed = d.ReinterpretCast<int4b_t>();"
    "Cast(packed, a, RoundMode::CAST_RINT, n); BAR;"
    "Cast(d.ReinterpretCast<half>()[16], packed, RoundMode::CAST_NONE, n)",
    "u8 f16",
)
IN_PLACE = Snippet("Cast(d.ReinterpretCast<half>(), d, RoundMode::CAST_RINT, n)", "f32")


@pytest.mark.parametrize(
    ("mode", "function"), [(1, np.rint), (2, np.floor), (3, np.ceil), (5, np.trunc)]
)
def test_float_to_float_rounds_to_whole_numbers(mode, function):
    a = values("f32", COUNT)
    assert_same(TO_WHOLE(A950, a, n=mode, out=COUNT), function(a))
    assert_same(TO_WHOLE(A2, a, n=mode, out=COUNT), function(a) + 0)  # no -0


def test_int32_to_half_is_scaled(soc):
    assert_same(SCALED(soc, [3, -4098, 2**30]), [1.5, -2048, np.inf])


def test_the_wider_type_sets_the_lanes(soc):
    a = np.arange(192).reshape(3, 64)
    assert_same(STRIDED(soc, a, d=-np.ones(192)), np.where(a % 64 < 40, a, -1))


def test_int4_packs_two_to_a_byte(soc):
    result = NIBBLES(soc, [1, -2, 99, -99], d=np.zeros(40))
    assert_same(result[:2], [0xE1, 0x87])
    assert_same(result[32:].view("f2"), [1, -2, 7, -8])


def test_narrowing_in_place(soc):
    d = np.arange(2000.0)
    assert_same(IN_PLACE(soc, d=d, n=2000, out=1000).view("f2"), d)
