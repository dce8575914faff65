"""Exact division of uint32, int64 and uint64, from float32 estimates."""

from . import primitives as dl
from .decorators import function
from .dtypes import Value, float32, int32, int64, uint32, uint64

LONGS = (uint32, int64, uint64)


@function
def long_divmod(x: Value, y: Value) -> Value:
    """`(x // y, x % y)`, and zeros where `y` is 0. One of them may be a number."""
    dtype = (x + y).dtype
    a, b = dtype(x), dtype(y)
    if dtype == int64:
        quotient, rest = _signed_divmod(a, b)
    else:
        quotient, rest = _unsigned_divmod(a, b)
    return dl.where(b == 0, 0, quotient), dl.where(b == 0, 0, rest)


@function
def _signed_divmod(a: Value, b: Value) -> Value:
    """Each float division gives 21 bits more of the quotient, and the rest is exact.

    The last leaves the quotient less than 1 away.
    """
    divisor = b.astype(float32)
    quotient = dl.rint(a.astype(float32) / divisor).astype(a.dtype)
    rest = a - quotient * b
    for _ in range(2 if a.dtype == int64 else 1):
        step = dl.rint(rest.astype(float32) / divisor).astype(a.dtype)
        quotient, rest = quotient + step, rest - step * b
    over = (rest != 0) & ((rest < 0) ^ (b < 0))
    return quotient - over.astype(a.dtype), dl.where(over, rest + b, rest)


@function
def _unsigned_divmod(a: Value, b: Value) -> Value:
    """Half of `a` fits the signed type. A larger `b` goes into `a` at most once."""
    divisor = b.view(int32 if b.dtype == uint32 else int64)
    half, left = _signed_divmod((a >> 1).view(divisor.dtype), divisor)
    is_large = divisor < 0
    quotient = dl.where(is_large, 0, (half << 1).view(a.dtype))
    rest = dl.where(is_large, a, (left << 1).view(a.dtype) | a & 1)
    once_more = rest >= b
    return quotient | once_more.astype(a.dtype), dl.where(once_more, rest - b, rest)
