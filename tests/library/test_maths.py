"""The maths library against float64 NumPy and `math`, over the whole range."""

import math

import numpy as np
import pytest
from function_probes import UNARY
from library_values import (
    HALVES,
    assert_within,
    edges,
    everything,
    limit,
    neighbours,
    pairs,
    probe,
    wide,
)

from support.data import random_bits

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

EXACT = {
    **{name: getattr(np, name) for name in UNARY if hasattr(np, name)},
    "erf": np.vectorize(math.erf),
    "erfc": np.vectorize(math.erfc),
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
}
# Where a function changes its method, overflows or underflows.
JOINS = (0.625, 0.7, 0.785, 1, 4, 10.05, 10.1, 2**-24, 2**-7, 87.3365, 88.72284, 103.97)
# A 16-bit result is a float32 one, rounded once.
HALF_LIMIT = 0.501


def evaluate(name, x, soc):
    return probe("unary", soc)(x, which=UNARY.index(name))


def check(name, x, soc, bound):
    assert_within(bound, evaluate(name, x, soc), EXACT[name](wide(x)), x)


@pytest.mark.parametrize(
    "name", ("tanh", "sigmoid", "erf", "erfc", "sin", "cos", "log1p", "expm1")
)
def test_float32_is_within_the_documented_bound(name, soc):
    joins = neighbours(np.array(JOINS, np.float32), 200)
    dense = [np.linspace(-end, end, 40001, dtype=np.float32) for end in (1.2, 11, 105)]
    x = np.concatenate([everything(np.float32), joins, -joins, *dense])
    check(name, x, soc, limit(name))


@pytest.mark.parametrize("dtype", HALVES, ids=str)
@pytest.mark.parametrize(
    "name", ("tanh", "sigmoid", "erf", "erfc", "sin", "cos", "log1p", "expm1")
)
def test_every_16_bit_value_is_rounded_once(name, dtype, soc):
    check(name, everything(dtype), soc, HALF_LIMIT)


def nearest_to_quarter_turns():
    """For each exponent, the float32 values that cancel most in the reduction.

    They come from the continued fraction of 2 ** exponent * 2 / pi, with pi by Machin.
    """
    one = 1 << 400

    def arccot(n):
        return sum(
            (-1) ** k * (one // n ** (2 * k + 1)) // (2 * k + 1) for k in range(90)
        )

    pi = 16 * arccot(5) - 4 * arccot(239)
    for exponent in range(-23, 105):
        a, b = (one << exponent + 24) % (pi << 23), pi << 23
        before, digits = 0, 1
        while digits < 2**24:
            yield math.ldexp(digits, exponent)
            before, digits = digits, b // a * digits + before
            a, b = b % a, a


@pytest.mark.parametrize("name", ["sin", "cos"])
def test_angles_next_to_a_multiple_of_a_quarter_turn(name, soc):
    hardest = np.array(list(nearest_to_quarter_turns()), np.float32)
    assert np.abs(np.cos(wide(hardest))).min() < 2**-29
    windows = neighbours(np.float32(2) ** np.arange(-8, 128, dtype=np.float32), 2)
    multiples = (np.arange(1, 20000) * (np.pi / 2)).astype(np.float32)
    x = np.concatenate([hardest, -hardest, windows, multiples])
    check(name, x, soc, limit(name))
    assert np.abs(evaluate(name, x, soc)).max() == 1


def check_power(x, y, soc, bound):
    # NumPy's power is C's pow, but where a NaN is signalling; `wide` quiets those.
    assert_within(
        bound,
        probe("binary", soc)(x, y, which=0),
        np.power(wide(x) * 1, wide(y) * 1),
        x,
        y,
    )


def test_pow_has_the_special_cases_of_c99(soc):
    more = [2.5, 2**23 + 1, 2**24, 2**24 - 1, 1 + 2**-23, 1 - 2**-24, 2**31, 2**33, 149]
    more = np.array(more, np.float32)
    x, y = pairs(np.concatenate([edges(np.float32), more, -more]))
    check_power(x, y, soc, 1)


def test_pow_holds_up_to_overflow_and_underflow(soc):
    generator = np.random.default_rng(0)
    near_one = neighbours(np.ones(1, np.float32), 2000)
    worst = generator.uniform(0.68, 1.45, 2**16).astype(np.float32)
    x = np.concatenate([everything(np.float32), near_one, worst])
    y = (generator.uniform(-105, 90, x.size) / np.log(np.abs(wide(x)))).astype(x.dtype)
    check_power(x, y, soc, limit("pow"))
    check_power(-np.abs(x), np.rint(y), soc, limit("pow"))
    check_power(x, random_bits(x.size, x.dtype, seed=1), soc, limit("pow"))


def test_powers_of_two_are_exact(soc):
    y = np.arange(-149, 128, dtype=np.float32)
    check_power(np.full_like(y, 2), y, soc, 0)


@pytest.mark.parametrize("dtype", HALVES, ids=str)
def test_pow_of_every_16_bit_value(dtype, soc):
    x = everything(dtype)
    modest = np.random.default_rng(0).integers(-24, 24, x.size) / 4
    check_power(x, modest.astype(dtype), soc, HALF_LIMIT)
    check_power(np.abs(modest).astype(dtype), x, soc, HALF_LIMIT)


def test_arguments_may_be_numbers_of_the_host(soc):
    x = np.linspace(0, 9, 1000, dtype=np.float32)
    scaled, raised, grown = probe("of_scalars", soc)(x, a=2.5)
    assert_within(6, scaled, wide(x) * math.sin(2.5) + math.tanh(1), x)
    assert_within(limit("pow"), raised, wide(x) ** 2.5, x)
    assert_within(limit("pow"), grown, 2 ** wide(x), x)


def test_a_16_bit_argument_and_result_keep_float32_precision_until_stored(soc):
    x = np.linspace(0, 100, 1000).astype(np.float16)  # 1024 * x is past float16's range
    exact = np.sin(wide(x) * 1024) + 64 / (1 + np.exp(wide(x)))
    np.testing.assert_allclose(
        probe("unrounded", soc)(x), exact, rtol=2**-11, atol=2e-5
    )
