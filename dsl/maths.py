"""The maths library, written in the language itself.

Each function computes in float32 and holds over the whole range: signed zeros,
subnormals, infinities and NaN. A 16-bit argument gives a result of its type that is
rounded only when stored; an integer gives float32. Every lane takes every branch, so
a branch is cheap only by being short. Nothing relies on a fused multiply-add.

A table of coefficients starts at the constant term. Each is a minimax fit of the
expression above it, weighted by its share in the result's relative error: Lawson's
iteration on 600 Chebyshev nodes of 40-digit values, with the coefficients rounded to
float32 one at a time and the later ones fitted again.
"""

import math

from . import primitives as dl
from .decorators import function
from .derived import clip, copysign, signbit, two_to
from .dtypes import Value, bfloat16, float16, float32, inf, int32, nan, pi

# (tanh(x) / x - 1) / z in z = x * x, for |x| <= 0.625
_TANH = (-0.3333328, 0.13331406, -0.053736515, 0.020628167, -0.005692296)
# (expm1(x) / x - 1) / x in x, for |x| <= 0.7
_EXPM1 = (
    *(0.5, 0.16666672, 0.04166664, 0.008332652),
    *(0.0013889929, 0.00020093778, 2.4821251e-05),
)
# erf(x) / x - 1 in z, for |x| <= 1
_ERF = (0.12837912, -0.37612325, 0.11280175, -0.026711227, 0.004917484, -0.00056312163)
# log(erfc(x)) in x - 1, for 1 <= x <= 4
_LOG_ERFC = (-1.8496056, -2.63896, -0.8432181, -0.04104715, 0.009046319, -0.0011569681)
# erfc(x) * exp(z) * (1 + 2 * x) - 1 in (x - 2) / (x + 2), for 0 <= x <= 10.1
_ERFC = (
    *(0.2769784, -0.092763826, -0.16603139, 0.16405348, -0.054205712),
    *(-0.0080536315, 0.008638076, 0.0013079995, -0.0012379041, -0.00040253266),
)
# (sin(x) / x - 1) / z and (cos(x) - 1) / z in z, for |x| <= pi / 4
_SIN = (-0.16666655, 0.008332188, -0.00019518085)
_COS = (-0.5, 0.041666646, -0.0013887311, 2.4432544e-05)
# (2 * atanh(x) / x - 2) / z in z, for |x| <= 0.1716
_ATANH = (0.66666776, 0.39977577, 0.29871053)

# log(2) in two parts. The first has 15 bits, so its product with an exponent is exact.
_LN2_HEAD = 22713 / 2**15
_LN2_TAIL = math.log(2) - _LN2_HEAD
_SQRT_HALF_BITS = 0x3F3504F3

_TWO_OVER_PI = 0xA2F9836E4E441529FC2757D1F534DDC0DB6295993C439041  # times 2 ** 192


def _window(shift: int) -> tuple[int, float, float, float]:
    """Bits of 2 ** shift * 2 / pi: an int32 before the point, and 3 x 24 after it."""
    whole, *digits = (_TWO_OVER_PI >> 192 - shift - 24 * k for k in range(4))
    first, second, third = (digit % 2**24 / 2**24 for digit in digits)
    return (whole + 2**31) % 2**32 - 2**31, first, second, third


# One window serves 24 exponents, from 2 ** -7 up.
_WINDOWS = tuple(_window(24 * k) for k in range(6))


@function
def _typed_like(result: Value, x: Value) -> Value:
    if x.dtype in (float16, bfloat16):
        return result.astype(x.dtype, rounded=False)
    return result


@function
def _polynomial(x: Value, coefficients: Value) -> Value:
    total = coefficients[-1]
    for coefficient in reversed(coefficients[:-1]):
        total = total * x + coefficient
    return total


@function
def _head(x: Value) -> Value:
    """The first 12 bits of `x`. The product of two heads, or rests, is exact."""
    return (x.view(int32) >> 12 << 12).view(float32)


@function
def _nearest(x: Value) -> Value:
    """Like `rint` for |x| < 2 ** 22, in half the instructions: it drops -0's sign."""
    return x + 1.5 * 2**23 - 1.5 * 2**23


@function
def tanh(x: Value) -> Value:
    """The hyperbolic tangent."""
    wide = x.astype(float32)
    size, z = dl.abs(wide), wide * wide
    near = size + size * z * _polynomial(z, _TANH)
    far = 1 + -2 / (dl.exp(2 * size) + 1)
    return _typed_like(copysign(dl.where(size < 0.625, near, far), wide), x)


@function
def sigmoid(x: Value) -> Value:
    """`1 / (1 + exp(-x))`, down to the subnormal results."""
    wide = x.astype(float32)
    small = dl.exp(-dl.abs(wide))
    return _typed_like(dl.where(wide < 0, small, 1) / (1 + small), x)


@function
def expm1(x: Value) -> Value:
    """`exp(x) - 1`, accurate near 0 too."""
    wide = x.astype(float32)
    near = wide * (1 + wide * _polynomial(wide, _EXPM1))
    return _typed_like(dl.where(dl.abs(wide) < 0.7, near, dl.exp(wide) - 1), x)


@function
def log1p(x: Value) -> Value:
    """`log(1 + x)`, accurate near 0 too."""
    wide = x.astype(float32)
    total = 1 + wide
    corrected = dl.log(total) * (wide / (total - 1))  # undoes the rounding of the sum
    return _typed_like(dl.where((total == 1) | (total == inf), wide, corrected), x)


@function
def erf(x: Value) -> Value:
    """The error function."""
    wide = x.astype(float32)
    size = dl.minimum(dl.abs(wide), 4)
    near = wide + wide * _polynomial(wide * wide, _ERF)
    far = dl.exp(_polynomial(size - 1, _LOG_ERFC)) - 1
    return _typed_like(dl.where(size < 1, near, dl.where(wide < 0, far, -far)), x)


@function
def erfc(x: Value) -> Value:
    """`1 - erf(x)`, accurate where that is tiny too."""
    wide = x.astype(float32)
    size = dl.minimum(dl.abs(wide), 10.1)
    scaled = (1 + _polynomial((size - 2) / (size + 2), _ERFC)) / (1 + 2 * size)
    head = _head(size)  # exp would magnify the rounding of size * size
    tail = scaled * dl.exp((head - size) * (head + size)) * dl.exp(-head * head)
    return _typed_like(dl.where(wide < 0, 2 - tail, tail), x)


@function
def _turns(x: Value) -> Value:
    """`x / (2 * pi)` modulo 1, in units of 2 ** -32: an int32, and a float32 rest.

    This is Payne and Hanek's reduction. `x` is a 24-bit integer times a power of two,
    and that power picks the 80 bits of 2 / pi that matter: earlier ones add only whole
    turns, which is also all that the int32 products lose when they wrap.
    """
    size = dl.abs(x)
    exponent = dl.maximum((size.view(int32) >> 23) - 120, 0)
    digits = x * two_to(30 - exponent)
    whole, first, second, third = _WINDOWS[-1]
    for k in (4, 3, 2, 1, 0):
        later = size >= 2.0 ** (24 * k + 17)
        whole = dl.where(later, whole, _WINDOWS[k][0])
        first = dl.where(later, first, _WINDOWS[k][1])
        second = dl.where(later, second, _WINDOWS[k][2])
        third = dl.where(later, third, _WINDOWS[k][3])

    # Shift the window left by exponent % 24, into an int32, 24 bits and a fraction.
    shift = two_to(exponent - (exponent * 171 >> 12) * 24)
    first, second = first * shift, second * shift
    whole = whole * shift.astype(int32) + first.astype(int32)
    carry = second.astype(int32).astype(float32)
    middle = (first - first.astype(int32).astype(float32)) * 2.0**24 + carry
    fraction = second - carry + third * shift * 2.0**-24

    # digits * middle has 48 bits: an int32 gives the low ones, and a float the high.
    low = digits.astype(int32) * middle.astype(int32)
    high = _nearest((digits * middle - low.astype(float32)) * 2.0**-32).astype(int32)
    units = digits.astype(int32) * whole + (high << 8) + (low >> 24)
    return units, ((low & 0xFFFFFF).astype(float32) + digits * fraction) * 2.0**-24


@function
def _sine(x: Value, quarters: int) -> Value:
    """`sin(x + quarters * pi / 2)`."""
    units, rest = _turns(x)
    reduced = ((units << 2 >> 2).astype(float32) + rest) * (pi * 2.0**-31)
    angle = dl.where(dl.abs(x) < 0.785, x, reduced + x * 0)  # NaN for an infinity
    z = angle * angle
    sine = angle * (1 + z * _polynomial(z, _SIN))
    cosine = 1 + z * _polynomial(z, _COS)
    quadrant = units + (2**29 + quarters * 2**30)  # in the top two bits
    chosen = dl.where(quadrant << 1 >> 31 == 0, sine, cosine)
    return (chosen.view(int32) + (quadrant >> 31 << 31)).view(float32)


@function
def sin(x: Value) -> Value:
    """The sine of an angle in radians, however large."""
    return _typed_like(_sine(x.astype(float32), 0), x)


@function
def cos(x: Value) -> Value:
    """The cosine of an angle in radians, however large."""
    return _typed_like(_sine(x.astype(float32), 1), x)


@function
def _long_log(x: Value) -> Value:
    """The logarithm of a positive finite `x` to about 30 bits: a head and a rest."""
    is_subnormal = x < 2.0**-126
    bits = dl.where(is_subnormal, x * 2.0**24, x).view(int32)
    exponent = (bits - _SQRT_HALF_BITS) >> 23
    f = (bits - (exponent << 23)).view(float32) - 1
    twos = exponent.astype(float32)
    twos = dl.where(is_subnormal, twos - 24, twos)
    # x is 2 ** twos * (1 + f), and log(1 + f) is 2 * atanh(s) for s = f / (2 + f).
    s_head, f_head = _head(f / (2 + f)), _head(f)
    s_rest = (f - 2 * s_head - s_head * f_head - s_head * (f - f_head)) / (2 + f)
    s = s_head + s_rest
    z = s_head * s_head + s_rest * (s + s_head)
    rest = s * z * _polynomial(z, _ATANH) + (2 * s_rest + twos * _LN2_TAIL)
    head = _head(twos * _LN2_HEAD + 2 * s_head + rest)
    return head, twos * _LN2_HEAD - head + 2 * s_head + rest


@function
def _positive_power(x: Value, y: Value) -> Value:
    """`x ** y` for a positive finite `x`."""
    head, rest = _long_log(x)
    y = clip(y, -(2.0**32), 2.0**32)  # past this, any result but 1 is 0 or infinite
    large = _head(y) * head
    small = (y - _head(y)) * head + y * rest
    twos = _nearest(clip((large + small) * (1 / math.log(2)), -200, 200))
    near_one = dl.exp(large - twos * _LN2_HEAD + (small - twos * _LN2_TAIL))
    half = twos.astype(int32) >> 1
    return near_one * two_to(half) * two_to(twos.astype(int32) - half)


@function
def pow(x: Value, y: Value) -> Value:
    """`x ** y`, with the special cases of C99's `powf`."""
    base, power = x.astype(float32), y.astype(float32)
    size = dl.abs(base)
    is_ordinary = (size > 0) & (size < inf)
    extreme = dl.exp(power * dl.log(size))
    result = dl.where(is_ordinary, _positive_power(size, power), extreme)
    is_whole = dl.floor(power) == power
    is_odd = is_whole & (dl.floor(power / 2) != power / 2)
    result = dl.where(signbit(base) & is_odd, -result, result)
    result = dl.where(is_ordinary & (base < 0) & ~is_whole, nan, result)
    return _typed_like(dl.where((base == 1) | (power == 0), 1, result), x * y)
