"""dl.concatenate and dl.split, where a call decides the number of parts."""

from collections.abc import Callable

from ..diagnostics import Span
from ..ir import scalars, scratch
from ..ir.kernel import Value, View
from ..ir.needs import Need
from ..ir.scalars import ZERO, Scalar, choose, compare, integer
from ..limits import MAX_ITEMS
from . import arrays, lists, numbers, sequences
from .context import Context
from .indexing import slice_axis
from .things import Argument, Sequence, Slice, Thing, is_list
from .views import FREE, Viewer


def concatenate(context: Context, items: Argument, axis: Thing, span: Span) -> Value:
    """One loop finds the shape, and another stores the parts to the workspace."""
    code, viewer = context.code, Viewer(context.code, span)
    parts = sequences.sequence(context, *items)

    def array(thing: Thing) -> Value:
        if axis is None:
            thing = arrays.reshaped(context, thing, scalars.shape(FREE), span)
        return arrays.array(context, thing, span)

    code.imply(compare(">", parts.length, 0), Need.SOME_ITEM(parts.name), span)
    first = array(parts.at(ZERO, span))
    at = viewer.axis(axis or ZERO, scalars.rank(first.shape))

    def after(start: Scalar, part: Value) -> Thing:
        return numbers.binary(code, "+", start, scalars.extent(part.shape, at), span)

    def measure(start: Scalar, item: Callable[[], Thing]) -> Thing:
        part = array(item())
        wanted = scalars.spliced(first.shape, at, 1, scalars.extent(part.shape, at))
        code.imply(compare("==", wanted, part.shape), Need.PARTS_AGREE(), span)
        return after(start, part)

    length = sequences.fold(context, parts, ZERO, measure, "length", span)
    shape = code.share(
        "joined_shape", scalars.spliced(first.shape, at, 1, length), span
    )
    code.imply(scalars.is_valid(shape), Need.JOINED_SIZE(), span)
    dtype = scratch.holding_type(first)
    joined = View(
        code.temporary("joined", dtype, shape, span), dtype, shape, name="joined"
    )

    def store(start: Scalar, item: Callable[[], Thing]) -> Thing:
        part = array(item())
        stop = after(start, part)
        context.body.put(
            slice_axis(viewer, joined, at, Slice(start, stop)), part, None, span
        )
        return stop

    sequences.fold(context, parts, ZERO, store, "start", span)
    return arrays.read(context, joined, first.dtype, span)


def split(
    context: Context, x: Thing, sections: Scalar, axis: Thing, span: Span
) -> Sequence:
    """`sections` is their number, or a list of the positions between them."""
    code, viewer = context.code, Viewer(context.code, span)
    shape = arrays.shape_of(context, x, span)
    extent = scalars.extent(shape, viewer.axis(axis, scalars.rank(shape)))
    count = integer("+", scalars.length(sections), 1) if is_list(sections) else sections
    name = lists.name_of(sections)
    code.imply(
        numbers.within(count, 1, MAX_ITEMS), Need.SECTIONS(name, MAX_ITEMS), span
    )
    if is_list(sections):
        numbers.as_int(scalars.item(sections, 0), span)
    else:
        is_even = compare("==", integer("%", extent, count), 0)
        code.imply(is_even, Need.SPLITS_EVENLY(name), span)

    def bound(index: Scalar) -> Scalar:
        if not is_list(sections):
            return integer("*", integer("//", extent, count), index)
        between = scalars.item(sections, integer("-", index, 1))
        inner = choose(compare("==", index, count), extent, between)
        return choose(compare("==", index, 0), ZERO, inner)

    def part(index: Scalar, span: Span) -> Thing:
        start = code.share("start", bound(index), span)
        piece = Slice(start, code.share("stop", bound(integer("+", index, 1)), span))
        return arrays.moved(
            context, x, lambda by, v: slice_axis(by, v, axis, piece), span
        )

    return Sequence(count, part, "the parts")
