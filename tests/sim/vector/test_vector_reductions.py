"""Reductions: their values, their layout, and the order in which each chip adds."""

import numpy as np
import pytest
from vector_snippets import DTYPES, ON_950, Snippet, assert_same, each_type, label

from support import A2, A950


def noise(snippet, count):
    dtype = DTYPES[snippet.types[1]]
    return (np.random.default_rng(0).normal(size=count) * 10).astype(dtype)


def tree(x):
    """The pairwise sum along the last axis, rounded at every level."""
    while x.shape[-1] > 1:
        x = rows(x, 2).sum(-1, dtype=x.dtype)
    return x[..., 0]


def rows(x, width):
    padded = np.pad(x, [(0, 0)] * (x.ndim - 1) + [(0, -x.shape[-1] % width)])
    return padded.reshape(*x.shape[:-1], -1, width)


SUM = each_type("ReduceSum(d, a, b, n)", "f16 f32")


@pytest.mark.parametrize(("chip", "snippet"), SUM, ids=label)
@pytest.mark.parametrize("count", [1, 50, 200, 9001])
def test_reduce_sum_adds_in_the_documented_order(chip, snippet, count):
    a = noise(snippet, count)
    repeats = rows(a, 256 // a.itemsize)
    if chip == A2:
        expected = np.add.accumulate(tree(repeats))[-1]
    else:
        expected = tree(tree(repeats.T if len(repeats) <= 4 else repeats))
    assert_same(snippet(chip, a, out=1), [expected])


SPANS = [
    (*case, span)
    for code, span in {
        "WholeReduceSum(d, a, 256 / sizeof(T), n, 1, 1, 8)": 256,
        "ReduceRepeat<ReduceType::SUM>(d, a, 256 / sizeof(T), n, 1, 1, 8)": 256,
        "RepeatReduceSum(d, a, n, 256 / sizeof(T), 0, 1, 1, 8)": 256,
        "BlockReduceSum(d, a, n, 256 / sizeof(T), 1, 1, 8)": 32,
        "ReduceDataBlock<ReduceType::SUM>(d, a, 256 / sizeof(T), n, 1, 1, 8)": 32,
        "PairReduceSum(d, a, n, 256 / sizeof(T), 1, 1, 8)": None,
    }.items()
    for case in each_type(code, "f16 f32")
]


@pytest.mark.parametrize(("chip", "snippet", "span"), SPANS, ids=label)
def test_sums_of_spans(chip, snippet, span):
    a = noise(snippet, 2560)
    expected = tree(rows(a, span // a.itemsize if span else 2))
    assert_same(snippet(chip, a, n=a.nbytes // 256, out=expected.size), expected)


EXTREMES = [
    (*case, find)
    for name, find in [("Max", np.argmax), ("Min", np.argmin)]
    for case in each_type(f"Reduce{name}(d, a, b, n, true)", "f16 f32", "i16 i64")
]


@pytest.mark.parametrize(("chip", "snippet", "find"), EXTREMES, ids=label)
def test_extremes_give_the_first_index(chip, snippet, find):
    a = np.tile(noise(snippet, 1001), 3)
    if a.dtype.kind == "f" and find is np.argmin:
        a[[1500, 2500]] = np.nan
    result = snippet(chip, a, out=2)
    assert_same(result[:1], [a[find(a)]])
    assert result.view(f"u{a.itemsize}")[1] == find(a)


ORDERED = Snippet("WholeReduceMax(d, a, 20, 30, 1, 1, 3, ReduceOrder(n))", "f32")
PARTIAL_BLOCKS = Snippet("BlockReduceMax(d, a, 1, 12, 1, 1, 8)", "f32")
WIDENING = Snippet("WholeReduceSum(d, a, 128, 1, 1, 1, 8)", "i32 i16", ON_950)
REGISTER = Snippet("ReduceSum(c, a, b, n); Duplicate(d, GetAccVal<T>(), 1)", "f32")


def test_result_orders_of_short_rows(soc):
    a = noise(ORDERED, 720).reshape(30, 24)
    value, index = a[:, :20].max(1).view("u4"), a[:, :20].argmax(1)
    for order, parts in enumerate([(value, index), (index, value), [value], [index]]):
        result = ORDERED(soc, a, n=order, out=30 * len(parts))
        assert_same(result.view("u4"), np.stack(parts, 1))


def test_blocks_with_no_active_lane(soc):
    result = PARTIAL_BLOCKS(soc, np.arange(64), d=np.ones(8))
    assert_same(result, [7, 11] + [-np.inf if soc == A950 else 1] * 6)


def test_short_integers_sum_into_32_bits():
    assert_same(WIDENING(A950, [-30000] * 128, out=1), [-30000 * 128])


def test_the_sum_stays_in_a_register(soc):
    assert_same(REGISTER(soc, np.arange(100), out=1), [4950])
