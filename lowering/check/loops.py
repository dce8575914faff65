"""What `x[index]` means under dl.tiles, dl.whole and dl.rows.

A loop only says how its operands line up. Its statements then take effect in order,
each on all of the data, as those outside a loop do.
"""

import functools
from collections.abc import Iterable

import attrs

from ..diagnostics import Code, Span, error
from ..ir import scalars
from ..ir.kernel import (
    EACH_ROW,
    SHARED_ROW,
    Map,
    Scratch,
    Value,
    View,
    Written,
    above_reductions,
    in_order,
    loads_in,
)
from ..ir.needs import Need
from ..ir.scalars import Scalar, both, compare, either, integer
from . import indexing, pairing
from .bodies import Body, Part, Recipe
from .host_code import HostCode
from .things import Iteration, Slice, Thing, is_number, is_tuple
from .values import Over, Values
from .views import Viewer, keeps_order, shape_of


def loop_shape(views: Iterable[View], span: Span) -> Scalar:
    """The views' broadcast shape. With no view there is nothing to go over."""
    shapes = list(dict.fromkeys(shape_of(view, span) for view in views))
    return functools.reduce(scalars.broadcast, shapes or [scalars.shape(scalars.ZERO)])


class Loop(Body):
    def __init__(
        self,
        code: HostCode,
        values: Values,
        recipes: dict[Scratch, Recipe],
        over: Iteration,
        staged: bool,
        span: Span,
    ) -> None:
        super().__init__(code, values, recipes, staged)
        self.shape = self._shape(over, span)
        self.written = Written(over.word, over.views, self.shape)
        self.align = over.align
        if self.shape.op == "broadcast":
            message = Need.OPERANDS_BROADCAST()
            code.imply(scalars.is_valid(self.shape), message, span)

    def _shape(self, over: Iteration, span: Span) -> Scalar:
        return loop_shape(over.views, span)

    def _lines_up(self, view: View, may_broadcast: bool, span: Span) -> Part:
        """A view of the loop's size pairs up with it in order; another is broadcast."""
        shape = shape_of(view, span)
        fits = compare("==", scalars.size(shape), scalars.size(self.shape))
        spreads = Scalar("broadcasts_to", "bool", (shape, self.shape))
        need = Need.LOOP_SIZE
        if may_broadcast:
            fits = either(fits, spreads) if keeps_order(view) else spreads
            need = Need.LOOP_BROADCAST
        elif not keeps_order(view):
            fits = both(fits, spreads)
            need = Need.LOOP_SHAPE
        self._code.imply(fits, need(view.name), span)
        return Part(view, self.shape)

    def _check_index(self, view: View, index: Thing, span: Span) -> None:
        is_single = index is None and shape_of(view, span) == scalars.shape()
        if index is not self.index and not is_single:
            message = f"in this loop, `{view.name}` takes the loop's index and no other"
            raise error(Code.BAD_INDEX, span, message, f"write `{view.name}[tile]`")

    def _read_back(self, stored: Value, shape: Scalar, span: Span) -> Value:
        if self._code.facts.same(stored.shape, shape):
            return stored
        return self._values.standing_for(stored, shape, span)

    def _space(self, op: str, value: Value, kept: Scalar, span: Span) -> Scalar:
        """The shape that a reduction of `value` goes over."""
        repeats = _repeats(value)
        space = functools.reduce(self._code.facts.broadcast, repeats, value.shape)
        multiple = value.multiple or bool(repeats)
        if multiple != 1 or space in (kept, scalars.shape()):
            message = f"dl.{op} needs a value with one element for each index"
            help = "for the greater or lesser of two, use dl.maximum or dl.minimum"
            raise error(Code.LENGTH_MISMATCH, span, message, help)
        if repeats and space.op == "broadcast":
            self._code.imply(scalars.is_valid(space), Need.OPERANDS_BROADCAST(), span)
        pairing.check_together(self._code, self.shape, value, span)
        return space

    def _holds_totals(self, view: View) -> bool:
        """Whether a reduction stored to `view` is stored as it is, not broadcast."""
        code = self._code
        if view.strides is not None or view.shape == self.shape:
            return False
        return not code.is_operator or view.parameter in code.path.shaped


class Tiles(Loop):
    def _shape(self, over: Iteration, span: Span) -> Scalar:
        shape = loop_shape(over.views, span)
        return scalars.subshape(shape, 0, -1) if over.views[0].group > 1 else shape

    def source(self, view: View, index: Thing, span: Span) -> Part:
        return self._part(view, index, True, span)

    def target(self, view: View, index: Thing, value: Value, span: Span) -> Part:
        pairing.check_together(self._code, self.shape, value, span)
        return self._part(view, index, False, span)

    def _part(self, view: View, index: Thing, may_broadcast: bool, span: Span) -> Part:
        self._check_index(view, index, span)
        if view.group == 1:
            return self._lines_up(view, may_broadcast and not _is_vector(view), span)
        total = integer("*", scalars.size(self.shape), view.group)
        fits = compare("==", scalars.size(view.known_shape), total)
        message = Need.LOOP_SIZE(view.name)
        self._code.imply(fits, message, span)
        return Part(view, self.shape, view.group)

    def _read_back(self, stored: Value, shape: Scalar, span: Span) -> Value:
        return stored

    def over(self, op: str, value: Value, span: Span) -> Over:
        message = f"dl.{op} under dl.tiles would depend on the tile's size"
        help = f"loop over dl.rows, or write `y[()] = dl.{op}(x)` with no loop"
        raise error(Code.MISPLACED, span, message, help)


class Whole(Loop):
    def source(self, view: View, index: Thing, span: Span) -> Part:
        self._check_index(view, index, span)
        if index is None:
            return Part(view, scalars.shape())
        return self._lines_up(view, not _is_vector(view), span)

    def target(self, view: View, index: Thing, value: Value, span: Span) -> Part:
        self._check_index(view, index, span)
        pairing.check_together(self._code, self.shape, value, span)
        is_total = value.multiple > 0 and value.shape == scalars.shape()
        if index is not None and not (is_total and self._holds_totals(view)):
            return self._lines_up(view, False, span)
        if value.shape != scalars.shape():
            raise _too_many(view, "each index", span)
        single = compare("==", scalars.size(shape_of(view, span)), 1)
        self._code.imply(single, Need.ONE_ELEMENT(view.name), span)
        return Part(view, scalars.shape())

    def over(self, op: str, value: Value, span: Span) -> Over:
        space = self._space(op, value, scalars.shape(), span)
        if not _repeats(value):
            loads = loads_in(in_order([value], above_reductions))
            own = scalars.size(loop_shape((load.view for load in loads), span))
            fits = compare("==", own, scalars.size(self.shape))
            self._code.imply(fits, Need.WHOLE_LAUNCH(op), span)
        return super().over(op, value, span)._replace(space=space)


class Rows(Loop):
    """Every operand has the loop's rows, and a width of its own."""

    @property
    def _kept(self) -> Scalar:
        return scalars.reduced(self.shape, scalars.ONE, scalars.TRUE)

    def is_transfer(self, index: Thing) -> bool:
        return index.is_full if isinstance(index, Slice) else super().is_transfer(index)

    def source(self, view: View, index: Thing, span: Span) -> Part:
        if isinstance(index, Slice):
            return self._shared_row(view, span)
        if index is not self.index:
            return self._columns(view, index, True, span)
        shape = shape_of(view, span)
        if self._code.facts.covers(self.shape, shape):
            return Part(view, self.shape)
        own, loop = scalars.columns(shape), scalars.columns(self.shape)
        return self._rows(
            view, scalars.choose(compare("==", own, 1), loop, own), True, span
        )

    def target(self, view: View, index: Thing, value: Value, span: Span) -> Part:
        if isinstance(index, Slice):
            message = f"every row would write `{view.name}[:]`"
            raise error(Code.BAD_INDEX, span, message, f"write `{view.name}[row]`")
        pairing.check_together(self._code, self.shape, value, span)
        is_total = value.multiple > 0 and value.shape == self._kept
        if index is not self.index:
            part = self._columns(view, index, False, span)
        elif is_total and self._holds_totals(view):
            part = self._one_a_row(view, span)
        else:
            part = self._rows(view, scalars.columns(shape_of(view, span)), False, span)
        if part.shape == self._kept and value.shape not in (
            self._kept,
            scalars.shape(),
        ):
            raise _too_many(view, "each row", span)
        fits = Scalar("broadcasts_to", "bool", (value.shape, part.shape))
        if value.shape != self._kept:
            self._code.imply(fits, Need.COLUMNS(view.name), span)
        return part

    def over(self, op: str, value: Value, span: Span) -> Over:
        space = self._space(op, value, self._kept, span)
        return Over(space, scalars.ONE, scalars.TRUE, self._kept)

    def _with_width(self, width: Scalar, name: str, span: Span) -> Scalar:
        if width == scalars.columns(self.shape):
            return self.shape
        shape = scalars.with_columns(self.shape, width)
        return self._code.share(f"{name}_rows", shape, span)

    def _rows(self, view: View, width: Scalar, may_broadcast: bool, span: Span) -> Part:
        shape, facts = view.known_shape, self._code.facts
        if facts.same(shape, self.shape):
            return Part(view, self.shape)
        own, rows = (scalars.subshape(each, 0, -1) for each in (shape, self.shape))
        lined_up = self._with_width(width, view.name, span)
        if not facts.same(own, rows):
            fits = compare("==", scalars.size(own), scalars.size(rows))
            spreads = Scalar("broadcasts_to", "bool", (own, rows))
            if may_broadcast:
                same_width = compare("==", scalars.columns(shape), width)
                fits = both(fits, same_width)
                fits = either(fits, spreads) if keeps_order(view) else spreads
            elif not keeps_order(view):
                fits = both(fits, spreads)
            message = Need.LOOP_ROWS(view.name)
            self._code.imply(fits, message, span)
        return Part(view, lined_up)

    def _columns(self, view: View, index: Thing, reads: bool, span: Span) -> Part:
        cut = index[1] if is_tuple(index) and len(index) == 2 else None
        if not (isinstance(cut, Slice) or is_number(cut)) or index[0] is not self.index:
            message = f"`{view.name}` cannot be used like this under dl.rows"
            help = "write x[row], x[row, a:b], x[row, 0] for one a row, or x[:] for all"
            raise error(Code.BAD_INDEX, span, message, help)
        if cut == scalars.ZERO and view.strides is None:
            if reads:
                pairing.check_one_a_row(self._code, self.shape, view, span)
            return self._one_a_row(view, span)
        if not isinstance(cut, Slice):
            message = "under dl.rows, the one element of a row is `[row, 0]`"
            raise error(
                Code.BAD_INDEX, span, message, "take a slice: `[row, i : i + 1]`"
            )
        if cut.is_full:
            width = scalars.columns(shape_of(view, span))
            return (
                self.source(view, self.index, span)
                if reads
                else self._rows(view, width, False, span)
            )
        viewer = Viewer(self._code, span)
        width = scalars.columns(shape_of(view, span))
        viewer.imply(
            compare(">=", scalars.rank(view.known_shape), 1),
            Need.LEAST_RANK_OF(view.name, 1),
        )
        whole = self._rows(view, width, reads, span)
        if self._code.facts.same(whole.shape, view.known_shape):
            view = viewer.made(view, EACH_ROW, whole.shape, view.strides)
        else:
            view = viewer.fitted(view, whole.shape, EACH_ROW)
        view = indexing.subscript(viewer, view, (Ellipsis, cut))
        return Part(view, view.known_shape)

    def _one_a_row(self, view: View, span: Span) -> Part:
        rows = scalars.size(scalars.subshape(self.shape, 0, -1))
        fits = compare("==", scalars.size(shape_of(view, span)), rows)
        self._code.imply(fits, Need.ONE_A_ROW(view.name), span)
        return Part(view, self._kept)

    def _shared_row(self, view: View, span: Span) -> Part:
        shape = shape_of(view, span)
        width = scalars.columns(shape)
        is_row = compare("==", scalars.size(shape), width)
        self._code.imply(is_row, Need.ALONG_ROWS(view.name), span)
        view = attrs.evolve(view, steps=(*view.steps, SHARED_ROW))
        if self._code.facts.covers(self.shape, shape) or self._is_as_wide(shape):
            return Part(view, self.shape)
        return Part(view, self._with_width(width, view.name, span))

    def _is_as_wide(self, shape: Scalar) -> bool:
        return self._code.facts.same(shape, scalars.shape(scalars.columns(self.shape)))


LOOPS: dict[str, type[Loop]] = {"tiles": Tiles, "whole": Whole, "rows": Rows}


def _is_vector(view: View) -> bool:
    """A BLAS vector of one element is not broadcast."""
    return view.strides is not None and any(
        step.text.startswith("dl.strided") for step in view.steps[-1:]
    )


def _repeats(value: Value) -> list[Scalar]:
    """The shapes over which the parts of `value` that were read back are repeated."""
    return [
        each.detail
        for each in in_order([value], above_reductions)
        if isinstance(each, Map) and each.detail.kind == "shape"
    ]


def _too_many(view: View, each: str, span: Span) -> Exception:
    one = "one element a row" if each == "each row" else "one element"
    message = f"`{view.name}` takes {one} here, and the value has one for each index"
    return error(Code.LENGTH_MISMATCH, span, message, "reduce it, as with dl.sum")
