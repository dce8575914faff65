"""Functions of complex values, which the compiler inlines for the plain words.

Infinities, NaN and the sides of the branch cuts are those of C99's Annex G.
"""

from .. import primitives as dl
from ..decorators import function
from ..derived import clip, copysign, hypot, isfinite, isinf
from ..dtypes import Value, float32, inf
from .exponential import log1p
from .trigonometric import arctan2, cos, sin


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
def complex_rint(x: Value) -> Value:
    return dl.complex(dl.rint(dl.real(x)), dl.rint(dl.imag(x)))


@function
def complex_exp(x: Value) -> Value:
    a, b = dl.real(x).astype(float32), dl.imag(x).astype(float32)
    # A tiny sine may bring exp(a) back into range, so that is applied in three parts.
    size = dl.exp(dl.minimum(a, 88))
    real, imag = size * cos(b), size * sin(b)
    for done in (88, 176):
        more = dl.exp(clip(a - done, 0, 88))
        real, imag = real * more, imag * more
    is_lost = isinf(a) & ~isfinite(b)  # the angle, but not the magnitude
    real = dl.where(is_lost, dl.maximum(a, 0), real)
    imag = dl.where(b == 0, b, dl.where(is_lost & (a < 0), copysign(0.0, b), imag))
    return dl.complex(real, imag).astype(x.dtype, rounded=False)


@function
def complex_log(x: Value) -> Value:
    a, b = dl.real(x).astype(float32), dl.imag(x).astype(float32)
    large = dl.maximum(dl.abs(a), dl.abs(b))
    ratio = dl.where(large == 0, 0, dl.minimum(dl.abs(a), dl.abs(b)) / large)
    real = dl.log(large) + log1p(ratio * ratio) * 0.5
    real = dl.where(isinf(a) | isinf(b), inf, real)
    return dl.complex(real, arctan2(b, a)).astype(x.dtype, rounded=False)


@function
def complex_sqrt(x: Value) -> Value:
    a, b = dl.real(x).astype(float32), dl.imag(x).astype(float32)
    # Scaling keeps the sum below from overflow, and from subnormal numbers.
    is_small = dl.maximum(dl.abs(a), dl.abs(b)) < 1
    scale = dl.where(is_small, 2.0**63, 2.0**-3)
    across, up = dl.abs(a) * scale, b * scale
    root = dl.sqrt(across + hypot(across, up)) * dl.where(is_small, 2.0**-32, 2)
    other = dl.where(root == 0, 0, dl.abs(b) / (2 * root))
    root, other = dl.where(isinf(b), inf, root), dl.where(isinf(b), inf, other)
    real, imag = dl.where(a < 0, other, root), dl.where(a < 0, root, other)
    return dl.complex(real, copysign(imag, b)).astype(x.dtype, rounded=False)
