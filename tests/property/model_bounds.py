"""Bounds on float32 results: what each element may be, given what its operands may be.

An operation that is rounded correctly maps single values to a single value, so it is
judged on its bits. Only an inexact one widens the bounds. -0.0 is below 0.0 here.
"""

import functools
from typing import NamedTuple

import numpy as np

F32 = np.float32
LARGEST = float(np.finfo(F32).max)


class Bounds(NamedTuple):
    """Both ends are NaN for a NaN. Where `known` is false, anything may come out.

    Integers and bools use this too, with one array for both ends.
    """

    low: np.ndarray
    high: np.ndarray
    known: np.ndarray

    def map(self, function):
        return Bounds(*map(function, np.broadcast_arrays(*self)))


def exactly(array, known=True):
    return Bounds(array, array, np.broadcast_to(known, array.shape))


def rank(x):
    """Numbers the float32 values in order, so that neighbours are 1 apart."""
    bits = x.view(np.int32).astype(np.int64)
    return np.where(bits < 0, bits ^ 0x7FFFFFFF, bits)


def _from_rank(ranks):
    return np.where(ranks < 0, ranks ^ 0x7FFFFFFF, ranks).astype(np.int32).view(F32)


def all_known(*operands):
    return functools.reduce(np.logical_and, (x.known for x in operands))


def is_single(x):
    return x.known & ((rank(x.low) == rank(x.high)) | np.isnan(x.low))


def hull(candidates, known):
    """The least bounds that hold every candidate."""
    stacked = np.stack(np.broadcast_arrays(*candidates))
    nan, ranks = np.isnan(stacked), rank(stacked)
    low, high = (
        np.where(nan.any(0), F32("nan"), _from_rank(end))
        for end in (ranks.min(0), ranks.max(0))
    )
    return Bounds(low, high, known & (nan.any(0) == nan.all(0)))


def _around(true, ulps):
    """The float32 values up to `ulps` either side of a float64, with its sign."""
    nearest = true.astype(F32)
    if not ulps:
        return [nearest]
    inexact = np.isfinite(true) & (true != 0)
    size, infinite = rank(np.abs(nearest)), rank(np.array(np.inf, F32))
    ends = (_from_rank(np.clip(size + step, 0, infinite)) for step in (-ulps, ulps))
    return [np.where(inexact, np.copysign(end, nearest), nearest) for end in ends]


def monotonic(function, x, ulps=0):
    ends = (function(end.astype(np.float64)) for end in x[:2])
    return hull([each for end in ends for each in _around(end, ulps)], x.known)


def pointwise(function, *operands, ulps):
    """Any function, where its operands are single values."""
    true = function(*(x.low.astype(np.float64) for x in operands))
    single = functools.reduce(np.logical_and, map(is_single, operands))
    return hull(_around(true, ulps), single)


def _corners(function, x, y, ulps=0, known=True):
    # Rounding + - * to float64 first does not change the float32 that they round to.
    results = (function(a.astype(np.float64), b) for a in x[:2] for b in y[:2])
    candidates = [each for result in results for each in _around(result, ulps)]
    return hull(candidates, all_known(x, y) & known)


def _changes_sign(x):
    return np.signbit(x.low) != np.signbit(x.high)


def _reaches_infinity(x):
    return np.isinf(x.low) | np.isinf(x.high)


def add(x, y):
    return _corners(np.add, x, y)


def subtract(x, y):
    return _corners(np.subtract, x, y)


def multiply(x, y):
    hides_nan = _changes_sign(x) & _reaches_infinity(y)
    hides_nan = hides_nan | _changes_sign(y) & _reaches_infinity(x)
    return _corners(np.multiply, x, y, known=~hides_nan)


def divide(x, y):
    hides_nan = _changes_sign(x) & ((y.low == 0) | (y.high == 0))
    return _corners(np.divide, x, y, ulps=1, known=~_changes_sign(y) & ~hides_nan)


def _with_either_zero(x, where=True):
    low = np.where(where & (x.low == 0), F32(-0.0), x.low)
    return Bounds(low, np.where(where & (x.high == 0), F32(0), x.high), x.known)


def extreme(function, x, y):
    """np.maximum or np.minimum, which may give either of two zeros."""
    both_zero = (x.low <= 0) & (x.high >= 0) & (y.low <= 0) & (y.high >= 0)
    return _with_either_zero(_corners(function, x, y), both_zero)


def absolute(x):
    least = np.where(_changes_sign(x), F32(0), np.abs(x.low))
    return hull([least, np.abs(x.low), np.abs(x.high)], x.known)


def compare(function, x, y):
    first, *others = (function(a, b) for a in x[:2] for b in y[:2])
    decided = functools.reduce(np.logical_and, (first == each for each in others))
    if function in (np.equal, np.not_equal):
        overlap = (x.low <= y.high) & (y.low <= x.high)
        decided = ~overlap | (x.low == x.high) & (y.low == y.high)
    return exactly(first, all_known(x, y) & decided)


def reduce_extreme(function, x, axes):
    start = F32(-np.inf if function is np.max else np.inf)
    ends = (function(end, axes, keepdims=True, initial=start) for end in x[:2])
    return _with_either_zero(Bounds(*ends, x.known.all(axes, keepdims=True)))


def total(x, axes):
    """A float32 sum in any order."""

    def summed(array):
        return array.sum(axes, np.float64, keepdims=True)

    size = np.maximum(np.abs(x.low), np.abs(x.high))
    size = summed(np.where(np.isfinite(size), size, 0))
    terms = (x.low != 0) | (x.high != 0)
    # Each addition rounds a partial sum; adding a zero, or small 64ths, is exact.
    error = 1.01 * 2.0**-24 * size * np.maximum(summed(terms) - 1, 0)
    coarse = (x.low == x.high) & (x.low * 64 % 1 == 0)
    error = np.where((summed(~coarse) == 0) & (size < 2**18), 0, error)
    ends = [(summed(x.low) - error).astype(F32), (summed(x.high) + error).astype(F32)]
    loose = ~x.known | _reaches_infinity(x) & (x.low != x.high)
    return _with_either_zero(hull(ends, (summed(loose) == 0) & (size < LARGEST / 2)))
