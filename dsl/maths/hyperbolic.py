"""The hyperbolic functions and their inverses."""

import math

from .. import primitives as dl
from ..decorators import function
from ..derived import copysign
from ..dtypes import Value, float32, nan
from .exponential import log1p
from .pieces import polynomial, typed_like

# (tanh(x) / x - 1) / z in z = x * x, for |x| <= 0.625
_TANH = (-0.3333328, 0.13331406, -0.053736515, 0.020628167, -0.005692296)
# (sinh(x) / x - 1) / z in z, for |x| <= 1
_SINH = (0.16666667, 0.0083333105, 0.00019842896, 2.7822132e-06)


@function
def _half_exponentials(size: Value) -> Value:
    """`exp(size) / 2` and `exp(-size) / 2`. The first is finite for longer than exp."""
    is_large = size > 88
    grown = dl.exp(dl.where(is_large, size - 2, size))
    return dl.where(is_large, grown * (math.exp(2) / 2), grown * 0.5), 0.5 / grown


@function
def sinh(x: Value) -> Value:
    """The hyperbolic sine."""
    wide = x.astype(float32)
    size, z = dl.abs(wide), wide * wide
    near = size + size * z * polynomial(z, _SINH)
    rising, falling = _half_exponentials(size)
    return typed_like(copysign(dl.where(size < 1, near, rising - falling), wide), x)


@function
def cosh(x: Value) -> Value:
    """The hyperbolic cosine."""
    rising, falling = _half_exponentials(dl.abs(x.astype(float32)))
    return typed_like(rising + falling, x)


@function
def tanh(x: Value) -> Value:
    """The hyperbolic tangent."""
    wide = x.astype(float32)
    size, z = dl.abs(wide), wide * wide
    near = size + size * z * polynomial(z, _TANH)
    far = 1 + -2 / (dl.exp(2 * size) + 1)
    return typed_like(copysign(dl.where(size < 0.625, near, far), wide), x)


@function
def _area(size: Value, excess: Value) -> Value:
    """`log1p(excess)`, which is `log(2 * size)` long before `excess` overflows."""
    is_large = size > 2.0**32
    area = log1p(dl.where(is_large, size, excess))
    return dl.where(is_large, area + math.log(2), area)


@function
def arcsinh(x: Value) -> Value:
    """The inverse hyperbolic sine."""
    wide = x.astype(float32)
    size, z = dl.abs(wide), wide * wide
    area = _area(size, size + z / (1 + dl.sqrt(1 + z)))
    return typed_like(copysign(area, wide), x)


@function
def arccosh(x: Value) -> Value:
    """The inverse hyperbolic cosine; NaN below 1."""
    wide = x.astype(float32)
    over = wide - 1
    area = _area(wide, over + dl.sqrt(2 * over + over * over))
    return typed_like(dl.where(wide < 1, nan, area), x)


@function
def arctanh(x: Value) -> Value:
    """The inverse hyperbolic tangent; infinite at 1 and -1, and NaN beyond."""
    wide = x.astype(float32)
    size = dl.abs(wide)
    odds = size / (1 - size)
    excess = dl.where(size < 0.5, size + size * odds, odds)  # the same, rounded less
    return typed_like(copysign(log1p(2 * excess) * 0.5, wide), x)
