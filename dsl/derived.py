"""Exact elementwise functions that are written in the language itself."""

from . import dtypes as dt
from . import primitives as dl
from .decorators import function
from .dtypes import Value

_FLOATS = (dt.float16, dt.bfloat16, dt.float32)


@function
def isnan(x: Value) -> Value:
    """True where `x` is NaN."""
    return x != x


@function
def isinf(x: Value) -> Value:
    """True where `x` is an infinity."""
    return dl.abs(x.astype(dt.float32)) == dt.inf


@function
def isfinite(x: Value) -> Value:
    """True where `x` is neither an infinity nor NaN."""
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
    """-1, 0 or 1; NaN for NaN."""
    if x.dtype in _FLOATS:
        return dl.where(x > 0, 1, dl.where(x < 0, -1, dl.abs(x)))
    if dl.iinfo(x.dtype).min == 0:
        return dl.minimum(x, 1)
    return dl.maximum(dl.minimum(x, 1), -1)


@function
def clip(x: Value, low: Value, high: Value) -> Value:
    """`x`, held between `low` and `high`."""
    return dl.minimum(dl.maximum(x, low), high)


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
def divmod(x: Value, y: Value) -> Value:
    """`(x // y, x % y)` for integers of up to 32 bits; zeros where `y` is 0."""
    a, b = x.astype(dt.int32), y.astype(dt.int32)
    divisor = b.astype(dt.float32)
    # Two float divisions leave the quotient less than 1 away, and the rest exact.
    estimate = dl.rint(a.astype(dt.float32) / divisor).astype(dt.int32)
    step = dl.rint((a - estimate * b).astype(dt.float32) / divisor).astype(dt.int32)
    rest = a - (estimate + step) * b
    over = rest.astype(dt.float32) * divisor < 0
    quotient = dl.where(b == 0, 0, estimate + step - over.astype(dt.int32))
    remainder = dl.where(b == 0, 0, dl.where(over, rest + b, rest))
    if x.dtype in (dt.int8, dt.int16):  # the least value over -1 wraps
        spare = 32 - dl.iinfo(x.dtype).bits
        quotient = quotient << spare >> spare
    return quotient.astype(x.dtype), remainder.astype(x.dtype)


@function
def hypot(x: Value, y: Value) -> Value:
    """`sqrt(x * x + y * y)`, without overflow or underflow on the way."""
    large = dl.maximum(dl.abs(x), dl.abs(y))
    ratio = dl.minimum(dl.abs(x), dl.abs(y)) / large
    length = dl.where(large == 0, 0, large * dl.sqrt(1 + ratio * ratio))
    return dl.where(isinf(x) | isinf(y), dt.inf, length)


@function
def complex_divide(x: Value, y: Value) -> Value:
    """`x / y` for complex values, by Smith's method, as NumPy computes it."""
    a, b, c, d = dl.real(x), dl.imag(x), dl.real(y), dl.imag(y)
    flat = dl.abs(c) >= dl.abs(d)
    large, small = dl.where(flat, c, d), dl.where(flat, d, c)
    first, second = dl.where(flat, a, b), dl.where(flat, b, a)
    ratio = small / large
    by_zero = (c == 0) & (d == 0)
    scale = dl.where(by_zero, 0, large + small * ratio)
    cross = second - first * ratio
    real = dl.where(by_zero, a, first + second * ratio)
    imag = dl.where(by_zero, b, dl.where(flat, cross, -cross))
    return dl.complex(real / scale, imag / scale)


@function
def two_to(n: Value) -> Value:
    """`2.0 ** n`, for an int32 from -126 to 127."""
    return ((n + 127) << 23).view(dt.float32)
