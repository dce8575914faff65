"""Element types, and the annotations that give a parameter its role."""

import builtins
from typing import TYPE_CHECKING, Annotated, Any, Generic, TypeAlias, TypeVar

E = TypeVar("E")

#: A scalar, a tile or a tensor inside a decorated function. Only dslc types these.
Value: TypeAlias = Any

if TYPE_CHECKING:
    # Editors accept any operator on a subclass of Any.
    _Operand: TypeAlias = Any
else:
    _Operand = type("_Operand", (), {})


class DType(_Operand):  # type: ignore[misc]
    """An element type. Calling one, as in `dl.float32(1)`, makes a typed constant."""


class float16(DType):
    """IEEE half precision. It computes in float32 and rounds once, when stored."""


class bfloat16(DType):
    """The upper half of a float32. It computes in float32 and rounds when stored."""


class float32(DType):
    """IEEE single precision."""


class float64(DType):
    """IEEE double precision. It moves and casts, but has no arithmetic on the cores."""


class int8(DType):
    """A signed 8-bit integer. Integer arithmetic wraps."""


class uint8(DType):
    """An unsigned 8-bit integer."""


class int16(DType):
    """A signed 16-bit integer."""


class uint16(DType):
    """An unsigned 16-bit integer."""


class int32(DType):
    """A signed 32-bit integer; C's `int` as a routine's scalar."""


class uint32(DType):
    """An unsigned 32-bit integer."""


class int64(DType):
    """A signed 64-bit integer. A2 computes with it in two 32-bit words."""


class uint64(DType):
    """An unsigned 64-bit integer."""


class bool(DType):
    """One byte, 0 or 1."""


class complex32(DType):
    """Two float16 values, the real part first."""


class complex64(DType):
    """Two float32 values, the real part first."""


class complex128(DType):
    """Two float64 values. No vector core has it: CANN runs it on the AI CPU."""


class Complex(DType, Generic[E]):
    """The complex type whose parts are `E`: `Complex[float32]` is `complex64`."""


class Tensor(_Operand, Generic[E]):  # type: ignore[misc]
    """An operand in global memory: a tensor in an operator, a pointer in a routine."""

    dtype: Any
    shape: Any
    size: int
    ndim: int

    def view(self, dtype: Any) -> Value:
        """The same bytes as another type; the last axis scales to match."""

    def reshape(self, *shape: Any) -> Value:
        """The same elements in another shape. One extent may be -1."""


class In(Tensor[E]):
    """An operand that is read and never written."""


class Out(Tensor[E]):
    """An operand that is written and never read. What is not written is kept."""


class InOut(Tensor[E]):
    """An operand that is updated in place."""


class Scalar(Tensor[E]):
    """An input of one number: a number in Python, an `aclScalar` in aclnn."""


class HostIn(_Operand, Generic[E]):  # type: ignore[misc]
    """An input whose elements host code reads, as a list. CANN calls it ValueDepend."""


class HostPtr(_Operand, Generic[E]):  # type: ignore[misc]
    """A routine's scalar that C passes by host pointer, and Python as a number."""


class AnyPtr(_Operand, Generic[E]):  # type: ignore[misc]
    """As HostPtr, but C may also pass a device pointer, for which the call waits."""


#: An attribute that is in the operator's prototype but not in its aclnn interface.
GraphOnly: TypeAlias = Annotated[E, "graph only"]

inf = builtins.float("inf")
nan = builtins.float("nan")
pi = 3.141592653589793
