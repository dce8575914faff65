"""Comparing, selecting, gathering, laying out and sorting, against NumPy."""

import operator

import numpy as np
import pytest
from vector_snippets import (
    ON_950,
    ON_A2,
    Snippet,
    assert_same,
    each_type,
    label,
    values,
)

from support import A2, A950

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

random = np.random.default_rng


def pack(bits):
    return np.packbits(bits, bitorder="little")


COMPARE = each_type(
    "Compare(d, a, b, CMPMODE(n), 4608)", "f16 f32", "i8 u16 i32 u64 bf16 f64", "u8 {}"
)
COMPARE_SCALAR = Snippet("CompareScalar(d, a, 3, CMPMODE::EQ, n)", "u8 i32")
MASKED_COMPARE = Snippet("Compares(d, a, 9.f, CMPMODE::LT, 5, 2, {})", "u8 f32")
RAGGED_COMPARE = Snippet("Compare(d, a, a, CMPMODE::EQ, n)", "u8 f32", ON_A2)


@pytest.mark.parametrize(("chip", "snippet"), COMPARE, ids=label)
def test_compare(chip, snippet):
    a, b = (values(snippet.types[1], 4608, seed) for seed in (1, 2))
    b[::5] = a[::5]
    for mode, name in enumerate(["lt", "gt", "eq", "le", "ge", "ne"]):
        holds = getattr(operator, name)(a, b)
        if chip == A2 and name == "ne":
            holds &= (a == a) & (b == b)
        assert_same(snippet(chip, a, b, n=mode, out=576), pack(holds))


def test_compare_with_a_scalar(soc):
    a = np.arange(128) % 5
    assert_same(COMPARE_SCALAR(soc, a, out=16), pack(a == 3))


def test_only_the_950_masks_a_comparison(soc):
    active = np.arange(128) % 64 < (5 if soc == A950 else 64)
    assert_same(MASKED_COMPARE(soc, np.zeros(128), out=16), pack(active))


def test_a2_skips_the_remainder_of_a_comparison():
    result = RAGGED_COMPARE(A2, np.ones(100), d=np.full(16, 7), warn=True)
    assert_same(result, [255] * 8 + [7] * 8)


def select(sources, mode, extent="n"):
    return f"Select(d, c, {sources}, SELMODE::VSEL_{mode}, {extent})"


SELECT = each_type(
    select("a, b", "TENSOR_TENSOR_MODE"), "f16 f32", "u8 i64", "{0} {0} {0} u8"
)
FLOATS = "f32 f32 f32 u8"
SELECT_SCALAR = Snippet(select("a, 7.f", "TENSOR_SCALAR_MODE"), FLOATS)
SELECT_REUSING = Snippet(select("a, b", "CMPMASK_SPR"), FLOATS)
SELECT_MASKED = Snippet(select("a, b", "TENSOR_TENSOR_MODE", "20, 3, {}"), FLOATS)
SELECT_BY_REGISTER = Snippet(
    "Compare(a, b, CMPMODE::GT, 64, {}); BAR;"
    "Select<T, SELMODE::VSEL_CMPMASK_SPR>(d, a, b, 1, {})",
    "f32",
)


@pytest.mark.parametrize(("chip", "snippet"), SELECT, ids=label)
def test_select(chip, snippet):
    a, b = (values(snippet.types[1], 4499, seed) for seed in (1, 2))
    bits = random(0).random(a.size) < 0.5
    assert_same(snippet(chip, a, b, pack(bits)), np.where(bits, a, b))


def test_select_modes(soc):
    a, b = random(0).normal(size=(2, 192)).astype("f4")
    bits = random(1).random(192) < 0.5
    assert_same(SELECT_SCALAR(soc, a, b, pack(bits)), np.where(bits, a, 7))
    reused = np.tile(bits[:64], 3)
    assert_same(SELECT_REUSING(soc, a, b, pack(bits)), np.where(reused, a, b))
    masked = np.where(np.arange(192) % 64 < 20, np.where(bits, a, b), 0)
    assert_same(SELECT_MASKED(soc, a, b, pack(bits), d=np.zeros(192)), masked)
    assert_same(SELECT_BY_REGISTER(soc, a, b, out=64), np.maximum(a, b)[:64])


GATHER = each_type("Gather(d, a, b, 8, n)", "f16 u32", "u8 i64", "{0} {0} u32")
GATHER_ROWS = Snippet("Gather(d, a, b, 0, 5, 3, 1)", "u32")
GATHER_BLOCKS = Snippet("Gatherb(d, a, b, 2, {1, 8})", "u32")
SCATTER = Snippet("Scatter(d, a, b, 0, n)", "f16 f16 u32", ON_950)


@pytest.mark.parametrize(("chip", "snippet"), GATHER, ids=label)
def test_gather(chip, snippet):
    a = values(snippet.types[1])
    index = random(0).integers(0, 900, 777)
    result = snippet(chip, a, index * a.itemsize, n=777)
    assert_same(result, a[index + 8 // a.itemsize])


def test_gather_in_repeats_and_blocks(soc):
    a, index = np.arange(200) + 1, random(0).integers(0, 25, (3, 64))
    expected = np.pad(a[index[:, :5]], [(0, 0), (0, 3)])
    assert_same(GATHER_ROWS(soc, a, index * 4, d=np.zeros(24)), expected)
    result = GATHER_BLOCKS(soc, a, index * 32, out=128)
    assert_same(result, a.reshape(-1, 8)[index[0, :16]])


def test_scatter():
    a, index = np.arange(300), random(0).permutation(300)
    assert_same(SCATTER(A950, a, index * 2)[index], a)


KEPT = "uint64_t kept = 0; {}; PipeBarrier<PIPE_ALL>(); d.SetValue(kept, 77)"
BUILT_IN = each_type(
    KEPT.format("GatherMask(d, a, uint8_t(n), true, 1001, {1, 1, 8, 0}, kept)"),
    "f16 u32",
    "u8",
)
BY_PATTERN = Snippet(
    KEPT.format("GatherMask(d, a, b, false, 0, {2, 3, 16, 1}, kept)"), "u32"
)


@pytest.mark.parametrize(("chip", "snippet"), BUILT_IN, ids=label)
def test_gather_mask_patterns(chip, snippet):
    a = values(snippet.types[1], 1001)
    steps = [(0, 2), (1, 2), (0, 4), (1, 4), (2, 4), (3, 4), (0, 1)]
    for pattern, (start, step) in enumerate(steps, 1):
        expected = np.append(a[start::step], a.dtype.type(77))
        assert_same(snippet(chip, a, n=pattern, out=expected.size), expected)


def test_gather_mask_with_a_pattern_tensor_and_strides(soc):
    a, bits = np.arange(384).reshape(3, 8, 2, 8), random(0).random((3, 256)) < 0.4
    expected = np.append(a[:, :, 0].reshape(3, 64)[bits[:, :64]], 77)
    result = BY_PATTERN(soc, a, pack(bits).view("u4"), out=expected.size)
    assert_same(result, expected)


INDEX = each_type("CreateVecIndex(d, T(-5), n)", "i16 i32 f16 f32", "i8 i64")
ARANGE = Snippet("ArithProgression(d, 2.f, 0.5f, n)", "f32")
BRCB = each_type("Brcb(d, a, 20, {1, 8})", "f16 u32", "u8 i64")
BROADCAST = Snippet(
    "uint32_t to[] = {5, 16}, column[] = {5, 1}, row[] = {1, 16};"
    "n ? Broadcast<T, 2, 1>(d, a, to, column) : BroadCast<T, 2, 0>(d, a, to, row)",
    "f16",
)


@pytest.mark.parametrize(("chip", "snippet"), INDEX, ids=label)
def test_create_vec_index(chip, snippet):
    for count in (3, 1500):
        assert_same(snippet(chip, n=count), np.arange(count) - 5)


def test_progression(soc):
    assert_same(ARANGE(soc, n=333), 2 + np.arange(333) / 2)


@pytest.mark.parametrize(("chip", "snippet"), BRCB, ids=label)
def test_brcb(chip, snippet):
    a = values(snippet.types[1], 160)
    expected = np.repeat(a, 32 // a.itemsize)
    assert_same(snippet(chip, a, out=expected.size), expected)


def test_broadcast(soc):
    a = np.arange(16)
    assert_same(BROADCAST(soc, a, n=1, out=80), np.repeat(a[:5], 16))
    assert_same(BROADCAST(soc, a, n=0, out=80), np.tile(a, 5))


INTERLEAVE = Snippet("Interleave(d, d[n], a, b, n)", "i16", ON_950)
DEINTERLEAVE = Snippet("DeInterleave(d, d[n], a, b, n)", "i16", ON_950)
SPLIT = Snippet("DeInterleave(d, d[n / 2], a, n)", "i64", ON_950)


def test_interleaving():
    a, b = np.arange(320).reshape(2, 160)
    assert_same(INTERLEAVE(A950, a, b, out=320), np.stack([a, b], 1))
    assert_same(DEINTERLEAVE(A950, a, b, out=320), np.append(a, b).reshape(-1, 2).T)
    assert_same(SPLIT(A950, a), a.reshape(-1, 2).T)


SQUARE = Snippet("Transpose(d, a)", "i16")
IMAGES = Snippet("Transpose(d, a, t[3], {2, 3, 4, 4, TransposeType(n)})", "i16")
BLOCKS = Snippet(
    "LocalTensor<T> to[16], from[16];"
    "for (int i = 0; i < 16; ++i) { to[i] = d[8 * i]; from[i] = a[16 * i]; }"
    "TransDataTo5HD(to, from, {false, false, 2, 16, 1})",
    "f32",
)


def test_transposes(soc):
    a = np.arange(256)
    assert_same(SQUARE(soc, a), a.reshape(16, 16).T)
    assert_same(BLOCKS(soc, a), a.reshape(16, 16).T)
    for kind, shape in [(11, (2, 3, 16)), (12, (2, 16, 3))]:
        expected = a[:96].reshape(shape).transpose(0, 2, 1)
        assert_same(IMAGES(soc, a, n=kind, out=96), expected)


MERGE = Snippet(
    "Sort32(c, a, b, 4); BAR; uint16_t lengths[] = {32, 32, 32, 32};"
    "MrgSort(d, {c, c[64], c[128], c[192]}, {lengths, false, 15, 1})",
    "f32 f32 u32 f32",
)
FULL_SORT = Snippet(
    "LocalTensor<T> scores; Concat(scores, a, c, 8); Sort<T, true>(c, scores, b, d, 4);"
    "BAR; Extract(a, d.ReinterpretCast<uint32_t>(), c, 4)",
    "f16 f16 u32 f16",
)


def test_sorting_is_descending_and_stable(soc):
    scores = random(0).integers(-20, 20, 128)
    order = np.argsort(-scores, kind="stable")
    records = MERGE(soc, scores, np.arange(128), out=256)
    assert_same(records[::2], scores[order])
    assert_same(records.view("u4")[1::2], order)
    assert_same(FULL_SORT(soc, scores, np.arange(128), out=256).view("u4"), order)
