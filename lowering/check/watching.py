"""Adds the stores of a build that shows its values; watch.py describes the outputs.

A value waits on its path for the next launch, so the author's statements are checked as
ever. The further outputs are tensor lists, so the passes meet nothing new.
"""

from typing import Literal

import attrs

from ...dsl.decorators import Entry, Function, Routine
from .. import dtypes
from ..diagnostics import Code, Span, error
from ..dtypes import DType
from ..ir import host, scalars, scratch
from ..ir.kernel import Store, Value, View, in_order, loads_in, through_scratch
from ..ir.scalars import Scalar
from ..limits import MAX_ITEMS
from ..parameters import Parameter, Tensor
from ..syntax.source import Node
from ..watch import LOG, Place, Record, Slot, Watch
from .bodies import Body, Part
from .context import Context
from .host_code import Waiting, length_of
from .things import Choice, ComplexScalar, Selection, Thing, is_number

_NUMBERS = {"bool": dtypes.BOOL, "int": dtypes.INT64, "float": dtypes.FLOAT32}


def with_outputs(
    watch: Watch,
    entry: Entry,
    parameters: tuple[Parameter, ...],
    found: list[host.Specialisation],
    span: Span,
) -> tuple[tuple[Parameter, ...], list[host.Specialisation]]:
    """Once the body is checked. A routine's arrays stay the caller's, with no shape."""
    own = tuple(
        (
            attrs.evolve(each, role="inout")
            if isinstance(entry, Routine) and each.role == "out"
            else each
        )
        for each in parameters
    )
    emptied = tuple(host.SetLength(name, scalars.ZERO, span) for name in watch.outputs)
    further = tuple(watch.outputs.values())
    return own + tuple(_output(name, span) for name in watch.outputs), [
        host.Specialisation(each.signature + further, emptied + each.body)
        for each in found
    ]


def _output(name: str, span: Span) -> Tensor:
    return Tensor(name, name, span, "out", is_list=True)


def note(context: Context, name: str, thing: Thing, span: Span) -> None:
    """The author has given `thing` a name."""
    watch, frames = context.watch, context.frames
    if not watch or watch.prints or any(frame.is_library for frame in frames):
        return
    calls = [frame for frame in frames if isinstance(frame.definition, Function)]
    if calls:
        name, span = f"{calls[-1].definition.name}.{name}", calls[0].call or span
    is_array = isinstance(thing, Value | Choice | Selection) or _is_readable(
        context, thing
    )
    if is_array and _is_reached(context, span):
        _wait(context, watch, Place(name, span.line), thing, span)


def note_numbers(context: Context, node: Node) -> None:
    """As an entry ends: branches and loops have made its numbers what they stay."""
    watch = context.watch
    if not watch or watch.prints or len(context.frames) > 1 or context.code.loops:
        return
    parameters = {each.name for each in context.code.parameters}
    for name, thing in context.frame.names.items():
        if is_host(thing) and name not in parameters:
            _wait(context, watch, Place(name, 0), thing, context.span(node))


def _is_reached(context: Context, span: Span) -> bool:
    """Whether every call that gets to this statement also evaluates this part of it."""
    if context.code.guard != scalars.TRUE:
        context.split_on(context.code.guard, span)
    return context.code.guard == scalars.TRUE


def is_host(thing: Thing) -> bool:
    return is_number(thing) or isinstance(thing, ComplexScalar)


def _is_readable(context: Context, thing: Thing) -> bool:
    """A routine's view is left out: it may reach memory that the call never reads."""
    is_tensor = isinstance(thing, View) and thing.readable and thing.shape is not None
    return is_tensor and context.code.is_operator and not context.body.written


def _wait(
    context: Context, watch: Watch, place: Place, thing: Thing, span: Span
) -> None:
    watch.places[place] = None
    if watch.only is None or place in watch.only:
        values, path = _values_of(context, thing, span), context.code.path
        others = (each for each in path.waiting if each.place != place)
        path.waiting = (*others, *_waiting(context, place, values, (), span))


def _values_of(context: Context, thing: Thing, span: Span) -> tuple[Value, ...]:
    if isinstance(thing, Selection):
        return context.value(thing.whole, span), thing.mask
    return (value_of(context, thing, span),)


def value_of(context: Context, thing: Thing, span: Span) -> Value:
    if is_number(thing):
        return context.values.coerce(thing, _NUMBERS[thing.kind], span)
    if isinstance(thing, View) and thing.shape is not None and thing.readable:
        return context.body.load(Part(thing, thing.known_shape), span)
    return context.value(thing, span)


def _waiting(
    context: Context,
    place: Place | None,
    values: tuple[Value, ...],
    views: tuple[View, ...],
    span: Span,
) -> list[Waiting]:
    """Nothing for a value whose tensors a launch may have changed since."""
    code, owner = context.code, context.body.owner
    for load in loads_in(in_order(values, through_scratch)):
        is_old = context.values.owners.get(load, owner) != owner
        if is_old and code.may_change(load.view.parameter):
            return []
    return [Waiting(place, values, views, code.path.launches, code.loops, span)]


def log_print(
    context: Context, pieces: list[str | Scalar | Value | Selection], span: Span
) -> None:
    """A piece is text, a shape, a value or a selection."""
    if not _is_reached(context, span):
        message = "this print depends on an `and`, an `or` or an `a if c else b`"
        raise error(Code.MISPLACED, span, message, "write that as an `if` statement")
    slots: list[str | Slot] = []
    for piece in pieces:
        if isinstance(piece, str | Scalar):
            slots.append(piece if isinstance(piece, str) else Slot(LOG, "shape"))
        else:
            slots += _slots(_values_of(context, piece, span))
    _log(context, Record(None, tuple(slots), bool(context.code.loops)), span)
    for piece in pieces:
        if isinstance(piece, Scalar):
            _append(context, LOG, dtypes.BOOL, piece, span)
        elif not isinstance(piece, str):
            values = _values_of(context, piece, span)
            views = tuple(_room_for(context, each, span) for each in values)
            context.code.path.waiting += (
                *_waiting(context, None, values, views, span),
            )


def needs_launch(context: Context, in_function: bool) -> bool:
    """Whether what waits must be stored now, ahead of the author's next launch.

    In a function only a print must, since it may stand in a branch that ends there.
    """
    due = _due(context)
    is_urgent = any(each.place is None for each in due) if in_function else bool(due)
    if context.body.written or not is_urgent:
        return False
    loads = loads_in(
        in_order((v for each in due for v in each.values), through_scratch)
    )
    return not any(load.version and load.view.parameter for load in loads)


def _due(context: Context) -> list[Waiting]:
    """What the next launch is to store."""
    code = context.code
    now = code.path.launches, code.loops
    return [each for each in code.path.waiting if (each.launches, each.loops) == now]


def add_stores(context: Context, body: Body) -> None:
    """To a body that is about to be launched."""
    for place, values, views, _, loops, span in _due(context):
        if not views:
            _log(context, Record(place, _slots(values), bool(loops)), span)
            views = tuple(_room_for(context, each, span) for each in values)
        for value, view in zip(values, views, strict=True):
            held, multiple = scratch.retyped(value, view.dtype), max(value.multiple, 1)
            body.stores.append(Store(view, held, value.shape, 0, span, multiple))
    context.code.path.waiting = ()


def _slots(values: tuple[Value, ...]) -> tuple[Slot, ...]:
    first, *masks = map(_slot, values)
    return first, *(each._replace(kind="mask") for each in masks)


def _slot(value: Value) -> Slot:
    kind: Literal["array", "number"] = "array" if value.multiple else "number"
    return Slot(f"dslc_{scratch.holding_type(value).name}_values", kind)


def _room_for(context: Context, value: Value, span: Span) -> View:
    """With all the precision that the value has in the kernel."""
    dtype, shape = scratch.holding_type(value), value.shape
    if value.multiple > 1:
        length = scalars.integer("*", scalars.columns(shape), value.multiple)
        shape = scalars.with_columns(shape, length)
    element = _append(context, _slot(value).output, dtype, shape, span)
    return View(element, dtype, shape, name="shown")


def _log(context: Context, record: Record, span: Span) -> None:
    assert context.watch
    number = context.watch.records.setdefault(record, len(context.watch.records))
    shape = scalars.shape(scalars.ZERO, scalars.constant(number))
    _append(context, LOG, dtypes.BOOL, shape, span)


def _append(
    context: Context, output: str, dtype: DType, shape: Scalar, span: Span
) -> str:
    """Gives a list one more tensor, and returns its name."""
    assert context.watch
    context.watch.outputs[output] = dtype
    code, index = context.code, context.code.variable("shown", "int")
    code.add(host.Assign(index, length_of(output), False, span))
    message = f"one call can show at most {MAX_ITEMS} values and prints"
    code.add(host.Require(scalars.compare("<", index, MAX_ITEMS), message, span))
    code.add(host.SetLength(output, scalars.integer("+", index, 1), span, keeps=True))
    element = code.element(_output(output, span), index, span)
    code.add(host.SetShape(element, shape, span))
    return element


def is_further(context: Context, view: View) -> bool:
    """Whether a view is of a further output."""
    home = context.code.homes.get(view.parameter)
    return bool(home and context.watch and home.name in context.watch.outputs)


def must_follow_stores(context: Context, launch: host.Launch) -> bool:
    """Whether a loop with this launch needs the stores above it to be launched first.

    One that only shows values does not, unless it might see what they change.
    """
    operands = launch.kernel.operands
    if not all(is_further(context, each.view) for each in operands if each.is_written):
        return True
    read = (each.view.parameter for each in operands if not each.is_written)
    return bool(context.body.stores) and any(map(context.code.may_change, read))
