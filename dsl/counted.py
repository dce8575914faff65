"""Shifts and powers of integers by a count that differs from element to element.

The chips shift by one count for all lanes, so these go through the count's bits. The
compiler inlines them for `<<`, `>>` and `**`, with operands of one type.
"""

from . import primitives as dl
from .decorators import function
from .dtypes import Value

_STEPS = (1, 2, 4, 8, 16, 32)


@function
def shifted_left(x: Value, count: Value) -> Value:
    """`x << count`, and 0 for a count that is negative or not less than the width."""
    width = dl.iinfo(x.dtype).bits
    for step in _STEPS:
        if step < width:
            x = dl.where(count & step == 0, x, x << step)
    return dl.where(count & width - 1 == count, x, 0)


@function
def shifted_right(x: Value, count: Value) -> Value:
    """`x >> count`. A count out of range shifts every bit out, as in NumPy."""
    width = dl.iinfo(x.dtype).bits
    emptied = x >> width - 1 if dl.iinfo(x.dtype).min < 0 else 0
    for step in _STEPS:
        if step < width:
            x = dl.where(count & step == 0, x, x >> step)
    return dl.where(count & width - 1 == count, x, emptied)


@function
def integer_power(x: Value, count: Value) -> Value:
    """`x ** count`, which wraps. A negative power is truncated, as in PyTorch."""
    steps = dl.iinfo(x.dtype).bits // 2 - 1
    result, square = dl.where(count & 1 == 0, 1, x), x * x
    for bit in range(1, steps):
        result = result * dl.where(count >> bit & 1 == 0, 1, square)
        square = square * square
    # By now `square` is 0 for an even x. For an odd one it is 1 + u, where u * u wraps
    # to 0, so its power n is 1 + n * u.
    left = count >> steps
    result *= dl.where((square == 0) & (left != 0), 0, 1 + left * (square - 1))
    if dl.iinfo(x.dtype).min < 0:
        return dl.where((count < 0) & (x != 1) & (x != -1), 0, result)
    return result
