"""The primitives and methods that make, view, join and store arrays."""

import functools
from collections.abc import Callable

from .. import dtypes
from ..diagnostics import Code, Span, error
from ..ir import scalars
from ..ir.kernel import Value, View
from ..ir.needs import Need
from ..ir.scalars import Scalar, both, compare, either, integer
from . import (
    arrays,
    indexed,
    indexing,
    joins,
    numbers,
    operators,
    reductions,
    row_leaves,
    selections,
    sequences,
    views,
)
from .context import Context
from .host_code import HostCode
from .tensor_lists import TensorList
from .things import (
    Argument,
    Selection,
    Slice,
    Thing,
    as_dtype,
    is_number,
    is_tuple,
    mismatch,
)

Handler = Callable[..., Thing]  # (context, span, *arguments)


def _viewing(method: Callable[..., View]) -> Handler:
    """For a method of Viewer that takes its arguments as the author gives them."""

    def handler(context: Context, span: Span, x: Argument, *more: Argument) -> Thing:
        things = [each.thing for each in more]
        return arrays.moved(
            context, x.thing, lambda by, v: method(by, v, *things), span
        )

    return handler


def _slice_axis(by: views.Viewer, view: View, axis: Thing, *bounds: Thing) -> View:
    return indexing.slice_axis(by, view, axis, Slice(*bounds))


def _broadcast_to(by: views.Viewer, view: View, shape: Thing) -> View:
    return by.broadcast_to(view, views.new_shape([shape], by.span))


def _as_strided(
    context: Context,
    span: Span,
    x: Argument,
    shape: Argument,
    strides: Argument,
    offset: Argument,
) -> Thing:
    given = (
        numbers.as_shape(*shape),
        numbers.as_shape(*strides),
        numbers.as_int(*offset),
    )
    return arrays.laid_over(
        context, x.thing, lambda by, view: by.as_strided(view, *given), span, dense=True
    )


def reshape(context: Context, span: Span, x: Argument, /, *shape: Argument) -> Thing:
    wanted = views.new_shape([each.thing for each in shape], span)
    return arrays.reshaped(context, x.thing, wanted, span)


def assign(context: Context, span: Span, y: Argument, /, value: Argument) -> None:
    code, target = context.code, y.thing
    context.check_may_store(span)
    if isinstance(target, TensorList):
        return _assign_each(context, target, value, span)
    if context.body.written:
        message = "`assign` stores a whole tensor, so it stands outside any loop"
        raise error(Code.MISPLACED, span, message, f"write `{target.name}[tile] = ...`")
    thing = context.operand(*value)
    if isinstance(thing, Selection):
        return selections.assign(context, target, thing, span)
    if isinstance(thing, Value):
        stored = arrays.array(context, thing, value.span)
    else:
        stored = context.values.coerce(thing, target.dtype, value.span)
    if code.is_unshaped(target):
        code.set_shape(target.parameter, stored.shape, span)
    view = code.with_shape(target, span)
    same = compare("==", views.shape_of(view, span), stored.shape)
    code.imply(same, Need.ASSIGNED_SHAPE(view.name), span)
    context.body.store(view, None, stored, span, value.span)


def _assign_each(
    context: Context, ys: TensorList, values: Argument, span: Span
) -> None:
    code, given = context.code, values.thing
    arrays.check_outside_loops(context, span)
    items: Thing = given if is_tuple(given) else sequences.sequence(context, *values)
    length = scalars.constant(len(items)) if is_tuple(items) else items.length
    if ys.may_set_length:
        ys.set_length(length, span)
    ys.use(span)
    code.imply(
        compare("==", ys.length, length), Need.ASSIGNED_LENGTH(ys.tensor.name), span
    )

    def store(index: Scalar, item: Callable[[], Thing]) -> Scalar:
        assign(
            context,
            span,
            Argument(ys.at(index, span), span),
            Argument(item(), values.span),
        )
        return integer("+", index, 1)

    sequences.fold(context, items, scalars.ZERO, store, "stored", span)


def _full(
    context: Context, span: Span, shape: Argument, fill: Argument, dtype: Argument
) -> Value:
    wanted, thing = views.new_shape([shape.thing], shape.span), context.operand(*fill)
    if dtype.thing is not None:
        thing = context.values.explicit(thing, as_dtype(dtype), span)
    value = arrays.array(context, thing, span)
    fits = Scalar("broadcasts_to", "bool", (value.shape, wanted))
    message = Need.FILL()
    context.code.imply(both(scalars.is_valid(wanted), fits), message, span)
    return context.values.shaped(value, wanted, span)


def _filled(number: int) -> Handler:
    def handler(
        context: Context, span: Span, shape: Argument, dtype: Argument
    ) -> Value:
        as_dtype(dtype)
        return _full(
            context, span, shape, Argument(scalars.constant(number), span), dtype
        )

    return handler


def _arange(context: Context, span: Span, *arguments: Argument) -> Value:
    *bounds, wanted = arguments
    start, stop, step = (context.operand(*each) for each in bounds)
    start, stop = (scalars.ZERO, start) if stop is None else (start, stop)
    dtype, code, values = as_dtype(wanted), context.code, context.values
    for each in (start, stop, step):
        if not is_number(each) or (each.kind == "float" and dtype.category != "float"):
            help = "give ints, or floats and a float `dtype`"
            raise mismatch(span, f"a bound that suits {dtype}", each, help)
    arrays.check_outside_loops(context, span)
    code.imply(compare("!=", step, 0), Need.STEP(), span)
    length = code.share("length", _length_of_range(code, start, stop, step, span), span)
    made = arrays.positions(context, scalars.shape(length), span)
    if dtype.category == "float":
        made = values.astype(made, dtypes.FLOAT32, span)
    else:
        low, high = max(dtype.limits[0], -(2**31)), min(dtype.limits[1], 2**31 - 1)
        ends = both(
            numbers.within(start, low, high), numbers.within(step, -(2**31), 2**31 - 1)
        )
        last = integer("+", start, integer("*", integer("-", length, 1), step))
        fits = both(
            ends, either(compare("==", length, 0), numbers.within(last, low, high))
        )
        kind = dtype if dtype.size < 4 else dtypes.INT32
        code.imply(fits, Need.ARANGE_FITS(kind), span)
    if step != scalars.ONE:
        made = values.binary("*", made, step, span)
    if start != scalars.ZERO:
        made = values.binary("+", made, start, span)
    return operators.convert(context, made, dtype, True, span)


def _length_of_range(
    code: HostCode, start: Scalar, stop: Scalar, step: Scalar, span: Span
) -> Scalar:
    if all(each.kind != "float" for each in (start, stop, step)):
        return integer("range_length", start, stop, step)
    start, stop, step = map(numbers.as_float, (start, stop, step))
    steps = numbers.apply(
        "/", "float", span, numbers.apply("-", "float", span, stop, start), step
    )
    count = numbers.apply(
        "int", "int", span, numbers.apply("ceil", "float", span, steps)
    )
    return integer("maximum", code.checked(count, span), 0)


PRIMITIVES: dict[str, Handler] = {
    "transpose": _viewing(views.Viewer.transpose),
    "moveaxis": _viewing(views.Viewer.moveaxis),
    "swapaxes": _viewing(views.Viewer.swapaxes),
    "flip": _viewing(views.Viewer.flip),
    "expand_dims": _viewing(views.Viewer.expand_dims),
    "broadcast_to": _viewing(_broadcast_to),
    "slice_axis": _viewing(_slice_axis),
    "sliding_window_view": _viewing(views.Viewer.windows),
    "as_strided": _as_strided,
    "reshape": reshape,
    **indexed.PRIMITIVES,
    **row_leaves.PRIMITIVES,
    "concatenate": joins.concatenate,
    "stack": joins.stack,
    "split": joins.split,
    "pad": joins.pad,
    "arange": _arange,
    "full": _full,
    "zeros": _filled(0),
    "ones": _filled(1),
    "mean": reductions.mean,
    "var": reductions.var,
    "argmax": functools.partial(reductions.position, "max"),
    "argmin": functools.partial(reductions.position, "min"),
    **{
        op: functools.partial(reductions.reduce, op)
        for op in ("sum", "prod", "max", "min")
    },
}
