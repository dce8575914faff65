"""Exact elementwise functions that are written in the language itself."""

from . import dtypes as dt
from . import primitives as dl
from .decorators import function
from .dtypes import Value

FLOATS = (dt.float16, dt.bfloat16, dt.float32)
COMPLEX = (dt.complex32, dt.complex64)


@function
def isnan(x: Value) -> Value:
    """True where `x` is NaN."""
    return x != x


@function
def isinf(x: Value) -> Value:
    """True where `x` is an infinity, or has one as a part."""
    if x.dtype in COMPLEX:
        return isinf(dl.real(x)) | isinf(dl.imag(x))
    return dl.abs(x.astype(dt.float32)) == dt.inf


@function
def isfinite(x: Value) -> Value:
    """True where `x` is neither an infinity nor NaN, in any part."""
    if x.dtype in COMPLEX:
        return isfinite(dl.real(x)) & isfinite(dl.imag(x))
    return dl.abs(x.astype(dt.float32)) < dt.inf


@function
def signbit(x: Value) -> Value:
    """True where the sign bit is set, as it is in -0.0."""
    return x.astype(dt.float32).view(dt.int32) >> 31 == -1


@function
def copysign(x: Value, y: Value) -> Value:
    """The magnitude of `x` with the sign of `y`."""
    size = dl.abs(x.astype(dt.float32)).view(dt.int32)
    sign = y.astype(dt.float32).view(dt.int32) >> 31 << 31
    return (size | sign).view(dt.float32).astype(x.dtype, rounded=False)


@function
def sign(x: Value) -> Value:
    """-1, 0 or 1; NaN for NaN. Of a complex value, `x / abs(x)`, and 0 for 0."""
    if x.dtype in COMPLEX:
        return _direction(dl.real(x), dl.imag(x))
    if x.dtype in FLOATS:
        return dl.where(x > 0, 1, dl.where(x < 0, -1, dl.abs(x)))
    if dl.iinfo(x.dtype).min == 0:
        return dl.minimum(x, 1)
    return dl.maximum(dl.minimum(x, 1), -1)


@function
def _direction(a: Value, b: Value) -> Value:
    large = dl.maximum(dl.abs(a), dl.abs(b))
    across, up = a / large, b / large
    length = dl.sqrt(across * across + up * up)
    # As in NumPy, one infinite part decides, and two leave the direction open.
    real = dl.where(isinf(b), dl.where(isinf(a), dt.nan, 0), sign(a))
    imag = dl.where(isinf(a), dl.where(isinf(b), dt.nan, 0), sign(b))
    is_plain = ~(isinf(a) | isinf(b) | (large == 0))
    return dl.where(
        is_plain, dl.complex(across / length, up / length), dl.complex(real, imag)
    )


@function
def clip(
    x: Value,
    low: Value = None,
    high: Value = None,
    *,
    min: Value = None,
    max: Value = None,
) -> Value:
    """`x`, held between `low` and `high`, or `min` and `max`. None is no bound."""
    for bound in (low, min):
        if bound is not None:
            x = dl.maximum(x, bound)
    for bound in (high, max):
        if bound is not None:
            x = dl.minimum(x, bound)
    return x


@function
def nextafter(x: Value, y: Value) -> Value:
    """The value of their type that follows `x` on the way to `y`."""
    dtype = dl.maximum(x, y).dtype
    if dtype not in FLOATS:
        dtype = dt.float32
    start, goal = x.astype(dtype), y.astype(dtype)
    integer = dt.int32 if dtype == dt.float32 else dt.int16
    # The bits of a float count its magnitude, and a zero leaves by its goal's side.
    bits = dl.where(start == 0, copysign(start, goal), start).view(integer)
    is_inward = (start != 0) & ((start < goal) ^ (start > 0))
    moved = (bits + dl.where(is_inward, -1, 1)).view(dtype)
    return dl.where(
        (start < goal) | (start > goal), moved, dl.where(isnan(start), start, goal)
    )


@function
def square(x: Value) -> Value:
    """`x * x`."""
    return x * x


@function
def reciprocal(x: Value) -> Value:
    """`1 / x`, by division: the chips' own reciprocal is approximate."""
    return 1 / x


@function
def rsqrt(x: Value) -> Value:
    """`1 / sqrt(x)`, by division: the chips' own instruction is approximate."""
    return 1 / dl.sqrt(x)


@function
def logical_not(x: Value) -> Value:
    """True where `x` is zero."""
    return ~x.astype(dt.bool)


@function
def logical_and(x: Value, y: Value) -> Value:
    """True where neither is zero."""
    return x.astype(dt.bool) & y.astype(dt.bool)


@function
def logical_or(x: Value, y: Value) -> Value:
    """True where either is not zero."""
    return x.astype(dt.bool) | y.astype(dt.bool)


@function
def logical_xor(x: Value, y: Value) -> Value:
    """True where exactly one is not zero."""
    return x.astype(dt.bool) ^ y.astype(dt.bool)


@function
def any(x: Value, axis: Value = None, *, keepdims: Value = False) -> Value:
    """Whether some element is not zero. It takes its axes as `dl.sum` does."""
    return dl.sum(x.astype(dt.bool).astype(dt.float32), axis, keepdims=keepdims) > 0


@function
def all(x: Value, axis: Value = None, *, keepdims: Value = False) -> Value:
    """Whether no element is zero. It takes its axes as `dl.sum` does."""
    return ~any(logical_not(x), axis, keepdims=keepdims)


@function
def hypot(x: Value, y: Value) -> Value:
    """`sqrt(x * x + y * y)`, without overflow or underflow on the way."""
    large = dl.maximum(dl.abs(x), dl.abs(y))
    ratio = dl.minimum(dl.abs(x), dl.abs(y)) / large
    length = dl.where(large == 0, 0, large * dl.sqrt(1 + ratio * ratio))
    return dl.where(isinf(x) | isinf(y), dt.inf, length)


@function
def two_to(n: Value) -> Value:
    """`2.0 ** n`, for an int32 from -126 to 127."""
    return ((n + 127) << 23).view(dt.float32)
