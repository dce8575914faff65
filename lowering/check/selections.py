"""`x[mask]`, whose length depends on the data.

A selection is all of `x` beside the mask, so elementwise work needs no length. Only an
output moves the chosen rows together.
"""

from collections.abc import Callable

from ...dsl import scans
from ..diagnostics import Code, Span, error
from ..dtypes import BOOL, INT32, INT64
from ..ir import leaves, scalars
from ..ir.kernel import Value, View
from ..ir.needs import Need
from ..ir.scalars import ZERO, Scalar, compare, integer
from ..limits import MAX_RANK
from . import arrays, indexed, leaf_calls, operators, output_shapes
from .context import Context
from .things import Selection, Thing

_EVERY = scalars.constant(scalars.ALL_AXES)


def is_mask(index: Thing) -> bool:
    return isinstance(index, View | Value) and index.dtype == BOOL


def select(context: Context, x: Thing, mask: Thing, span: Span) -> Selection:
    whole, chosen = (arrays.array(context, each, span) for each in (x, mask))
    first = scalars.subshape(whole.shape, 0, scalars.rank(chosen.shape))
    if not context.code.facts.same(whole.shape, chosen.shape):
        context.code.imply(compare("==", first, chosen.shape), Need.MASK_FITS(), span)
    return Selection(whole, chosen)


def load_at(context: Context, x: Thing, index: Selection, span: Span) -> Selection:
    """`x[index]`. The indices that are left out are harmless, as any index is."""
    return Selection(indexed.load(context, x, index.whole, span), index.mask)


def elementwise(
    context: Context, span: Span, apply: Callable[..., Thing], *things: Thing
) -> Thing:
    """`apply(*things)`, which is a selection if any of them is."""
    first = next((each for each in things if isinstance(each, Selection)), None)
    if first is None:
        return apply(*things)
    made = apply(*(_beside(context, first, each, span) for each in things))
    return Selection(made, first.mask) if operators.is_value(made) else made


def _beside(context: Context, first: Selection, thing: Thing, span: Span) -> Thing:
    """An operand that meets all of the array as it would meet the chosen rows."""
    code = context.code
    rank = scalars.rank(arrays.shape_of(context, first.whole, span))
    if isinstance(thing, Selection):
        if thing.mask is not first.mask:
            message = "these have different masks, so their lengths may differ"
            help = "give the mask a name, and select with that each time"
            raise error(Code.LENGTH_MISMATCH, span, message, help)
        own = scalars.rank(arrays.shape_of(context, thing.whole, span))
        if own != rank:
            code.imply(compare("==", own, rank), Need.SELECTED_RANKS(), span)
        return thing.whole
    if isinstance(thing, View) or operators.is_value(thing):
        own = scalars.rank(arrays.shape_of(context, thing, span))
        of_row = integer("-", rank, scalars.rank(first.mask.shape))
        if own != ZERO:
            code.imply(compare("<=", own, of_row), Need.FITS_A_ROW(), span)
    return thing


def size(context: Context, selection: Selection, span: Span) -> Value:
    """As an int64 value."""
    width = scalars.size(_row_shape(context, selection, span))
    return context.values.binary("*", _length(context, selection, span), width, span)


def store(context: Context, y: View, mask: Thing, thing: Thing, span: Span) -> None:
    """`y[mask] = thing`."""
    old = select(context, y, mask, span)
    ones = scalars.reduced(_row_shape(context, old, span), _EVERY, scalars.TRUE)
    shape = context.code.share("mask", scalars.concatenate(old.mask.shape, ones), span)
    chosen = arrays.reshaped(context, old.mask, shape, span)
    new = context.values.coerce(_beside(context, old, thing, span), y.dtype, span)
    fits = Scalar("broadcasts_to", "bool", (new.shape, y.known_shape))
    context.code.imply(fits, Need.UPDATES_FIT(), span)
    updated = context.values.where(chosen, new, old.whole, span)
    context.body.store(y, None, updated, span, span)


def assign(context: Context, y: View, selection: Selection, span: Span) -> None:
    """`y` gets room for every row. The chosen ones come first, and then zeros."""
    code, values = context.code, context.values
    output_shapes.check_may_count(code, y, span)
    most = scalars.size(selection.mask.shape)
    shape = scalars.concatenate(
        scalars.shape(most), _row_shape(context, selection, span)
    )
    code.set_shape(y.parameter, shape, span)
    y = code.with_shape(y, span)
    whole = values.coerce(selection.whole, y.dtype, span)
    rows = arrays.reshaped(context, whole, y.known_shape, span)
    mask = arrays.reshaped(context, selection.mask, scalars.shape(most), span)
    chosen = indexed.load(context, rows, _positions(context, mask, span), span)
    context.body.store(y, None, chosen, span, span)
    output_shapes.report(context, y.parameter, _length(context, selection, span), span)


def _positions(context: Context, mask: Value, span: Span) -> Value:
    """Those at which a flat mask is true, and then some that are outside it."""
    ones = leaf_calls.table(context, context.values.astype(mask, INT32, span), span)
    sums = operators.call_library(context, scans.cumsum, span, ones)
    return leaf_calls.call(
        context,
        leaves.LOCATE,
        INT32,
        mask.shape,
        span,
        tables=(ones, leaf_calls.table(context, sums, span)),
        numbers=(scalars.size(mask.shape),),
    )


def _row_shape(context: Context, selection: Selection, span: Span) -> Scalar:
    shape, mask = arrays.shape_of(context, selection.whole, span), selection.mask
    if context.code.facts.same(shape, mask.shape):
        return scalars.shape()
    return scalars.subshape(shape, scalars.rank(mask.shape), MAX_RANK)


def _length(context: Context, selection: Selection, span: Span) -> Value:
    values, mask = context.values, selection.mask
    few = compare("<", scalars.size(mask.shape), 2**31)
    context.code.imply(few, Need.POSITIONS_FIT(), span)
    count = values.astype(mask, INT32, span)
    if mask.shape != scalars.shape():
        over = context.body.over("sum", count, span)
        count = values.reduce("sum", count, over, span)
    values.name(count, "length", is_authors=False)
    return values.astype(count, INT64, span)
