"""`x[mask]` and dl.flatnonzero, whose lengths depend on the data."""

import ml_dtypes
import numpy as np
import pytest
from lowering_support import HERE, operator, refusal

import dslc
from support import A2, A950
from support.operators import load, shrunk

RNG = np.random.default_rng(0)
SHAPES = [(), (0,), (3, 0), (1,), (33,), (7, 11, 5), (40_003,)]


def op(name, soc):
    return load(f"{HERE}/selection_operators.py:{name}", soc)


def assert_same(found, expected):
    np.testing.assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_two_outputs_have_each_its_own_length(shape):
    positive = op("positive", A2)
    for zeros in (0, 0.5, 0.999, 1):
        values = RNG.choice([-2, 1e-42, 3, np.inf, np.nan], shape)
        x = np.where(RNG.random(shape) < zeros, -0.0, values).astype("f4")
        for chip in (positive, shrunk(positive, 3, 49152)):
            y, places = chip(x)
            assert_same(y, x[x > 0])
            assert_same(places, np.flatnonzero(x))


@pytest.mark.parametrize("dtype", ["u1", ml_dtypes.bfloat16, "c8"])
@pytest.mark.parametrize("shape", [(70, 31, 3), (5, 0, 2), (0, 2, 2)], ids=str)
def test_a_mask_of_the_first_axes_selects_rows_bit_for_bit(shape, dtype):
    select = shrunk(op("masked_select", A950), 3, 49152)
    x = RNG.integers(0, 256, (*shape, np.dtype(dtype).itemsize), "u1")
    x = x.view(dtype).reshape(shape)
    for axes in range(4):
        mask = np.asarray(RNG.random(shape[:axes]) < 0.6)
        y = select(x, mask)
        assert y.shape == x[mask].shape and y.tobytes() == x[mask].tobytes()
    for wrong in (shape[1:], (*shape, 1), (1,)):
        with pytest.raises(dslc.ArgumentError, match="a mask must have the shape"):
            select(x, np.ones(wrong, bool))


@pytest.mark.parametrize("axes, limit", [(0, -9), (1, 0), (1, 0.5), (1, 9)])
def test_work_on_a_selection_and_paths_with_a_known_length(axes, limit):
    x = RNG.normal(size=(300, 7)).astype("f4")
    keys = np.asarray(RNG.normal(size=x.shape[:axes]), "f4")
    rows, left = x[keys > limit], x.copy()
    expected = keys
    if axes:
        worked = np.where(rows > 0, np.tanh(rows), -rows * x[0]) + keys.size
        expected = worked if limit else x.copy()
        left[keys > limit] *= 2
        left[keys < -limit] = 7
    _, y, count = op("mixed", A2)(x, keys, limit=limit)
    np.testing.assert_allclose(y, expected, rtol=1e-6, strict=True)
    assert_same(x, left)
    assert count == rows.size


def test_an_operand_with_an_axis_of_the_true_length_is_refused():
    x = np.ones((4, 5), "f4")
    with pytest.raises(dslc.ArgumentError, match="one number, or one row for all"):
        op("mixed", A2)(x, x.copy(), limit=0.5)


def test_a_named_selection_is_shown_with_its_true_length():
    x, keys = np.arange(6, dtype="f4").reshape(3, 2), np.array([1, 0, 1], "f4")
    assert_same(op("mixed", A2).values(x, keys, limit=0.5)["rows"], x[::2])


@pytest.mark.parametrize(
    "body, message",
    [
        ("y[...] = x[x > 0]", "found an array whose length depends on the data"),
        ("y.assign(dl.sum(x[x > 0]))", "dl.sum(dl.where(mask, x, 0))"),
        ("y.assign(x[x > 0][1:])", "depends on the data cannot be indexed"),
        ("y.assign(dl.zeros(x[x > 0].shape))", "has no `shape`"),
        ("y.assign(x[x > 0] + x[x < 0])", "different masks"),
        ("y.assign(x)\ny[x > 0] = x[x < 0]", "different masks"),
        ("y.assign(x[:, x[0] > 0])", "a mask stands alone"),
        ("y.shape = x.shape\ny.assign(x[x > 0])", "cannot take a length"),
        ("y.assign(x[x > 0])\ny[0] = 1", "only the cores know"),
        ("y.assign(x[x > 0].astype(dl.int8))", "int8 and float32 do not mix"),
    ],
)
def test_what_needs_the_length_on_the_host_is_refused(tmp_path, body, message):
    assert message in str(refusal(tmp_path, operator(body)))
