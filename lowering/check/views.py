"""Slices, strides, reshapes and reinterpretations of operands in GM."""

import functools

from ..diagnostics import Code, Span, error
from ..dtypes import DType
from ..ir import scalars
from ..ir.kernel import View
from ..ir.scalars import ONE, ZERO, Scalar, compare, integer
from ..limits import MAX_RANK
from . import overflow
from .host_code import HostCode
from .numbers import as_int, as_shape, is_shape
from .things import Slice, Thing, describe, is_number, is_tuple

_MAX_GROUP = 4096


def shape_of(view: View, span: Span) -> Scalar:
    if view.shape is None:
        message = f"`{view.name}` is a pointer, which has no length"
        help = f"give it one: `{view.name}[:n]` or `dl.strided({view.name}, n, inc)`"
        raise error(Code.BAD_INDEX, span, message, help)
    return view.shape


def subscript(code: HostCode, view: View, index: Thing, span: Span) -> View:
    """`view[index]`, where the index holds no loop variable."""
    if index is Ellipsis or (isinstance(index, Slice) and index.is_full):
        return view
    if is_tuple(index) and not index:
        if view.shape is not None:
            single = compare("==", scalars.size(view.shape), 1)
            code.imply(single, f"`{view.name}` must have one element", span)
        return view.after(
            "single", shape=scalars.shape(), step=None, pitch=None, group=1
        )
    if is_tuple(index) and len(index) == 2 and index[0] is Ellipsis:
        if isinstance(index[1], Slice):
            return cut_columns(code, view, index[1], span)
    elif isinstance(index, Slice) or is_number(index):
        _check_plain(view, "sliced", span)
        take = _take_from_pointer if view.shape is None else _take_from_tensor
        return take(code, view, index, span)
    message = f"a tensor cannot be indexed by {describe(index)}"
    help = "use the loop's index, a slice `a:b`, `..., a:b`, an int or `()`"
    raise error(Code.BAD_INDEX, span, message, help)


def cut_columns(code: HostCode, view: View, cut: Slice, span: Span) -> View:
    if cut.is_full:
        return view
    shape = shape_of(view, span)
    if view.step is not None:
        _check_plain(view, "sliced", span)
    _imply_an_axis(code, view, shape, span)
    start, length = _clamp(cut, scalars.columns(shape), span)
    return view.after(
        "columns",
        cut.start,
        cut.stop,
        shape=_with_columns(shape, length),
        offset=_advance(view, start),
        pitch=view.pitch or scalars.columns(shape),
        group=1,
    )


def strided(code: HostCode, view: View, n: Scalar, inc: Scalar, span: Span) -> View:
    _check_plain(view, "strided", span)
    code.imply(compare(">=", n, 0), "the length must not be negative", span)
    code.imply(compare("!=", inc, 0), "the increment must not be 0", span)
    room = scalars.constant(2**39 // view.dtype.size)  # what a copy's gap can reach
    message = f"`{view.name}` is too long for the chip to address"
    if view.shape is not None:
        room = scalars.size(view.shape)
        message = f"`{view.name}` is too short for its length and increment"
    code.imply(Scalar("vector_fits", "bool", (n, inc, room)), message, span)
    step = None if inc == ONE else inc
    return view.after("strided", n, inc, shape=scalars.shape(n), step=step, group=1)


def reinterpret(code: HostCode, view: View, dtype: DType, span: Span) -> View:
    old, new = view.dtype.size, dtype.size
    if old == new or view.shape is None:
        return view.after("view", dtype, dtype=dtype)
    _check_plain(view, "viewed as a type of another size", span)
    columns = scalars.columns(view.shape)
    if new > old:
        whole = compare("==", integer("%", columns, new // old), 0)
        message = f"the last axis of `{view.name}` must hold whole {dtype} elements"
        code.imply(whole, message, span)
    length = (
        integer("*", columns, old // new)
        if old > new
        else integer("//", columns, new // old)
    )
    group = view.group * old // new if view.group > 1 else 1
    return view.after(
        "view", dtype, dtype=dtype, shape=_with_columns(view.shape, length), group=group
    )


def reshape(code: HostCode, view: View, extents: list[Thing], span: Span) -> View:
    size = scalars.size(shape_of(view, span))
    _check_plain(view, "reshaped", span)
    given = len(extents) == 1 and (is_tuple(extents[0]) or is_shape(extents[0]))
    shape = asked = as_shape(extents[0] if given else tuple(extents), span)
    message = f"the new shape must have the size of `{view.name}`"
    free, group = scalars.constant(-1), 1
    if shape.op == "shape" and free in shape.arguments:
        position = shape.arguments.index(free)
        rest = shape.arguments[:position] + shape.arguments[position + 1 :]
        for extent in rest:
            code.imply(compare(">", extent, 0), message, span)
        known = functools.reduce(functools.partial(integer, "*"), rest, ONE)
        if known != ONE:
            code.imply(scalars.is_valid(scalars.shape(*rest)), message, span)
            code.imply(compare("==", integer("%", size, known), 0), message, span)
        if position == 0 and len(rest) == 1 and known.is_constant:
            group = known.value if known.value <= _MAX_GROUP else 1
        found = integer("//", size, known)
        shape = scalars.shape(*rest[:position], found, *rest[position:])
    else:
        same = compare("==", scalars.size(shape), size)
        code.imply(scalars.both(scalars.is_valid(shape), same), message, span)
    return view.after("reshape", asked, shape=shape, group=group)


def _check_plain(view: View, done: str, span: Span) -> None:
    if view.step is not None or view.pitch is not None:
        message = f"a view with gaps between its elements cannot be {done}"
        help = "do that first, and dl.strided or `[..., a:b]` last"
        raise error(Code.BAD_INDEX, span, message, help)


def _imply_an_axis(code: HostCode, view: View, shape: Scalar, span: Span) -> None:
    message = f"`{view.name}` must have rank 1 or more"
    code.imply(compare(">=", scalars.rank(shape), 1), message, span)


def _with_columns(shape: Scalar, length: Scalar) -> Scalar:
    return scalars.concatenate(scalars.subshape(shape, 0, -1), scalars.shape(length))


def _advance(view: View, elements: Scalar) -> Scalar:
    return integer("+", view.offset, integer("*", elements, view.dtype.size))


def _clamp(cut: Slice, length: Scalar, span: Span) -> tuple[Scalar, Scalar]:
    """Where a slice starts and how long it is, by Python's rules."""
    start, stop = (
        default if bound is None else integer("clamp", as_int(bound, span), length)
        for bound, default in ((cut.start, ZERO), (cut.stop, length))
    )
    rest = integer("-", stop, start)
    return start, rest if None in (cut.start, cut.stop) else integer("maximum", rest, 0)


def _step(index: Thing) -> tuple[Thing, ...]:
    return (
        ("slice", index.start, index.stop)
        if isinstance(index, Slice)
        else ("index", index)
    )


def _take_from_pointer(code: HostCode, view: View, index: Thing, span: Span) -> View:
    first = index.start if isinstance(index, Slice) else index
    start = ZERO if first is None else as_int(first, span)
    message = "an index into a pointer must not be negative"
    code.imply(compare(">=", start, 0), message, span)
    if overflow.range_of(start, code.ranges)[1] > overflow.MOST_ELEMENTS:
        near = compare("<=", start, overflow.MOST_ELEMENTS)
        code.imply(near, f"`{view.name}` is too long for the chip to address", span)
    shape: Scalar | None = None if isinstance(index, Slice) else scalars.shape()
    if isinstance(index, Slice) and index.stop is not None:
        length = integer("-", as_int(index.stop, span), start)
        shape = scalars.shape(code.checked(length, span))
        code.imply(
            scalars.is_valid(shape), "a slice must not end before it starts", span
        )
    return view.after(*_step(index), shape=shape, offset=_advance(view, start))


def _take_from_tensor(code: HostCode, view: View, index: Thing, span: Span) -> View:
    shape = shape_of(view, span)
    _imply_an_axis(code, view, shape, span)
    if shape == scalars.shape():
        return view  # the check above refuses whenever this is reached
    first, rest = scalars.extent(shape, 0), scalars.subshape(shape, 1, MAX_RANK)
    if isinstance(index, Slice):
        start, length = _clamp(index, first, span)
        shape, group = scalars.concatenate(scalars.shape(length), rest), view.group
    else:
        inside = scalars.both(
            compare("<", as_int(index, span), first),
            compare(">=", index, integer("negative", first)),
        )
        code.imply(inside, f"the index must be inside `{view.name}`", span)
        start, shape, group = integer("clamp", index, first), rest, 1
    offset = _advance(view, integer("*", start, scalars.size(rest)))
    return view.after(*_step(index), shape=shape, offset=offset, group=group)
