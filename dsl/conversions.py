"""Exact casts that the chips lack: those that wrap, and of float64, uint32 and uint64.

The compiler inlines `convert` and `wrapped` for `.astype`. A float64 is worked on as
two int32 words, the low one first.
"""

from . import dtypes as dt
from . import primitives as dl
from .decorators import function
from .derived import clip, two_to
from .dtypes import Value, float32, float64, int32, int64, uint32, uint64

TYPE_NAMES = frozenset(("float64", "uint32", "uint64"))

_FLOATS = (dt.float16, dt.bfloat16, float32)
_SIGNED = (dt.int8, dt.int16, int32, int64)
_TOP = -(2**31)
_LEAST = -(2**63)
_INFINITY = 0x7FF00000  # float64's high word
_REBIAS = 1023 - 127


@function
def convert(x: Value, dtype: Value) -> Value:
    """`x.astype(dtype)`, where the two types differ and one is in `TYPE_NAMES`."""
    if x.dtype == float64:
        return _from_float64(x, dtype)
    if x.dtype == uint64:
        return _from_uint64(x, dtype)
    if x.dtype == uint32:
        return _from_uint32(x, dtype)
    if dtype == float64 and x.dtype in (int32, int64):
        low, high = _words(x.astype(int64))
        return _integer_to_float64(*_negated(high < 0, low, high), high >> 31 << 31)
    if dtype == float64:
        return _widened(x.astype(float32))
    if dtype == uint32 and x.dtype == int32:
        return dl.maximum(x, 0).view(uint32)
    if dtype == uint32:
        low, high = _words(x.astype(int64))
        return dl.where(high == 0, low, ~high >> 31).view(uint32)
    if x.dtype in _FLOATS:
        wide = dl.maximum(x.astype(float32), 0)
        return _either(wide >= 2.0**64, (-1, -1), _whole_words(wide), uint64)
    if x.dtype in _SIGNED:
        x = dl.maximum(x, 0)
    return x.astype(int64).view(uint64)


@function
def wrapped(x: Value, dtype: Value) -> Value:
    """`x.astype(dtype, wrap=True)`, between two integer types."""
    bits, wanted = dl.iinfo(x.dtype).bits, dl.iinfo(dtype).bits
    if bits < wanted:
        return x.astype(_signed(dtype)).view(dtype)
    if bits == wanted:
        return x.view(dtype)
    if bits == 64:
        return wrapped(_words(x)[0], dtype)
    word = x.view(int32) if bits == 32 else x.astype(int32)
    spare = 32 - wanted
    return (word << spare >> spare).astype(_signed(dtype)).view(dtype)


@function
def _signed(dtype: Value) -> Value:
    """The signed type that has the size of an integer type."""
    bits = dl.iinfo(dtype).bits
    if bits < 32:
        return dt.int8 if bits == 8 else dt.int16
    return int32 if bits == 32 else int64


# Words


@function
def _words(x: Value) -> Value:
    whole = x.view(int64)
    return (whole << 32 >> 32).astype(int32), (whole >> 32).astype(int32)


@function
def _join(low: Value, high: Value, dtype: Value) -> Value:
    return dl.complex(low.view(float32), high.view(float32)).view(dtype)


@function
def _either(condition: Value, a: Value, b: Value, dtype: Value) -> Value:
    """Joins the words `a` where `condition` holds, and the words `b` elsewhere."""
    return _join(
        dl.where(condition, a[0], b[0]), dl.where(condition, a[1], b[1]), dtype
    )


@function
def _top_bits(word: Value, count: int) -> Value:
    return word >> 32 - count & 2**count - 1


@function
def _negated(condition: Value, low: Value, high: Value) -> Value:
    """The two's complement, where `condition` holds."""
    borrowed = dl.where(low == 0, -high, ~high)
    return dl.where(condition, -low, low), dl.where(condition, borrowed, high)


@function
def _whole_words(x: Value) -> Value:
    """The words of a float32 from 0 to below 2 ** 64, truncated."""
    return _words(dl.where(x >= 2.0**63, x - 2.0**64, x).astype(int64))


# To float64


@function
def _widened(x: Value) -> Value:
    size = dl.abs(x)
    is_subnormal = size < 2.0**-126
    bits = dl.where(is_subnormal, size * 2.0**24, size).view(int32)
    high = (bits >> 3) + (_REBIAS << 20)
    high = dl.where(is_subnormal, high - (24 << 20), high)
    high = dl.where(size < dt.inf, dl.where(size == 0, 0, high), high | _INFINITY)
    return _join(bits << 29, high + (x.view(int32) >> 31 << 31), float64)


@function
def _integer_to_float64(low: Value, high: Value, sign: Value) -> Value:
    """From the words of a magnitude, which is shifted until its top bit is set."""
    is_short = high == 0
    low, high = dl.where(is_short, 0, low), dl.where(is_short, low, high)
    exponent = dl.where(is_short, 1023 + 30, 1023 + 62)  # the top bit adds 1
    for count in (16, 8, 4, 2, 1):
        has_room = high >> 32 - count == 0
        high = dl.where(has_room, (high << count) + _top_bits(low, count), high)
        low = dl.where(has_room, low << count, low)
        exponent = dl.where(has_room, exponent - count, exponent)
    kept = (high << 21) + _top_bits(low, 21)
    up = (low & 0x7FF) + (kept & 1) + 0x3FF >> 11  # to nearest, ties to even
    carry = dl.where(kept == -1, up, 0)
    top = (exponent << 20) + _top_bits(high, 21) + carry + sign
    return _join(kept + up, dl.where(high == 0, 0, top), float64)


# From the unsigned types and float64


@function
def _from_uint32(x: Value, dtype: Value) -> Value:
    if dtype in _FLOATS:  # both terms are exact, so their sum rounds once
        upper, lower = (x >> 16).view(int32), (x & 0xFFFF).view(int32)
        return (upper.astype(float32) * 2**16 + lower.astype(float32)).astype(dtype)
    if dtype in (int64, uint64, float64):
        return (x.view(int32).astype(int64) & 2**32 - 1).astype(dtype)
    return dl.minimum(x, ~_TOP).view(int32).astype(dtype)


@function
def _from_uint64(x: Value, dtype: Value) -> Value:
    low, high = _words(x)
    if dtype == float64:
        return _integer_to_float64(low, high, 0)
    if dtype not in _FLOATS:
        return dl.minimum(x, ~_LEAST).view(int64).astype(dtype)
    # Half of it fits an int64. The bit that is shifted out still breaks a tie.
    nearest = dl.where(high < 0, x >> 1 | x & 1, x).view(int64).astype(float32)
    return dl.where(high < 0, 2 * nearest, nearest).astype(dtype)


@function
def _from_float64(x: Value, dtype: Value) -> Value:
    low, high = _words(x)
    if dtype == dt.bool:
        return low | high << 1 != 0
    is_nan = (high & ~_TOP) - (low == 0).astype(int32) >= _INFINITY
    if dtype in (int32, uint32, int64, uint64):
        return _truncated(low, dl.where(is_nan, 0, high), dtype)
    bits = _narrowed(low, high, dtype != float32) + (high >> 31 << 31)
    return dl.where(is_nan, dt.nan, bits.view(float32)).astype(dtype)


@function
def _narrowed(low: Value, high: Value, to_odd: bool) -> Value:
    """The bits of the magnitude as a float32.

    Rounding to odd, not to nearest, lets a cast to 16 bits follow as if it were first.
    """
    exponent = (high >> 20 & 0x7FF) - (_REBIAS + 1)
    digits = ((high & 0xFFFFF) << 3) + _top_bits(low, 3) + 2**23
    lost = clip(-exponent, 0, 25)  # bits, because the result is subnormal
    step = two_to(lost).astype(int32)
    kept = (digits.astype(float32) * two_to(-lost)).astype(int32)
    # What is dropped, in quarters of the last digit; any remainder makes it odd.
    rest = (digits - kept * step << 2) + (low >> 27 & 2) + (low << 4 != 0).astype(int32)
    if to_odd:
        kept = kept | dl.minimum(rest, 1)
    else:
        kept = dl.where(rest + (kept & 1) > 2 * step, kept + 1, kept)
    return dl.minimum((clip(exponent, 0, 254) << 23) + (kept - 1), 0x7F7FFFFF) + 1


@function
def _truncated(low: Value, high: Value, dtype: Value) -> Value:
    """As an integer. Three pieces of the significand are each exact as a float32, and
    truncating them gives bits that do not overlap."""
    exponent = (high >> 20 & 0x7FF) - 1023
    scale = two_to(clip(exponent, -1, 63))
    pieces = (
        ((high & 0xFFFFF) + 2**20, 20),
        (_top_bits(low, 16), 36),
        (low & 0xFFFF, 52),
    )
    words = 0, 0
    for piece, place in pieces:
        more = _whole_words(piece.astype(float32) * 2.0**-place * scale)
        words = words[0] + more[0], words[1] + more[1]
    if dtype == uint64:
        words = dl.where(high < 0, 0, words[0]), dl.where(high < 0, 0, words[1])
        return _either(exponent > 63, (~high >> 31, ~high >> 31), words, uint64)
    limit = ~high >> 31, ~_TOP - (high >> 31)
    return _either(exponent > 62, limit, _negated(high < 0, *words), int64).astype(
        dtype
    )
