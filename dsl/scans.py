"""Running sums, products and extremes along an axis.

The cores scan rows of float32 or int32, and other dtypes are brought to those. A few
cannot be: they take a pass over the array for each doubling of a distance.
"""

from . import dtypes as dt
from . import leaves
from . import primitives as dl
from .decorators import function
from .derived import COMPLEX, FLOATS
from .dtypes import Value
from .symbols import add, multiply

_LONG = (dt.int64, dt.uint64)
_TOP_BIT = -(2**31)


@function
def cumsum(x: Value, axis: Value = None) -> Value:
    """The sum of each element and those before it. With no axis, `x` is flattened."""
    return _scan(x, axis, "sum", add)


@function
def cumprod(x: Value, axis: Value = None) -> Value:
    """The product of each element and those before it."""
    return _scan(x, axis, "prod", multiply)


@function
def cummax(x: Value, axis: Value = None) -> Value:
    """The greatest of each element and those before it. A NaN stays."""
    return _scan(x, axis, "max", dl.maximum)


@function
def cummin(x: Value, axis: Value = None) -> Value:
    """The least of each element and those before it. A NaN stays."""
    return _scan(x, axis, "min", dl.minimum)


@function
def _scan(x: Value, axis: Value, total: Value, combine: Value) -> Value:
    if axis is None:
        x, axis = x.reshape(-1), -1
    rows = dl.moveaxis(x, leaves.one_int(axis), -1)
    dtype = combine(x, x).dtype  # which refuses a dtype that lacks the operation
    if dtype == dt.float64 or (total != "sum" and dtype in COMPLEX + _LONG):
        rows = _by_doubling(rows, combine)
    else:
        rows = _by_leaves(rows, total)
    return dl.moveaxis(rows, -1, axis)


@function
def _by_leaves(x: Value, total: Value) -> Value:
    if x.dtype in FLOATS:
        totals = leaves.scan_rows(x.astype(dt.float32), total)
        return totals.astype(x.dtype, rounded=False)
    if x.dtype in COMPLEX:
        return dl.complex(_by_leaves(dl.real(x), total), _by_leaves(dl.imag(x), total))
    if x.dtype in _LONG:
        return _long_sums(x.view(dt.int64)).view(x.dtype)
    if x.dtype == dt.uint32:
        flip = _TOP_BIT if total in ("max", "min") else 0
        return (leaves.scan_rows(x.view(dt.int32) + flip, total) + flip).view(x.dtype)
    totals = leaves.scan_rows(x.astype(dt.int32), total)
    return totals != 0 if x.dtype == dt.bool else totals.astype(x.dtype, wrap=True)


@function
def _long_sums(x: Value) -> Value:
    """A sum of the low words has carried wherever it is less than the word added."""
    low = x.astype(dt.int32, wrap=True)
    lows = leaves.scan_rows(low, "sum").view(dt.uint32)
    carries = (lows < low.view(dt.uint32)).astype(dt.int32)
    highs = leaves.scan_rows((x >> 32).astype(dt.int32, wrap=True) + carries, "sum")
    return (highs.astype(dt.int64) << 32) + lows.astype(dt.int64)


@function
def _by_doubling(x: Value, combine: Value) -> Value:
    distance, length = 1, x.shape[-1]
    while distance < length:
        later = combine(x[..., :-distance], x[..., distance:])
        x = dl.concatenate((x[..., :distance], later), -1)
        distance *= 2
    return x
