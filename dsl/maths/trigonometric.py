"""The circular functions and their inverses."""

from .. import primitives as dl
from ..decorators import function
from ..derived import copysign, signbit, two_to
from ..dtypes import Value, float32, int32, pi
from .pieces import nearest, polynomial, typed_like, typed_like_both

# (sin(x) / x - 1) / z and (cos(x) - 1) / z in z = x * x, for |x| <= pi / 4
_SIN = (-0.16666655, 0.008332188, -0.00019518085)
_COS = (-0.5, 0.041666646, -0.0013887311, 2.4432544e-05)
# (tan(x) / x - 1) / z in z, for |x| <= pi / 4
_TAN = (
    *(0.3333335, 0.13332675, 0.05405891, 0.021286247),
    *(0.010827297, 9.847929e-05, 0.004372562),
)
# (arcsin(x) / x - 1) / z in z, for |x| <= 0.5
_ARCSIN = (0.16666752, 0.074953094, 0.04546915, 0.024184778, 0.042158306)
# (arctan(x) / x - 1) / z in z, for |x| <= 1. The last is raised by 5e-9, so that
# arctan(1) is the float32 nearest to pi / 4.
_ARCTAN = (
    *(-0.333333, 0.1999853, -0.14264014, 0.10950861, -0.08399208),
    *(0.05787887, -0.031093534, 0.010866271, -0.0017821392),
)

_TWO_OVER_PI = 0xA2F9836E4E441529FC2757D1F534DDC0DB6295993C439041  # times 2 ** 192


def _window(shift: int) -> tuple[int, float, float, float]:
    """Bits of 2 ** shift * 2 / pi: an int32 before the point, and 3 x 24 after it."""
    whole, *digits = (_TWO_OVER_PI >> 192 - shift - 24 * k for k in range(4))
    first, second, third = (digit % 2**24 / 2**24 for digit in digits)
    return (whole + 2**31) % 2**32 - 2**31, first, second, third


# One window serves 24 exponents, from 2 ** -7 up.
_WINDOWS = tuple(_window(24 * k) for k in range(6))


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
    high = nearest((digits * middle - low.astype(float32)) * 2.0**-32).astype(int32)
    units = digits.astype(int32) * whole + (high << 8) + (low >> 24)
    return units, ((low & 0xFFFFFF).astype(float32) + digits * fraction) * 2.0**-24


@function
def _reduced(x: Value) -> Value:
    """`x` less the nearest multiple of pi / 2, and the int32 of `_turns`."""
    units, rest = _turns(x)
    reduced = ((units << 2 >> 2).astype(float32) + rest) * (pi * 2.0**-31)
    angle = dl.where(dl.abs(x) < 0.785, x, reduced + x * 0)  # NaN for an infinity
    return angle, units


@function
def _sine(x: Value, quarters: int) -> Value:
    """`sin(x + quarters * pi / 2)`."""
    angle, units = _reduced(x)
    z = angle * angle
    sine = angle * (1 + z * polynomial(z, _SIN))
    cosine = 1 + z * polynomial(z, _COS)
    quadrant = units + (2**29 + quarters * 2**30)  # in the top two bits
    chosen = dl.where(quadrant << 1 >> 31 == 0, sine, cosine)
    return (chosen.view(int32) + (quadrant >> 31 << 31)).view(float32)


@function
def sin(x: Value) -> Value:
    """The sine of an angle in radians, however large."""
    return typed_like(_sine(x.astype(float32), 0), x)


@function
def cos(x: Value) -> Value:
    """The cosine of an angle in radians, however large."""
    return typed_like(_sine(x.astype(float32), 1), x)


@function
def tan(x: Value) -> Value:
    """The tangent of an angle in radians, however large."""
    angle, units = _reduced(x.astype(float32))
    z = angle * angle
    tangent = angle + angle * z * polynomial(z, _TAN)
    is_even = (units + 2**29) << 1 >> 31 == 0  # the count of quarter turns
    return typed_like(dl.where(is_even, tangent, -1 / tangent), x)


@function
def _small_arcsin(x: Value) -> Value:
    """Whether |x| <= 0.5, and `arcsin(x)` if so, or else `arccos(|x|) / 2`."""
    size = dl.abs(x)
    is_small = size <= 0.5
    z = dl.where(is_small, x * x, 0.5 - size * 0.5)
    sine = dl.where(is_small, x, dl.sqrt(z))
    return is_small, sine + sine * z * polynomial(z, _ARCSIN)


@function
def arcsin(x: Value) -> Value:
    """The inverse sine, from -pi / 2 to pi / 2; NaN beyond 1 and -1."""
    wide = x.astype(float32)
    is_small, angle = _small_arcsin(wide)
    return typed_like(copysign(dl.where(is_small, angle, pi / 2 - 2 * angle), wide), x)


@function
def arccos(x: Value) -> Value:
    """The inverse cosine, from 0 to pi; NaN beyond 1 and -1."""
    wide = x.astype(float32)
    is_small, angle = _small_arcsin(wide)
    far = dl.where(wide < 0, pi - 2 * angle, 2 * angle)
    return typed_like(dl.where(is_small, pi / 2 - angle, far), x)


@function
def _first_quadrant(slope: Value, is_steep: Value) -> Value:
    """`arctan(slope)` for a slope from 0 to 1, or that of its inverse."""
    z = slope * slope
    angle = slope + slope * z * polynomial(z, _ARCTAN)
    return dl.where(is_steep, pi / 2 - angle, angle)


@function
def arctan(x: Value) -> Value:
    """The inverse tangent, from -pi / 2 to pi / 2."""
    wide = x.astype(float32)
    size = dl.abs(wide)
    angle = _first_quadrant(dl.minimum(size, 1 / size), size > 1)
    return typed_like(copysign(angle, wide), x)


@function
def arctan2(y: Value, x: Value) -> Value:
    """The angle of the point (x, y), from -pi to pi. The signs of zeros count."""
    up, across = y.astype(float32), x.astype(float32)
    rise, run = dl.abs(up), dl.abs(across)
    slope = dl.minimum(rise, run) / dl.maximum(rise, run)
    slope = dl.where(rise == run, dl.where(run == 0, 0, 1), slope)  # not 0 / 0
    angle = _first_quadrant(slope, rise > run)
    angle = dl.where(signbit(across), pi - angle, angle)
    return typed_like_both(copysign(angle, up), y, x)
