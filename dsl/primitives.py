"""The words that the compiler itself implements.

They mean something only inside a decorated function; Python cannot run them.
"""

import enum
import functools
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

from .dtypes import Value

_Signature = TypeVar("_Signature", bound=Callable[..., Any])


def _primitive(signature: _Signature) -> _Signature:
    @functools.wraps(signature)
    def refuse(*arguments: Any, **keywords: Any) -> Any:
        raise TypeError(
            f"dl.{signature.__name__} works only inside a function that dslc compiles"
        )

    return cast(_Signature, refuse)


class Stage(enum.Enum):
    """A stage of a tile's life, entered by `with`."""

    COPY_IN = "copy_in"
    COMPUTE = "compute"
    COPY_OUT = "copy_out"

    def __enter__(self) -> None:
        raise TypeError(f"dl.{self.value} works only inside a kernel's loop")

    def __exit__(self, *exception: object) -> None: ...


copy_in = Stage.COPY_IN  #: fills queues from global memory
compute = Stage.COMPUTE  #: fills queues from other queues
copy_out = Stage.COPY_OUT  #: drains queues to global memory


class Pattern(enum.IntEnum):
    """GatherMask's built-in patterns, with the vendor's numbers."""

    EVEN = 1
    ODD = 2
    FIRST_OF_FOUR = 3
    SECOND_OF_FOUR = 4
    THIRD_OF_FOUR = 5
    FOURTH_OF_FOUR = 6
    ALL = 7


EVEN, ODD, FIRST_OF_FOUR, SECOND_OF_FOUR, THIRD_OF_FOUR, FOURTH_OF_FOUR, ALL = Pattern

# Structure


@_primitive
def queue(dtype: Any, buffers: int = 2) -> Value:
    """A queue in UB, of 1 to 4 buffers. Its length and kind follow from its use."""


@_primitive
def tiles(tensor: Value, align: int = 1) -> Iterator[Value]:
    """Loops over ranges of the tensor's flat indices, shared out among the cores.

    Tiles and shares are multiples of `align` indices, and of 32 bytes.
    """
    raise NotImplementedError


@_primitive
def rows(tensor: Value) -> Iterator[Value]:
    """Loops over all axes but the last. Reductions give one value a row."""
    raise NotImplementedError


@_primitive
def whole(*tensors: Value) -> Iterator[Value]:
    """Loops once over the tensors' broadcast shape. Reductions span the cores."""
    raise NotImplementedError


@_primitive
def strided(tensor: Value, n: Value, inc: Value) -> Value:
    """A BLAS vector: `n` elements, `inc` apart, from the far end if `inc` < 0."""


@_primitive
def require(condition: Value, message: str = "") -> None:
    """Refuses the call unless `condition` holds. Nothing is launched then."""


@_primitive
def broadcast_shapes(*shapes: Value) -> Value:
    """The shape that these broadcast to. The call is refused if there is none."""


@_primitive
def finfo(dtype: Any) -> Value:
    """A float type's `max`, `min`, `tiny`, `eps` and `bits`, as NumPy gives them."""


@_primitive
def iinfo(dtype: Any) -> Value:
    """An integer type's `max`, `min` and `bits`."""


# Movement


@_primitive
def gather_mask(x: Value, pattern: int) -> Value:
    """Keeps the elements that a built-in pattern picks, such as `EVEN`, packed."""


@_primitive
def where(condition: Value, x: Value, y: Value) -> Value:
    """`x` where `condition` holds, and `y` elsewhere."""


@_primitive
def real(x: Value) -> Value:
    """The real part."""


@_primitive
def imag(x: Value) -> Value:
    """The imaginary part."""


@_primitive
def complex(real: Value, imag: Value) -> Value:
    """The complex value with these float16 or float32 parts."""


@_primitive
def conj(x: Value) -> Value:
    """The complex conjugate."""


# Elementwise


@_primitive
def abs(x: Value) -> Value:
    """The absolute value."""


@_primitive
def maximum(x: Value, y: Value) -> Value:
    """The greater of the two; NaN if either is."""


@_primitive
def minimum(x: Value, y: Value) -> Value:
    """The lesser of the two; NaN if either is."""


@_primitive
def sqrt(x: Value) -> Value:
    """The square root."""


@_primitive
def exp(x: Value) -> Value:
    """e to the power `x`."""


@_primitive
def log(x: Value) -> Value:
    """The natural logarithm."""


@_primitive
def floor(x: Value) -> Value:
    """Rounds down, to a value of the same type."""


@_primitive
def ceil(x: Value) -> Value:
    """Rounds up."""


@_primitive
def trunc(x: Value) -> Value:
    """Rounds towards zero."""


@_primitive
def rint(x: Value) -> Value:
    """Rounds to the nearest whole number, ties to even."""


# Reductions


@_primitive
def sum(x: Value) -> Value:
    """The sum of a row under `rows`, else of the whole tensor."""


@_primitive
def mean(x: Value) -> Value:
    """The mean of a row under `rows`, else of the whole tensor."""


@_primitive
def max(x: Value) -> Value:
    """The greatest element of a row under `rows`, else of the whole tensor."""


@_primitive
def min(x: Value) -> Value:
    """The least element of a row under `rows`, else of the whole tensor."""
