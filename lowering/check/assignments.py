"""What may stand left of `=`: names, tuples, queues, tensors and an output's shape."""

import attrs

from ..diagnostics import Code, CompileError, Span, error
from ..ir import scalars
from ..ir.kernel import Queue, Value, View
from ..ir.needs import Need
from ..ir.scalars import Scalar
from ..syntax.rewriting import STORES, appended_to
from ..syntax.source import Node, identifier
from . import arrays, indexed, indexing, lists, numbers, selections, sequences, watching
from .context import Context
from .expressions import check_whole_queue, evaluate
from .tensor_lists import TensorList
from .things import (
    ComplexScalar,
    Selection,
    Sequence,
    Thing,
    Unusable,
    describe,
    is_list,
    is_tuple,
)
from .views import Viewer


def assign(context: Context, target: Node, thing: Thing, span: Span) -> None:
    """`span` is where `thing` was computed."""
    place = context.span(target)
    if target.data == "name":
        name = identifier(target.children[0])
        context.body.stages.check_naming(thing, span)
        context.frame.names[name] = named(context, name, thing, place)
        watching.note(context, name, thing, place)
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
    elif target.data == "attribute" and target.children[1] == "length":
        owner = evaluate(context, target.children[0])
        if not isinstance(owner, TensorList):
            message = f"{describe(owner)} has no length to set"
            raise _misplaced(message, "only a list of dl.Out has", place)
        owner.set_length(context.operand(thing, span), place)
    else:
        help = "assign to a name, to a queue or a tensor by `[]`, or to a `.shape`"
        raise error(Code.OUTSIDE_SUBSET, place, "this cannot be assigned to", help)


def try_append(context: Context, call: Node) -> bool:
    """Carries out `name.append(item)`, if that is what it is."""
    target, span = appended_to(call), context.span(call)
    items = target and evaluate(context, target)
    if target is None or not (is_tuple(items) or lists.item_kind(items)):
        return False
    item = evaluate(context, call.children[1].children[0])
    _change(context, target, sequences.appended(context, items, item, span), span)
    return True


def note_sharing(context: Context, targets: list[Node], source: Node) -> None:
    """After an assignment, which may have given one list a second name."""
    if len(targets) == 1 and targets[0].data == source.data == "tuple":
        left, right = (list(filter(None, each.children)) for each in (*targets, source))
        if len(left) == len(right):
            for target, item in zip(left, right, strict=True):
                note_sharing(context, [target], item)
            return
    names = [name for each in targets for name in bound_names(each)]
    held = _names_as_they_are(source)
    if held or len(names) > 1:
        context.frame.shared.update(names, held)
    elif source.data in ("tuple", "comprehension", "binary", "subscript") or (
        source.data == "call"
        and _names_as_they_are(source.children[0]) in (["list"], ["sorted"])
    ):
        context.frame.shared.difference_update(names)
    else:
        context.frame.shared.update(names)


def _names_as_they_are(node: Node) -> list[str]:
    """Those whose thing an expression may give, or hold, as it is."""
    if node.data == "name":
        return [identifier(node.children[0])]
    if node.data == "conditional":
        return [
            name for each in node.children[::2] for name in _names_as_they_are(each)
        ]
    return _names_as_they_are(node.children[0]) if node.data == "parenthesised" else []


def _change(context: Context, target: Node, items: Thing, span: Span) -> None:
    """A changed list is a new one under the same name, so no other may hold the old."""
    name = identifier(target.children[0]) if target.data == "name" else ""
    if name not in context.frame.names or name in context.frame.shared:
        message = "a list is changed only through the one name that it was made for"
        raise _misplaced(message, "copy it first: `mine = list(theirs)`", span)
    assign(context, target, items, span)


def bound_names(target: Node) -> list[str]:
    if target.data in ("tuple", "parenthesised"):
        return [
            name for each in filter(None, target.children) for name in bound_names(each)
        ]
    return [identifier(target.children[0])] if target.data == "name" else []


def changed_names(node: Node, names: dict[str, Thing]) -> list[str]:
    """Those that the statements in `node` may bind, or whose list they may change."""
    found = []
    for inner in node.iter_subtrees():
        owners = [appended_to(inner)]
        if inner.data in (*STORES, "for_statement"):
            targets = inner.children[: -1 if inner.data == "assignment" else 1]
            found += [name for target in targets for name in bound_names(target)]
            parts = (part for target in targets for part in target.iter_subtrees())
            owners = [each.children[0] for each in parts if each.data == "subscript"]
        for name in (name for each in owners if each for name in bound_names(each)):
            if is_tuple(names.get(name)) or lists.item_kind(names.get(name)):
                found.append(name)
    return list(dict.fromkeys(found))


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
    if isinstance(thing, View) and thing.parameter != thing.name and not thing.steps:
        home = code.homes.get(thing.parameter)
        if home and home.is_list and thing.name == home.name:
            return attrs.evolve(thing, name=name)
    value = thing.whole if isinstance(thing, Selection) else thing
    if isinstance(value, Value):
        context.values.name(value, name, is_authors=not context.frame.is_library)
    return thing


def _unpack(context: Context, thing: Thing, count: int, span: Span) -> list[Thing]:
    if numbers.is_shape(thing):
        fits = scalars.compare("==", scalars.rank(thing), count)
        context.code.imply(fits, Need.RANK(count), span)
        return [scalars.extent(thing, axis) for axis in range(count)]
    if is_list(thing) or isinstance(thing, Sequence):
        return sequences.unpacked(context, thing, count, span)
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
    if (is_tuple(owner) or lists.item_kind(owner)) and numbers.is_int(index):
        items = lists.replaced(code, owner, index, thing, place)
        return _change(context, target.children[0], items, place)
    if isinstance(owner, TensorList):
        message = "a tensor of a list is stored to, and never replaced"
        help = f"write `{owner.tensor.name}[i].assign(...)`"
        raise error(Code.BAD_INDEX, place, message, help)
    context.check_may_store(place)
    thing = context.operand(thing, span)
    if isinstance(owner, Queue):
        check_whole_queue(owner, index, place)
        held = body.stages.fill(owner, thing, place, span)
        watching.note(context, owner.name, held, place)
    elif isinstance(owner, View):
        if is_tuple(index) and not index and code.is_unshaped(owner):
            code.set_shape(owner.parameter, scalars.shape(), place)
        view = code.with_shape(owner, place)
        if selections.is_mask(index):
            return selections.store(context, view, index, thing, place)
        if indexed.has_arrays(index) and not body.is_transfer(index):
            return indexed.store(context, view, index, thing, place)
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
    home = context.code.homes.get(owner.parameter) if isinstance(owner, View) else None
    is_output = home is not None and home.role == "out"
    if not is_output or not context.code.is_operator or context.body.written:
        message = "only an operator sets a shape: that of a dl.Out, before its loop"
        raise _misplaced(message, "for another view of a tensor, use `.reshape`", place)
    context.code.set_shape(owner.parameter, numbers.as_shape(thing, span), place)


def _misplaced(message: str, help: str, span: Span) -> CompileError:
    return error(Code.MISPLACED, span, message, help)
