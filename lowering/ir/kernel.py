"""A kernel as typed dataflow: loads, elementwise operations, reductions, stores."""

import enum
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import attrs

from ..diagnostics import Span
from ..dtypes import DType
from .scalars import ZERO, Scalar


@attrs.frozen
class View:
    """Elements of one parameter in GM, as a kernel sees them."""

    parameter: str
    dtype: DType
    shape: Scalar | None  # None for a pointer that has not been given a length
    offset: Scalar = ZERO  # bytes from the parameter's address to the lowest element
    step: Scalar | None = None  # the increment of a dl.strided view
    pitch: Scalar | None = None  # elements from row to row, once columns are cut off
    group: int = 1  # the k of reshape(-1, k): elements to an index under dl.tiles
    name: str = attrs.field(default="", eq=False)  # what the kernel calls it
    readable: bool = attrs.field(default=True, eq=False)
    writable: bool = attrs.field(default=True, eq=False)
    steps: tuple[tuple[Any, ...], ...] = attrs.field(default=(), eq=False)

    def after(self, *step: Any, **changes: Any) -> "View":
        """The view that a step makes of this one. Steps are kept to be printed."""
        return attrs.evolve(self, steps=(*self.steps, step), **changes)


class Extent(enum.Enum):
    """What a value has one element for."""

    TILE = "each index of the tile"
    ROW = "each row"  # or the one result of a whole tensor
    COLUMN = "each column"


class Form(NamedTuple):
    """A value's length: `multiple` elements for each index of its extent."""

    extent: Extent
    multiple: int = 1


class Access(NamedTuple):
    """A load or a store's side in GM."""

    view: View
    form: Form


@attrs.frozen(eq=False)
class Queue:
    """A queue as the author declared it. Its kind is settled after legalisation."""

    name: str
    dtype: DType
    buffers: int
    span: Span


@attrs.frozen(eq=False)
class Value:
    """The result of `op`. Equal operations are one node, so identity is equality.

    op                                   operands   detail
    load                                 -          its Access
    scalar                               -          a host Scalar
    add subtract multiply divide         x, y
    maximum minimum and or xor           x, y
    lt le gt ge eq ne                    x, y
    negative abs invert sqrt exp log     x
    floor ceil trunc rint                x
    left_shift right_shift               x          the count, a host Scalar
    where                                c, x, y
    cast                                 x          whether it rounds to 16 bits now
    view                                 x
    gather_mask                          x          the pattern
    complex                              real, imag
    real imag                            x
    sum max min                          x

    A value made of scalars alone has no `form`: it takes the form of its use.
    """

    op: str
    dtype: DType
    form: Form | None
    operands: tuple["Value", ...]
    detail: Any
    span: Span


REDUCTIONS = ("sum", "max", "min")


@attrs.frozen
class Load:
    value: Value  # its op is "load"
    queue: Queue | None

    @property
    def access(self) -> Access:
        access: Access = self.value.detail
        return access


@attrs.frozen
class Store:
    access: Access
    value: Value
    queue: Queue | None
    span: Span


class Succession(NamedTuple):
    """A store, and a later load or store through another view or another parameter.

    A kernel loads first and stores in no order, so the two must not share their bytes.
    """

    store: Access
    later: Access
    is_read: bool
    span: Span  # of the later one


@attrs.frozen
class Loop:
    """What the kernel's one loop goes over."""

    kind: Literal["tiles", "rows", "whole"]
    views: tuple[View, ...]
    shape: Scalar
    align: int
    span: Span


@attrs.frozen(eq=False)
class Kernel:
    """One launch's kernel, with the launch's arguments and dtypes filled in."""

    name: str
    doc: str
    loop: Loop
    loads: tuple[Load, ...]
    stores: tuple[Store, ...]
    names: dict[Value, str]  # the author's names for values
    span: Span
    successions: tuple[Succession, ...] = ()

    @property
    def accesses(self) -> list[Access]:
        return [load.access for load in self.loads] + [s.access for s in self.stores]

    @property
    def element(self) -> DType:
        """The type that a generic form of the kernel would abstract from."""
        types = [access.view.dtype for access in self.accesses]
        return next((each for each in types if each.category != "bool"), types[0])

    @property
    def values(self) -> list[Value]:
        return in_order(store.value for store in self.stores)


def in_order(results: Iterable[Value]) -> list[Value]:
    """Every value that the results need, operands before their uses."""
    done: dict[Value, None] = {}
    stack = list(results)[::-1]
    while stack:
        waiting = [operand for operand in stack[-1].operands if operand not in done]
        if waiting:
            stack += waiting[::-1]
        else:
            done[stack.pop()] = None
    return list(done)
