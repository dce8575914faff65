"""The functions of dsl/derived.py against NumPy."""

import numpy as np
import pytest
from library_values import (
    FLOATS,
    assert_within,
    complex_of,
    edges,
    everything,
    limit,
    pairs,
    probe,
    wide,
)

import dslc
from support.data import random_bits
from support.operators import load, write

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def operands(dtype):
    """Every pair of edges, then all values against a shuffle of them."""
    x, (a, b) = everything(dtype), pairs(edges(dtype))
    y = np.random.default_rng(0).permutation(x)
    return np.concatenate([a, x, x]), np.concatenate([b, y, np.roll(x, 1)])


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_classification_and_logic(dtype, soc):
    x, y = operands(dtype)
    a, b = wide(x), wide(y)
    unary = (np.isnan, np.isinf, np.isfinite, np.signbit, np.logical_not)
    binary = (np.logical_and, np.logical_or, np.logical_xor)
    expected = [each(a) for each in unary] + [each(a, b) for each in binary]
    results = probe("classify", soc)(x, y)
    for function, actual, wanted in zip(unary + binary, results, expected, strict=True):
        np.testing.assert_array_equal(actual, wanted, err_msg=function.__name__)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_signs_and_sizes(dtype, soc):
    x, y = operands(dtype)
    a, b = wide(x) * 1, wide(y) * 1  # quiets NaNs, as hypot(inf, NaN) needs
    sign, copysign, clip, square, inverse, rsqrt, hypot = probe("measure", soc)(x, y)
    assert_within(0, sign, np.sign(a), x)
    assert_within(0, copysign, np.copysign(a, wide(y)), x, y)
    assert_within(0, clip, np.clip(a, -2, 0.5), x)
    assert_within(0.5, square, a * a, x)
    assert_within(0.501, inverse, 1 / a, x)
    assert_within(
        limit("rsqrt") if dtype == np.float32 else 0.501, rsqrt, 1 / np.sqrt(a), x
    )
    assert_within(
        limit("hypot") if dtype == np.float32 else 0.501, hypot, np.hypot(a, b), x, y
    )


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "uint16", "int32"])
def test_floor_division_and_remainder_are_exact(dtype, soc):
    info = np.iinfo(dtype)
    powers = [s * 2**k + d for k in range(33) for s in (1, -1) for d in (-2, -1, 0, 1)]
    a, b = pairs(np.array([v for v in powers if info.min <= v <= info.max], dtype))
    x = random_bits(2**17, dtype)
    y = random_bits(2**17, dtype, 1) >> (np.arange(2**17) % info.bits).astype(dtype)
    whole = x - x % y  # quotients that a float division puts on either side
    x, y = np.concatenate([a, x, whole, whole - 1]), np.concatenate([b, y, y, y])
    quotient, rest = probe("divide", soc)(x, y)
    np.testing.assert_array_equal(quotient, x // y)
    np.testing.assert_array_equal(rest, x % y)


@pytest.mark.parametrize("columns", [0, 1, 7, 70000])
def test_any_and_all(columns, soc):
    x = np.zeros((5, columns), np.float32)
    x[1], x[2, -1:], x[3, :-1], x[4] = np.nan, 1e-45, -1, -0.0
    some, every = probe("quantify", soc)(x)
    np.testing.assert_array_equal(some, x.any(axis=1))
    np.testing.assert_array_equal(every, x.all(axis=1))


def test_the_magnitude_of_a_complex_value_neither_overflows_nor_underflows(soc):
    x, y = operands(np.float32)
    actual = probe("magnitude", soc)(complex_of(x, y))
    assert_within(limit("hypot"), actual, np.hypot(wide(x) * 1, wide(y) * 1), x, y)


def test_complex_division_holds_where_the_divisor_squared_would_not(soc):
    generator = np.random.default_rng(0)
    scales = 10.0 ** generator.uniform(-30, 30, 20000)
    x, y = (
        complex_of(*(generator.normal(size=(2, scales.size)) * scales).astype("f4"))
        for _ in range(2)
    )
    exact = x.astype(np.complex128) / y
    assert (np.abs(load("div", soc)(x, y) - exact) / np.abs(exact)).max() < 2**-21


def test_complex_division_has_the_special_values_of_numpy(soc):
    parts = np.array([0, -0.0, 1, -2, np.inf, -np.inf, np.nan], np.float32)
    x, y = pairs(complex_of(*pairs(parts)))
    actual, expected = load("div", soc)(x, y), x / y
    np.testing.assert_allclose(actual.view("f4"), expected.view("f4"), rtol=2**-22)


@pytest.mark.parametrize(
    ("dtype", "result", "expression"),
    [
        ("float64", "float32", "dl.sin(x[tile])"),
        ("float64", "bool", "dl.isinf(x[tile])"),
    ],
)
def test_a_function_refuses_what_it_would_narrow(dtype, result, expression, tmp_path):
    source = f"""
        import dslc.dsl as dl

        @dl.operator("Narrow")
        def narrow(x: dl.In[dl.{dtype}], y: dl.Out[dl.{result}]) -> None:
            for tile in dl.tiles(y):
                y[tile] = {expression}
        """
    with pytest.raises(dslc.CompileError, match=f"does not apply to {dtype}"):
        dslc.load(write(tmp_path / "narrow.py", source), soc="Ascend950", backend="sim")
