"""What may stand left of `=`: names, tuples, queues, tensors and an output's shape."""

import attrs

from ..diagnostics import Code, CompileError, Span, error
from ..ir import scalars
from ..ir.kernel import Queue, Value, View
from ..ir.needs import Need
from ..ir.scalars import Scalar
from ..syntax.source import Node, identifier
from . import arrays, indexing, numbers
from .context import Context
from .expressions import check_whole_queue, evaluate
from .things import ComplexScalar, Thing, Unusable, describe, is_tuple
from .views import Viewer


def assign(context: Context, target: Node, thing: Thing, span: Span) -> None:
    """`span` is where `thing` was computed."""
    place = context.span(target)
    if target.data == "name":
        name = identifier(target.children[0])
        context.body.stages.check_naming(thing, span)
        context.frame.names[name] = named(context, name, thing, place)
        if context.frame.turn:
            context.frame.turn.assigned[name] = place
    elif target.data == "parenthesised":
        assign(context, target.children[0], thing, span)
    elif target.data == "tuple":
        targets = list(filter(None, target.children))
        for each, item in zip(
            targets, _unpack(context, thing, len(targets), span), strict=True
        ):
            assign(context, each, item, span)
    elif target.data == "subscript":
        _store(context, target, thing, place, span)
    elif target.data == "attribute" and target.children[1] == "shape":
        _set_shape(context, evaluate(context, target.children[0]), thing, place, span)
    else:
        help = "assign to a name, to a queue or a tensor by `[]`, or to a `.shape`"
        raise error(Code.OUTSIDE_SUBSET, place, "this cannot be assigned to", help)


def abandon(context: Context, target: Node) -> None:
    """After a refused assignment, so that its targets cause no second error."""
    if target.data == "name":
        context.frame.names[identifier(target.children[0])] = Unusable()
    elif target.data in ("tuple", "parenthesised"):
        for each in filter(None, target.children):
            abandon(context, each)
    elif target.data == "subscript" and target.children[0].data == "name":
        queue = context.frame.names.get(identifier(target.children[0].children[0]))
        if isinstance(queue, Queue):
            context.body.stages.abandon(queue, context.span(target))


def named(context: Context, name: str, thing: Thing, span: Span) -> Thing:
    """Hands the author's name on to the generated code."""
    code = context.code
    if isinstance(thing, Scalar):
        return code.name(name, thing, span)
    if isinstance(thing, ComplexScalar):
        real = code.name(f"{name}_real", thing.real, span)
        return ComplexScalar(real, code.name(f"{name}_imag", thing.imag, span))
    if isinstance(thing, Queue) and not thing.name:
        thing = attrs.evolve(thing, name=name)
        context.frame.queues.append(thing)
    if isinstance(thing, Value):
        context.values.name(thing, name, is_authors=not context.frame.is_library)
    return thing


def _unpack(context: Context, thing: Thing, count: int, span: Span) -> list[Thing]:
    if numbers.is_shape(thing):
        fits = scalars.compare("==", scalars.rank(thing), count)
        context.code.imply(fits, Need.RANK(count), span)
        return [scalars.extent(thing, axis) for axis in range(count)]
    if not is_tuple(thing) or len(thing) != count:
        found = f"a tuple of {len(thing)}" if is_tuple(thing) else describe(thing)
        message = f"cannot unpack {found} into {count} names"
        raise error(Code.TYPE_MISMATCH, span, message, "give one name for each item")
    return list(thing)


def _store(
    context: Context, target: Node, thing: Thing, place: Span, span: Span
) -> None:
    owner, index = (evaluate(context, child) for child in target.children)
    code, body = context.code, context.body
    context.check_may_store(place)
    thing = context.operand(thing, span)
    if isinstance(owner, Queue):
        check_whole_queue(owner, index, place)
        body.stages.fill(owner, thing, place, span)
    elif isinstance(owner, View):
        if is_tuple(index) and not index and code.is_unshaped(owner):
            code.set_shape(owner.parameter, scalars.shape(), place)
        view = code.with_shape(owner, place)
        if not body.is_transfer(index):
            view, index = indexing.subscript(Viewer(code, place), view, index), None
        if isinstance(thing, Value) and not body.written:
            thing = arrays.array(context, thing, span)
        body.store(view, index, thing, place, span)
    else:
        message = f"{describe(owner)} cannot be stored to"
        help = "store to a queue, a tensor or a view of one; a value never changes"
        raise error(Code.BAD_INDEX, place, message, help)


def _set_shape(
    context: Context, owner: Thing, thing: Thing, place: Span, span: Span
) -> None:
    outputs = [p.name for p in context.code.parameters if p.role == "out"]
    is_output = isinstance(owner, View) and owner.parameter in outputs
    if not is_output or not context.code.is_operator or context.body.written:
        message = "only an operator sets a shape: that of a dl.Out, before its loop"
        raise _misplaced(message, "for another view of a tensor, use `.reshape`", place)
    context.code.set_shape(owner.parameter, numbers.as_shape(thing, span), place)


def _misplaced(message: str, help: str, span: Span) -> CompileError:
    return error(Code.MISPLACED, span, message, help)
