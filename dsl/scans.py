"""Running sums, products and extremes along an axis.

Each pass combines every element with the one a distance before it, and then doubles
the distance. So n elements take log2(n) passes, each of which uses all cores.
"""

from . import primitives as dl
from .decorators import function
from .dtypes import Value
from .symbols import add, multiply


@function
def scan(x: Value, axis: Value, combine: Value) -> Value:
    if axis is None:
        x, axis = x.reshape(-1), 0
    distance, length = 1, x.shape[axis]
    while distance < length:
        earlier = dl.slice_axis(x, axis, None, -distance)
        later = combine(earlier, dl.slice_axis(x, axis, distance, None))
        x = dl.concatenate((dl.slice_axis(x, axis, None, distance), later), axis)
        distance *= 2
    return x


@function
def cumsum(x: Value, axis: Value = None) -> Value:
    """The sum of each element and those before it. With no axis, `x` is flattened."""
    return scan(x, axis, add)


@function
def cumprod(x: Value, axis: Value = None) -> Value:
    """The product of each element and those before it."""
    return scan(x, axis, multiply)


@function
def cummax(x: Value, axis: Value = None) -> Value:
    """The greatest of each element and those before it. A NaN stays."""
    return scan(x, axis, dl.maximum)


@function
def cummin(x: Value, axis: Value = None) -> Value:
    """The least of each element and those before it. A NaN stays."""
    return scan(x, axis, dl.minimum)
