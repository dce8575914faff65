"""The values that fills stand for."""

import numpy as np
import pytest

import dslc
from dslc.testing.fills import make_array, parse_fill
from support.data import assert_same_bits

F32 = np.finfo(np.float32)
EXTREMES = [1, 0, -1, F32.max, F32.smallest_normal, F32.min, F32.smallest_subnormal]
OURS = ["UNIFORM", "NORMAL", "WIDE", "SPECIAL", "LIMITS", "BITS", "CARRIES"]


def made(text, count, dtype="float32", seed=0, position=0):
    return make_array(parse_fill(text), dtype, (count,), seed, position)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("INDEX", [1, 2, 3]),
        ("INDEX_NORM_10", [10, 11, 12]),
        ("INDEX_NORM_N1", [-1, -2, -3]),
        ("INDEX_ALTER", [1, -2, 3, -4]),
        ("VALUE_NORM_N999", [-999, -999]),
        ("value_norm_1e6", [1e6]),
        ("VALUE_NORM_N0", [-0.0]),
        ("VALUE_NORM_NINF", [-np.inf]),
        ("VALUE_NORM_NAN", [np.nan]),
        ("ALTER", [1, -2, 3, -4]),
        ("ZEROS", [0, 0]),
        ("RANDOM_EXTREME", [*EXTREMES, 1]),
    ],
)
def test_the_fills_of_ops_blas(text, values):
    assert_same_bits(made(text, len(values)), np.array(values, np.float32))


def test_random_is_mt19937():
    """The C++ standard gives the 10000th draw from the default seed, 5489."""
    draw = made("RANDOM_0_1", 10_000, seed=5489)[-1]
    assert draw == np.float32(4123659995 / 2**32)
    assert_same_bits(made("RANDOM", 9), made("RANDOM_NORM_1_1", 9, seed=42))
    values = made("RANDOM_2_7", 10_000)
    assert -2 <= values.min() < -1.99 and 6.99 < values.max() <= 7


def test_the_parts_of_a_complex_number_take_successive_values():
    assert made("INDEX", 2, "complex64").tolist() == [1 + 2j, 3 + 4j]


@pytest.mark.parametrize("method", OURS)
@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "int8", "uint64"])
def test_our_fills_keep_to_their_bounds_and_can_be_cut(method, dtype):
    text = f"{method}_0.1_99.9"
    values = made(text, 2000, dtype)
    wide = values.astype(np.float64)
    assert 0.1 <= wide.min() < wide.max() <= 99.9
    assert_same_bits(made(text, 37, dtype), values[:37])
    assert not np.array_equal(made(text, 2000, dtype, position=1), values)


@pytest.mark.parametrize("dtype", ["int64", "uint64"])
def test_carries_lie_on_both_sides_of_the_boundary_between_words(dtype):
    info, values = np.iinfo(dtype), set(made("CARRIES", 3000, dtype).tolist())
    assert values >= {info.min, info.max, 2**31 - 1, 2**31, 2**32 - 1, 2**32, 2**32 + 1}


def test_a_value_keeps_all_64_bits():
    assert made(f"VALUE_{2**63 + 1}", 1, "uint64").tolist() == [2**63 + 1]
    assert made(f"VALUE_N{2**53 + 1}", 1, "int64").tolist() == [-(2**53) - 1]


def test_one_puts_its_value_once_in_each_row():
    values = make_array(parse_fill("ONE_NAN"), "float32", (5, 9), 0, 0)
    assert np.isnan(values).sum(axis=1).tolist() == [1] * 5


@pytest.mark.parametrize("text", ["SPECIAL_NINF_1EN07_NAN", "VALUE_NORM_N0", "ONE_INF"])
def test_a_fill_is_written_as_it_is_read(text):
    assert str(parse_fill(text)) == text


def test_bounds_with_no_value_between_them():
    with pytest.raises(dslc.ArgumentError, match="no int8 lies from 200 to 300"):
        made("UNIFORM_200_300", 1, "int8")
