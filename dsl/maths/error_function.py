"""The error function and its complement."""

from .. import primitives as dl
from ..decorators import function
from ..dtypes import Value, bfloat16, float16, float32
from .pieces import head_of, polynomial, typed_like

# erf(x) / x - 1 in z, for |x| <= 1
_ERF = (0.12837912, -0.37612325, 0.11280175, -0.026711227, 0.004917484, -0.00056312163)
# log(erfc(x)) in x - 1, for 1 <= x <= 4
_LOG_ERFC = (-1.8496056, -2.63896, -0.8432181, -0.04104715, 0.009046319, -0.0011569681)
# erfc(x) * exp(z) * (1 + 2 * x) - 1 in (x - 2) / (x + 2), for 0 <= x <= 10.1
_ERFC = (
    *(0.2769784, -0.092763826, -0.16603139, 0.16405348, -0.054205712),
    *(-0.0080536315, 0.008638076, 0.0013079995, -0.0012379041, -0.00040253266),
)


@function
def erf(x: Value) -> Value:
    """The error function."""
    wide = x.astype(float32)
    size = dl.minimum(dl.abs(wide), 4)
    near = wide + wide * polynomial(wide * wide, _ERF)
    far = dl.exp(polynomial(size - 1, _LOG_ERFC)) - 1
    return typed_like(dl.where(size < 1, near, dl.where(wide < 0, far, -far)), x)


@function
def erfc(x: Value) -> Value:
    """`1 - erf(x)`, accurate where that is tiny too."""
    wide = x.astype(float32)
    size = dl.minimum(dl.abs(wide), 10.1)
    scaled = (1 + polynomial((size - 2) / (size + 2), _ERFC)) / (1 + 2 * size)
    if x.dtype in (float16, bfloat16):  # the square of so few bits is exact
        tail = scaled * dl.exp(-size * size)
    else:
        head = head_of(size)  # exp would magnify the rounding of size * size
        tail = scaled * dl.exp((head - size) * (head + size)) * dl.exp(-head * head)
    return typed_like(dl.where(wide < 0, 2 - tail, tail), x)
