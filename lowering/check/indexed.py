"""Loads and stores at integer arrays: `x[i, j]`, dl.take, dl.add_at and their like.

Each sees its array as rows of one width, and works out which row each index names, or
-1 for one that is outside. So the two leaves never see the author's indices.
"""

import functools
from collections.abc import Callable, Iterable
from typing import NamedTuple

from ...dsl import primitives, symbols
from .. import dtypes
from ..diagnostics import Code, Span, error
from ..dtypes import BOOL, FLOAT32, INT32, DType
from ..ir import leaves, scalars
from ..ir.kernel import Load, Map, Value, View, in_order, loads_in, through_scratch
from ..ir.needs import Need
from ..ir.scalars import ONE, ZERO, Scalar, compare, integer
from ..limits import MAX_RANK
from . import arrays, indexing, leaf_calls, operators
from .bodies import write_to_input
from .context import Context
from .things import Argument, Choice, Slice, Thing, is_number, is_tuple, mismatch
from .views import Viewer

_LAST = scalars.constant(-1)
_WHOLE = Slice(None, None)
_BITS = {1: dtypes.UINT8, 2: dtypes.INT16, 4: INT32, 8: dtypes.INT64}
_COMBINERS = {
    "add": symbols.add,
    "multiply": symbols.multiply,
    "maximum": primitives.maximum,
    "minimum": primitives.minimum,
}


class _Picked(NamedTuple):
    """The rows that indices pick of `array`, each from a batch of its own rows."""

    array: Thing
    rows: Value
    shape: Scalar  # of all their elements
    width: Scalar
    batch: Scalar  # how many rows a batch has,
    picks: Scalar  # and how many are picked of it
    indices: list[tuple[str, Scalar]]  # as a LeafCall has them


def has_arrays(index: Thing) -> bool:
    return any(map(_is_array, index if is_tuple(index) else [index]))


def _is_array(item: Thing) -> bool:
    return isinstance(item, View | Value | Choice)


# The words


def load(context: Context, x: Thing, index: Thing, span: Span) -> Value:
    return _taken(context, _subscript(context, x, index, span), span)


def store(context: Context, y: View, index: Thing, thing: Thing, span: Span) -> None:
    picked = _subscript(context, _target(context, y, span), index, span)
    _update(context, picked, thing, None, span)


def _take(
    context: Context, span: Span, x: Argument, indices: Argument, axis: Argument
) -> Value:
    array, at = _with_axis(context, x.thing, axis.thing, span)
    index = _index(context, *indices)
    return _taken(context, _at_axes(context, array, at, [index], span), span)


def _take_along_axis(
    context: Context, span: Span, x: Argument, indices: Argument, axis: Argument
) -> Thing:
    array, at = _with_axis(context, x.thing, axis.thing, span)
    picked = _along(context, array, _index(context, *indices), at, span)
    return _moved_axis(context, _taken(context, picked, span), _LAST, at, span)


def _put_along_axis(context: Context, span: Span, *arguments: Argument) -> Thing:
    y, indices, values, axis, combine, _ = arguments
    target = _target(context, *y)
    array, at = _with_axis(context, target, axis.thing, span)
    index = _index(context, *indices)
    picked = _along(context, array, index, at, span)
    own = scalars.subshape(arrays.shape_of(context, picked.array, span), 0, -1)
    agree = compare("==", scalars.subshape(picked.shape, 0, -1), own)
    context.code.imply(agree, Need.INDICES_FIT(getattr(target, "name", "y")), span)
    thing = context.operand(*values)
    if isinstance(thing, Value) and thing.shape != scalars.shape():
        to = _moved_axis(context, picked.rows, _LAST, at, span).shape
        thing = _moved_axis(context, _spread(context, thing, to, span), at, _LAST, span)
    made = _update(context, picked, thing, _combiner(context, *combine), span)
    if made is None:
        return None
    if context.operand(*axis) is None:
        whole = arrays.shape_of(context, target, span)
        return arrays.reshaped(context, made, whole, span)
    return _moved_axis(context, made, _LAST, at, span)


def _combine_at(name: str, context: Context, span: Span, *arguments: Argument) -> Thing:
    y, (index, place), values, _ = arguments
    target = _target(context, *y)
    if isinstance(target, Value) or not has_arrays(index):
        items = index if is_tuple(index) else (index,)
        index = tuple(_index(context, each, place) for each in items)
    picked = _subscript(context, target, index, span)
    return _update(context, picked, context.operand(*values), name, span)


def _combiner(context: Context, thing: Thing, span: Span) -> str | None:
    thing = context.decided(thing, span)
    for name, function in _COMBINERS.items():
        if thing is function or (isinstance(thing, str) and thing == name):
            return name
    if thing is not None:
        help = f"give None, or one of {', '.join(f'dl.{name}' for name in _COMBINERS)}"
        raise mismatch(span, "a way to combine", thing, help)
    return None


def _target(context: Context, y: Thing, span: Span) -> View | Value:
    if not isinstance(y, View):
        return arrays.array(context, y, span)
    context.check_may_store(span)
    if not y.writable:
        raise write_to_input(y, span)
    return context.code.with_shape(y, span)


# From indices to rows


def _index(context: Context, thing: Thing, span: Span) -> Value:
    """As int32. One that does not fit is outside every axis, and stays so."""
    value = arrays.array(context, thing, span)
    if value.dtype.category != "int":
        help = "convert it, as in `.astype(dl.int32)`"
        if value.dtype == BOOL:
            help = "a mask stands alone in its brackets, as in `x[:, 0][mask]`"
        message = f"an index is an integer, and this is {value.dtype}"
        raise error(Code.BAD_INDEX, span, message, help)
    return operators.convert(context, value, INT32, True, span)


def _with_axis(
    context: Context, x: Thing, axis: Thing, span: Span
) -> tuple[Thing, Scalar]:
    """No axis is that of the flattened array."""
    axis = context.operand(axis, span)
    if axis is None:
        return arrays.reshaped(context, x, scalars.shape(_LAST), span), ZERO
    rank = scalars.rank(arrays.shape_of(context, x, span))
    at = Viewer(context.code, span).axis(axis, rank)
    return x, axis if axis == _LAST else at


def _moved_axis(
    context: Context, x: Thing, source: Thing, target: Thing, span: Span
) -> Thing:
    if source == target:
        return x
    return arrays.moved(context, x, lambda by, v: by.moveaxis(v, source, target), span)


def _subscript(context: Context, x: Thing, index: Thing, span: Span) -> _Picked:
    """As in NumPy, the indices' axes come first unless they stand side by side."""
    arrays.check_outside_loops(context, span)
    items = list(index) if is_tuple(index) else [index]
    basic = tuple(_WHOLE if _is_array(item) else item for item in items)
    x = arrays.moved(context, x, lambda by, v: indexing.subscript(by, v, basic), span)
    left = [item for item in items if not is_number(item)]
    gap = next((at for at, item in enumerate(left) if item is Ellipsis), len(left))
    axes = tuple(
        scalars.constant(at if at < gap else at - len(left))
        for at, item in enumerate(left)
        if _is_array(item)
    )
    places = [n for n, item in enumerate(items) if _is_array(item) or is_number(item)]
    if places[-1] - places[0] >= len(places):
        front = tuple(map(scalars.constant, range(len(axes))))
        x, axes = _moved_axis(context, x, axes, front, span), front
    indices = [_index(context, item, span) for item in items if _is_array(item)]
    return _at_axes(context, x, axes[0], indices, span)


def _at_axes(
    context: Context, x: Thing, first: Scalar, indices: list[Value], span: Span
) -> _Picked:
    """Each index is for one axis, from `first` on."""
    code, values = context.code, context.values
    shape = arrays.shape_of(context, x, span)
    first = Viewer(code, span).axis(first, scalars.rank(shape))
    last = integer("+", first, len(indices))
    outer, inner = (
        scalars.subshape(shape, *ends) for ends in ((0, first), (last, MAX_RANK))
    )
    extents = [
        scalars.extent(shape, integer("+", first, n)) for n in range(len(indices))
    ]
    rows = _rows(context, indices, extents, outer, span, one_batch=True)
    picked = code.share("picked", scalars.concatenate(outer, rows.own), span)
    result = code.share("picked", scalars.concatenate(picked, inner), span)
    code.imply(scalars.is_valid(result), Need.FEW_AXES(MAX_RANK), span)
    return _Picked(
        x,
        values.shaped(rows.value, picked, span),
        result,
        scalars.size(inner),
        rows.batch,
        scalars.size(rows.own),
        rows.indices,
    )


def _along(
    context: Context, x: Thing, index: Value, axis: Scalar, span: Span
) -> _Picked:
    """With `axis` last, so that the elements that one tile picks lie close together."""
    rank = scalars.rank(arrays.shape_of(context, x, span))
    same = compare("==", rank, scalars.rank(index.shape))
    context.code.imply(same, Need.INDICES_RANK(), span)
    x, index = (_moved_axis(context, each, axis, _LAST, span) for each in (x, index))
    shape = arrays.shape_of(context, x, span)
    outer = scalars.subshape(shape, 0, -1)
    rows = _rows(context, [index], [scalars.columns(shape)], outer, span)
    picks = scalars.columns(index.shape)
    shape = rows.value.shape
    return _Picked(x, rows.value, shape, ONE, rows.batch, picks, rows.indices)


class _Rows(NamedTuple):
    value: Value
    own: Scalar  # the shape of the indices
    batch: Scalar
    indices: list[tuple[str, Scalar]]


def _rows(
    context: Context,
    indices: list[Value],
    extents: list[Scalar],
    outer: Scalar,
    span: Span,
    one_batch: bool = False,
) -> _Rows:
    """There is a batch for each index of `outer`. With `one_batch`, the indices are
    those of one batch and serve all; else their last axis goes with each."""
    code, values = context.code, context.values

    def of(symbol: str, left: Thing, right: Thing) -> Value:
        return values.binary(symbol, left, right, span)

    whole = scalars.concatenate(outer, scalars.shape(*extents))
    batch = scalars.size(scalars.shape(*extents))
    for count in (*extents, scalars.size(whole)):
        code.imply(compare("<", count, 2**31), Need.POSITIONS_FIT(), span)
    places, tests = [], []
    for index, extent in zip(indices, extents, strict=True):
        place = values.where(of("<", index, ZERO), of("+", index, extent), index, span)
        places.append(place)
        tests.append(of("&", of(">=", place, ZERO), of("<", place, extent)))
    row = places[0]
    for place, extent in zip(places[1:], extents[1:], strict=True):
        row = of("+", of("*", row, extent), place)
    own = row.shape
    if outer != scalars.shape():
        every = scalars.constant(scalars.ALL_AXES)
        ones = scalars.reduced(own, every, scalars.TRUE)
        shape = scalars.concatenate(outer, ones if one_batch else scalars.shape(ONE))
        code.imply(scalars.is_valid(shape), Need.FEW_AXES(MAX_RANK), span)
        starts = arrays.positions(context, code.share("batches", shape, span), span)
        row = of("+", of("*", starts, batch), row)
    inside = functools.reduce(functools.partial(of, "&"), tests)
    made = values.where(inside, row, _LAST, span)
    values.name(made, "rows", is_authors=False)
    sources = [
        (name, extent)
        for index, extent in zip(indices, extents, strict=True)
        for name in _tensors_in(index)
    ]
    return _Rows(made, own, batch, sources)


def _tensors_in(index: Value) -> list[str]:
    """Those that it is worked out from by integer arithmetic alone."""

    def sources(value: Value) -> Iterable[Value]:
        is_plain = isinstance(value, Load | Map) and value.dtype.category == "int"
        return through_scratch(value) if is_plain else ()

    views = (load.view for load in loads_in(in_order([index], sources)))
    return [v.parameter for v in views if v.parameter and v.dtype.category == "int"]


# The two leaves


def _taken(context: Context, picked: _Picked, span: Span) -> Value:
    values, source = context.values, arrays.array(context, picked.array, span)
    table = leaf_calls.table(context, source, span)
    bits = _as_bits(context, table, span)
    taken = leaf_calls.call(
        context,
        leaves.TAKE,
        bits.dtype,
        picked.shape,
        span,
        tables=(bits, leaf_calls.table(context, picked.rows, span)),
        numbers=(picked.width, scalars.size(table.shape)),
        indices=picked.indices,
        finish=lambda made: values.view(made, table.dtype, span),
    )
    return values.astype(taken, source.dtype, span, rounded=False)


def _update(
    context: Context, picked: _Picked, thing: Thing, combine: str | None, span: Span
) -> Value | None:
    """A tensor is stored to. A value never changes, so the result is a new one."""
    updated = _scattered(context, picked, thing, combine, span)
    if not isinstance(picked.array, View):
        return updated
    context.body.store(picked.array, None, updated, span, span)
    return None


def _scattered(
    context: Context, picked: _Picked, thing: Thing, combine: str | None, span: Span
) -> Value:
    """The array with its picked elements replaced by `thing`, or combined with it."""
    values, old = context.values, arrays.array(context, picked.array, span)
    dtype = old.dtype
    new = values.coerce(thing, dtype, span)
    new = _spread(context, arrays.array(context, new, span), picked.shape, span)
    if combine:
        wide = _combining_type(combine, dtype, span)
        old, new = (values.astype(each, wide, span) for each in (old, new))
        updates = leaf_calls.table(context, new, span)
    else:
        stored = leaf_calls.table(context, values.rounded(new, span), span)
        updates = _as_bits(context, stored, span)
        old = values.view(old, updates.dtype, span)

    def finish(made: Value) -> Value:
        if not combine:
            return values.view(made, dtype, span)
        if dtype.category == "int" and dtype != made.dtype:
            return operators.wrap(context, made, dtype, span)
        return values.astype(made, dtype, span)

    in_vectors = updates.dtype in (FLOAT32, INT32) if combine else dtype.size > 1
    return leaf_calls.call(
        context,
        leaves.SCATTER if in_vectors else leaves.SCALAR_SCATTER,
        updates.dtype,
        old.shape,
        span,
        tiles=(old,),
        tables=(leaf_calls.table(context, picked.rows, span), updates),
        numbers=(picked.width, picked.batch, picked.picks),
        detail=f"k{(combine or 'replace').title()}",
        combines=combine is not None,
        indices=picked.indices,
        finish=finish,
    )


def _spread(context: Context, value: Value, shape: Scalar, span: Span) -> Value:
    if not context.code.facts.covers(shape, value.shape):
        fits = Scalar("broadcasts_to", "bool", (value.shape, shape))
        context.code.imply(fits, Need.UPDATES_FIT(), span)
    return context.values.shaped(value, shape, span)


def _as_bits(context: Context, table: Load, span: Span) -> Load:
    if table.dtype.size not in _BITS:
        message = f"{table.dtype} cannot be indexed by an array"
        raise error(Code.TYPE_MISMATCH, span, message, "view it as pairs of float64")
    return leaf_calls.viewed(context, table, _BITS[table.dtype.size])


def _combining_type(combine: str, dtype: DType, span: Span) -> DType:
    if dtype.category == "complex" or dtype == dtypes.FLOAT64:
        help = "it takes integers, and floats of up to 32 bits"
        message = f"`{combine}` at indices does not apply to {dtype}"
        raise error(Code.TYPE_MISMATCH, span, message, help)
    if dtype.size >= 4:
        return dtype
    return FLOAT32 if dtype.category in ("float", "bool") else INT32


PRIMITIVES: dict[str, Callable[..., Thing]] = {
    "take": _take,
    "take_along_axis": _take_along_axis,
    "put_along_axis": _put_along_axis,
    **{f"{name}_at": functools.partial(_combine_at, name) for name in _COMBINERS},
}
