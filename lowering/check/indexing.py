"""`x[...]` with slices, ints, None and an ellipsis, and slices of a run-time axis."""

from typing import NamedTuple

import attrs

from ..diagnostics import Code, error
from ..ir import scalars
from ..ir.kernel import Step, Value, View
from ..ir.needs import Need
from ..ir.scalars import ONE, ZERO, Scalar, both, choose, compare, integer
from ..limits import MAX_RANK
from . import overflow
from .numbers import as_int
from .things import Slice, Thing, describe, is_number, is_tuple
from .views import Viewer, shape_of

_LONGEST_PLAIN_STEP = 16  # times any stride, it fits 64 bits


class _Cut(NamedTuple):
    """What a slice takes of an axis."""

    start: Scalar
    length: Scalar
    step: Scalar


def subscript(viewer: Viewer, view: View, index: Thing) -> View:
    """`view[index]`, where the index holds no loop variable."""
    if index is Ellipsis or (isinstance(index, Slice) and index.is_full):
        return view
    if is_tuple(index) and not index:
        if view.shape is not None:
            single = compare("==", scalars.size(view.shape), 1)
            viewer.imply(single, Need.ONE_ELEMENT(view.name))
        is_whole = view.shape is not None
        return viewer.made(
            view, Step("{}[()]", ()), scalars.shape(), None, ZERO, is_whole
        )
    items = list(index) if is_tuple(index) else [index]
    for item in items:
        if not (item is None or item is Ellipsis or isinstance(item, Slice)):
            _check_number(viewer, item)
    if sum(item is Ellipsis for item in items) > 1:
        raise error(Code.BAD_INDEX, viewer.span, "an index has one `...`", "remove one")
    is_plain = is_number(index) or (isinstance(index, Slice) and index.step is None)
    if view.shape is None and is_plain:
        return _take_from_pointer(viewer, view, index)
    if view.shape is None and isinstance(index, Slice) and index.stop is not None:
        stretch = _take_from_pointer(viewer, view, Slice(index.start, index.stop))
        rising = compare(">", as_int(index.step, viewer.span), 0)
        viewer.imply(rising, Need.POINTER_STEP())
        return subscript(viewer, stretch, Slice(None, None, index.step))
    return _take(viewer, view, items)


def slice_axis(viewer: Viewer, view: View, axis: Thing, piece: Slice) -> View:
    shape, strides = shape_of(view, viewer.span), view.known_strides
    at = viewer.axis(axis, scalars.rank(shape))
    cut = cut_of(viewer, piece, scalars.extent(shape, at))
    text, parts = _spelt(piece, ", ", "None")
    step = Step(f"dl.slice_axis({{}}, {{}}, {text})", (axis, *parts))
    if at == ZERO and view.strides is None and piece.step is None:
        return _take(viewer, view, [piece])
    stride = scalars.extent(strides, at)
    if cut.step != ONE:
        strides = scalars.spliced(strides, at, 1, integer("*", stride, cut.step))
    shape, moved = scalars.spliced(shape, at, 1, cut.length), integer(
        "*", cut.start, stride
    )
    return viewer.made(view, step, shape, strides, moved, _covers(piece))


def step_of(items: list[Thing]) -> Step:
    texts, parts = [], []
    for item in items:
        if isinstance(item, Slice):
            text, bounds = _spelt(item, ":", "")
        else:
            text = "..." if item is Ellipsis else "None" if item is None else "{}"
            bounds = [item] if is_number(item) else []
        texts.append(text)
        parts += bounds
    return Step(f"{{}}[{', '.join(texts)}]", tuple(parts))


def _spelt(piece: Slice, between: str, absent: str) -> tuple[str, list[Scalar]]:
    bounds = [piece.start, piece.stop, *([] if piece.step is None else [piece.step])]
    text = between.join(absent if bound is None else "{}" for bound in bounds)
    return text, [bound for bound in bounds if bound is not None]


def _check_number(viewer: Viewer, item: Thing) -> None:
    if not is_number(item):
        message = f"a tensor cannot be indexed by {describe(item)}"
        help = "use the loop's index, slices, ints, `None`, `...` or `()`"
        if isinstance(item, Value) and item.dtype.category == "bool":
            help = "choose elements with dl.where, as in `dl.where(x < 0, 0, x)`"
        raise error(Code.BAD_INDEX, viewer.span, message, help)
    as_int(item, viewer.span)


def _covers(item: Thing) -> bool:
    """Whether it keeps every index of its axis."""
    if not isinstance(item, Slice):
        return not is_number(item)
    is_open = item.start is None and item.stop is None
    return is_open and item.step in (None, scalars.constant(-1))


def cut_of(viewer: Viewer, piece: Slice, extent: Scalar) -> _Cut:
    """By Python's rules."""
    start, stop, step = (
        None if each is None else as_int(each, viewer.span)
        for each in (piece.start, piece.stop, piece.step)
    )
    if step is None:
        first = ZERO if start is None else integer("clamp", start, extent)
        length = integer("-", integer("clamp", stop, extent) if stop else extent, first)
        return _Cut(
            first, integer("maximum", length, 0) if start and stop else length, ONE
        )
    viewer.imply(compare("!=", step, 0), Need.STEP())
    rises, last = compare(">", step, 0), integer("-", extent, 1)
    first, end = (
        integer("slice_start", bound, step, extent) if bound else default
        for bound, default in (
            (start, choose(rises, ZERO, last)),
            (stop, choose(rises, extent, scalars.constant(-1))),
        )
    )
    first = viewer.code.share("start", first, viewer.span)
    length = integer("range_length", first, end, step)
    length = viewer.code.share("length", length, viewer.span)
    if not (step.is_constant and abs(step.value) <= _LONGEST_PLAIN_STEP):
        step = choose(compare(">", length, 1), step, ONE)
    return _Cut(first, length, step)


def _take(viewer: Viewer, view: View, items: list[Thing]) -> View:
    viewer.spreads |= any(item is None for item in items)
    shape, strides = shape_of(view, viewer.span), view.known_strides
    gap = next((at for at, item in enumerate(items) if item is Ellipsis), len(items))
    front, back = items[:gap], items[gap + 1 :]
    ahead, behind = (sum(item is not None for item in side) for side in (front, back))
    message = Need.LEAST_RANK_OF(view.name, ahead + behind)
    if ahead + behind:
        viewer.imply(compare(">=", scalars.rank(shape), ahead + behind), message)
    moved, sides = ZERO, []
    for side, axis in ((front, 0), (back, -behind)):
        extents, steps = [], []
        for item in side:
            extent, stride = scalars.extent(shape, axis), scalars.extent(strides, axis)
            cut = (
                _Cut(ZERO, ONE, ZERO)
                if item is None
                else _pick(viewer, view, item, extent)
            )
            moved = integer("+", moved, integer("*", cut.start, stride))
            axis += item is not None
            if not is_number(item):
                extents.append(cut.length)
                steps.append(integer("*", stride, cut.step))
        sides.append((scalars.shape(*extents), scalars.shape(*steps)))
    shape, strides = (
        scalars.concatenate(
            scalars.concatenate(
                before, scalars.subshape(of, ahead, -behind or MAX_RANK)
            ),
            after,
        )
        for of, before, after in zip((shape, strides), *sides, strict=True)
    )
    if any(item is None for item in items):
        viewer.imply(scalars.is_valid(shape), Need.FEW_AXES(MAX_RANK))
    is_dense = view.strides is None and _stays_dense(items)
    is_whole = all(map(_covers, items))
    taken = viewer.made(
        view, step_of(items), shape, None if is_dense else strides, moved, is_whole
    )
    keeps_rows = is_dense and len(items) == 1 and isinstance(items[0], Slice)
    return attrs.evolve(taken, group=view.group) if keeps_rows else taken


def _pick(viewer: Viewer, view: View, item: Thing, extent: Scalar) -> _Cut:
    if isinstance(item, Slice):
        return cut_of(viewer, item, extent)
    inside = both(
        compare("<", item, extent), compare(">=", item, integer("negative", extent))
    )
    viewer.imply(inside, Need.INDEX_INSIDE(view.name))
    return _Cut(integer("clamp", item, extent), ONE, ONE)


def _stays_dense(items: list[Thing]) -> bool:
    """Ints, then one slice with no step, and after it nothing that leaves a gap."""
    rest = [item for item in items if item is not None]
    while rest and is_number(rest[0]):
        rest.pop(0)
    if rest and isinstance(rest[0], Slice) and rest[0].step is None:
        rest.pop(0)
    return all(
        item is Ellipsis or (isinstance(item, Slice) and item.is_full) for item in rest
    )


def _take_from_pointer(viewer: Viewer, view: View, index: Thing) -> View:
    code, span = viewer.code, viewer.span
    first = index.start if isinstance(index, Slice) else index
    start = ZERO if first is None else as_int(first, span)
    viewer.imply(compare(">=", start, 0), Need.POINTER_INDEX())
    if overflow.range_of(start, code.ranges)[1] > overflow.MOST_ELEMENTS:
        near = compare("<=", start, overflow.MOST_ELEMENTS)
        viewer.imply(near, Need.ADDRESSABLE(view.name))
    shape: Scalar | None = None if isinstance(index, Slice) else scalars.shape()
    if isinstance(index, Slice) and index.stop is not None:
        length = integer("-", as_int(index.stop, span), start)
        shape = scalars.shape(code.checked(length, span))
        viewer.imply(scalars.is_valid(shape), Need.SLICE_ORDER())
    return viewer.made(view, step_of([index]), shape, None, start, is_whole=False)
