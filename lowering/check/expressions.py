"""Gives each expression of the lark tree its meaning and its type."""

import ast
import builtins
import functools
import math
import types
import warnings
from collections.abc import Callable

from ...dsl import dtypes as words
from ..diagnostics import Code, Span, error, suggest
from ..dtypes import INT32, DType
from ..ir import scalars
from ..ir.kernel import Queue, Value, View
from ..ir.needs import Need
from ..limits import ITEMS_A_STEP, MAX_RANK
from ..syntax.source import Node, identifier
from . import (
    arrays,
    calls,
    indexed,
    indexing,
    lists,
    numbers,
    operators,
    selections,
    sequences,
)
from .comprehensions import Comprehension
from .context import Context
from .tensor_lists import TensorList
from .things import (
    SELECTION_HELP,
    Argument,
    Choice,
    ComplexScalar,
    HostPointer,
    Method,
    Selection,
    Sequence,
    Slice,
    Thing,
    complex_of,
    count_items,
    describe,
    from_python,
    is_list,
    is_number,
    is_tuple,
    mismatch,
    number,
)

_MAX_SCALAR_NODES = 200  # a larger host expression goes into a variable
_SPELLINGS = {  # of what NumPy has another name for
    **{"amax": "dl.max(x)", "amin": "dl.min(x)"},
    **{"around": "dl.rint(x)", "fabs": "dl.abs(x)", "fix": "dl.trunc(x)"},
    **{"concat": "dl.concatenate((x, y))", "permute_dims": "dl.transpose(x, axes)"},
    **{"ravel": "x.reshape(-1)", "std": "dl.sqrt(dl.var(x))"},
}


def evaluate(context: Context, node: Node) -> Thing:
    span = context.span(node)
    context.count_steps(node)
    result = _RULES[node.data](context, node, span)
    if is_tuple(result):
        context.count_steps(node, count_items(result) // ITEMS_A_STEP)
    if is_number(result) and result.arguments:
        for count, _ in enumerate(result.walk()):
            if count == _MAX_SCALAR_NODES:
                return context.code.name("part", result, span)
    return result


def operand(context: Context, node: Node) -> Thing:
    return context.operand(evaluate(context, node), context.span(node))


def condition(context: Context, node: Node) -> scalars.Scalar:
    return context.settled(numbers.truth(operand(context, node), context.span(node)))


def loop_condition(context: Context, node: Node) -> scalars.Scalar | Value:
    """A `while` also takes a value of one element, and `and`, `or`, `not` of such."""
    found = _loop_operand(context, node)
    if isinstance(found, Value):
        return found
    return context.settled(numbers.truth(found, context.span(node)))


def _loop_operand(context: Context, node: Node) -> Thing:
    span = context.span(node)
    if node.data == "parenthesised":
        return _loop_operand(context, node.children[0])
    if node.data in ("conjunction", "disjunction"):
        return _logical(context, node, span, in_loop=True)
    if node.data == "logical_not":
        inner = loop_condition(context, node.children[0])
        return operators.unary(context, "~", inner, span)
    found = operand(context, node)
    if not operators.is_value(found):
        return found
    value = arrays.array(context, found, span)
    if value.shape != scalars.shape():
        is_one = scalars.compare("==", scalars.size(value.shape), 1)
        context.code.imply(is_one, Need.ONE_CONDITION(), span)
        value = arrays.reshaped(context, value, scalars.shape(), span)
    return context.values.condition(value, span)


def _name(context: Context, node: Node, span: Span) -> Thing:
    return context.decided(context.look_up(identifier(node.children[0]), span), span)


def _compared(context: Context, node: Node) -> Thing:
    """A comparison takes an optional or a string as it is, and so splits no case."""
    if node.data == "name":
        return context.look_up(identifier(node.children[0]), context.span(node))
    return evaluate(context, node)


def _comprehension(context: Context, node: Node, span: Span) -> Thing:
    made = Comprehension(context, node.children[0], evaluate).result()
    return sequences.listed(context, made, span)


def _literal(context: Context, node: Node, span: Span) -> Thing:
    with warnings.catch_warnings(action="ignore"):
        found = ast.literal_eval(" ".join(node.children))
    return found if isinstance(found, str) else number(found, span)


def _tuple(context: Context, node: Node, span: Span) -> Thing:
    """A tuple; a shape or a list, if one of unknown length is spread into it."""
    head: Thing = None
    items: list[Thing] = []
    for child in filter(None, node.children):
        if child.data != "starred":
            items.append(evaluate(context, child))
            continue
        spread = evaluate(context, child.children[0])
        if isinstance(spread, Sequence):
            spread = sequences.listed(context, spread, span)
        if numbers.is_shape(spread) or is_list(spread):
            front = _joined(context, head, tuple(items), span)
            head, items = numbers.binary(context.code, "+", front, spread, span), []
        else:
            items += _spread(spread, context.span(child))
    return _joined(context, head, numbers.bounded(tuple(items), span), span)


def _joined(
    context: Context, head: Thing, items: tuple[Thing, ...], span: Span
) -> Thing:
    if head is None or not items:
        return head or items
    return numbers.binary(context.code, "+", head, items, span)


def _spread(thing: Thing, span: Span) -> tuple[Thing, ...]:
    if not is_tuple(thing):
        raise mismatch(span, "a tuple after `*`", thing, "pass it without the `*`")
    return tuple(thing)


def _misplaced_star(context: Context, node: Node, span: Span) -> Thing:
    raise error(
        Code.OUTSIDE_SUBSET,
        span,
        "`*` spreads only into a tuple or a call",
        "remove it",
    )


def _slice(context: Context, node: Node, span: Span) -> Thing:
    start, stop, step = node.children
    bounds = (start, stop, step and step.children[0])
    return Slice(*(bound and operand(context, bound) for bound in bounds))


def _attribute(context: Context, node: Node, span: Span) -> Thing:
    owner, name = evaluate(context, node.children[0]), identifier(node.children[1])
    if isinstance(owner, types.ModuleType | types.SimpleNamespace):
        if hasattr(owner, name):
            return from_python(getattr(owner, name), context.frame.bindings, span)
        known = list(getattr(owner, "__all__", None) or vars(owner))
    else:
        members = _members(context, owner, span)
        if name in members:
            return members[name]()
        known = list(members)
    what = (
        f"`{owner.__name__}`"
        if isinstance(owner, types.ModuleType)
        else describe(owner)
    )
    place = (
        span
        if context.frame.is_library
        else context.frame.source.span(node.children[1])
    )
    help = _instead_of(owner, name, known)
    raise error(Code.UNKNOWN_NAME, place, f"{what} has no `{name}`", help)


def _instead_of(owner: Thing, name: str, known: list[str]) -> str:
    """The help for a missing member, which may be NumPy's way to say something."""
    from ... import dsl

    if isinstance(owner, Selection):
        return SELECTION_HELP
    if owner is dsl and name in ("zeros_like", "ones_like", "full_like"):
        maker = f"dl.{name.removesuffix('_like')}"
        return f"use {maker} with `x.shape`, or store a number, as in `y[tile] = 0`"
    if isinstance(owner, Value | View | Queue) and name in dsl.__all__:
        return f"it is a function: dl.{name}(x)"
    if owner is dsl and name in _SPELLINGS:
        return f"write `{_SPELLINGS[name]}`"
    if isinstance(owner, Queue) and name in ("shape", "size", "ndim", "reshape"):
        return f"a tensor has it, but not what is loaded from one: write `x.{name}`"
    if owner is dsl and name in ("shape", "size", "ndim", "astype", "view", "assign"):
        return f"it belongs to a tensor: write `x.{name}`"
    if owner is dsl or isinstance(owner, Value | View | Queue):
        import numpy as np

        if not name.startswith("_") and (
            hasattr(np, name) or hasattr(np.ndarray, name)
        ):
            return f"the language lacks NumPy's `{name}`: see docs/language.md"
        if hasattr(builtins, name) or hasattr(math, name):
            return f"the language lacks Python's `{name}` on values"
    listed = f"it has {', '.join(known)}"
    return suggest(name, known, listed if 0 < len(known) < 12 else "check the spelling")


def _members(
    context: Context, owner: Thing, span: Span
) -> dict[str, Callable[[], Thing]]:
    if isinstance(owner, DType):
        return {"itemsize": lambda: scalars.constant(owner.size)}
    if isinstance(owner, TensorList):
        return {
            "assign": lambda: Method("assign", owner),
            "dtype": lambda: owner.dtype,
            "length": lambda: sequences.sequence(context, owner, span).length,
        }
    if is_list(owner):
        return {"size": lambda: scalars.length(owner)}
    if isinstance(owner, Selection):
        return _members_of_selection(context, owner, span)
    numeric = Value | View | Queue | Choice | ComplexScalar | HostPointer
    if not isinstance(owner, numeric) and not is_number(owner):
        return {}

    def dtype() -> DType:
        if numbers.is_int(owner):  # asking does not make it fit
            return INT32
        typed = isinstance(owner, View | Queue)
        return owner.dtype if typed else context.value(owner, span).dtype

    def shape() -> scalars.Scalar:
        return arrays.shape_of(context, owner, span)

    members: dict[str, Callable[[], Thing]] = {
        "dtype": dtype,
        "real": lambda: calls.parts(context, owner, span)[0],
        "imag": lambda: calls.parts(context, owner, span)[1],
        "astype": lambda: Method("astype", owner),
        "view": lambda: Method("view", owner),
    }
    if isinstance(owner, View):
        members["assign"] = lambda: Method("assign", owner)
    if isinstance(owner, View | Value | Choice):
        members["T"] = lambda: arrays.moved(
            context, owner, lambda by, view: by.transpose(view, None), span
        )
        members["shape"] = shape
        members["size"] = lambda: scalars.size(shape())
        members["ndim"] = lambda: scalars.rank(shape())
        members["reshape"] = lambda: Method("reshape", owner)
    return members


def _members_of_selection(
    context: Context, owner: Selection, span: Span
) -> dict[str, Callable[[], Thing]]:
    whole = _members(context, owner.whole, span)
    return {
        "dtype": whole["dtype"],
        "real": lambda: Selection(whole["real"](), owner.mask),
        "imag": lambda: Selection(whole["imag"](), owner.mask),
        "astype": lambda: Method("astype", owner),
        "view": lambda: Method("view", owner),
        "size": lambda: selections.size(context, owner, span),
    }


def _subscript(context: Context, node: Node, span: Span) -> Thing:
    owner, index = (evaluate(context, child) for child in node.children)
    body = context.body
    if isinstance(owner, View) and body.is_transfer(index):
        view = context.code.with_shape(owner, span)
        return body.load(body.source(view, index, span), span)
    if isinstance(owner, View | Value | Choice):
        if selections.is_mask(index):
            return selections.select(context, owner, index, span)
        if isinstance(index, Selection):
            return selections.load_at(context, owner, index, span)
        if indexed.has_arrays(index):
            return indexed.load(context, owner, index, span)
        return arrays.moved(
            context, owner, lambda by, view: indexing.subscript(by, view, index), span
        )
    if isinstance(owner, Queue):
        check_whole_queue(owner, index, span)
        return body.stages.read(owner, span)
    if sequences.is_made_at_run_time(owner) or _needs_a_list(owner, index):
        return sequences.subscript(context, owner, index, span)
    if is_tuple(owner) or numbers.is_shape(owner):
        return numbers.index_sequence(context.code, owner, index, span)
    if owner is words.Complex:
        return complex_of(index, span)
    message = f"{describe(owner)} cannot be indexed"
    help = "only arrays, shapes and tuples can"
    help = SELECTION_HELP if isinstance(owner, Selection) else help
    raise error(Code.BAD_INDEX, span, message, help)


def _needs_a_list(owner: Thing, index: Thing) -> bool:
    """Whether it is a tuple of numbers that no shape can hold, at a run-time index."""
    kind = lists.item_kind(owner) if is_tuple(owner) else None
    bounds = (index.start, index.stop) if isinstance(index, Slice) else (index,)
    is_open = any(is_number(each) and not each.is_constant for each in bounds)
    return bool(kind) and is_open and (kind != "int" or len(owner) > MAX_RANK)


def check_whole_queue(queue: Queue, index: Thing, span: Span) -> None:
    if not (isinstance(index, Slice) and index.is_full):
        message = "a queue is filled and read whole"
        raise error(Code.BAD_INDEX, span, message, f"write `{queue.name}[:]`")


def _call(context: Context, node: Node, span: Span) -> Thing:
    callee = evaluate(context, node.children[0])
    arguments: list[Argument] = []
    keywords: dict[str, Argument] = {}
    given = node.children[1]
    if given and given.data == "generator":
        made = Comprehension(context, given, evaluate).result()
        return calls.call(
            context, callee, [Argument(made, context.span(given))], {}, span
        )
    for child in given.children if given else ():
        place = context.span(child)
        if child.data == "keyword":
            thing = evaluate(context, child.children[1])
            keywords[identifier(child.children[0])] = Argument(thing, place)
        elif child.data == "starred":
            spread = evaluate(context, child.children[0])
            if (numbers.is_shape(spread) or is_list(spread)) and _takes_extents(callee):
                shape = _tuple(context, node.children[1], span)
                return calls.call(context, callee, [Argument(shape, span)], {}, span)
            arguments += [Argument(thing, place) for thing in _spread(spread, place)]
        else:
            arguments.append(Argument(evaluate(context, child), place))
    return calls.call(context, callee, arguments, keywords, span)


def _takes_extents(callee: Thing) -> bool:
    """`x.reshape(*shape, 1)` is `x.reshape((*shape, 1))`, whatever the rank."""
    return isinstance(callee, Method) and callee.name == "reshape"


def _unary(context: Context, node: Node, span: Span) -> Thing:
    sign, child = node.children
    if sign == "-" and child.data == "number" and child.children[0] == str(2**63):
        return scalars.constant(-(2**63))
    return selections.elementwise(
        context,
        span,
        lambda x: operators.unary(context, str(sign), x, span),
        operand(context, child),
    )


def binary(context: Context, op: str, left: Thing, right: Thing, span: Span) -> Thing:
    return selections.elementwise(
        context,
        span,
        lambda a, b: operators.binary(context, op, a, b, span),
        left,
        right,
    )


def _binary(context: Context, node: Node, span: Span) -> Thing:
    left, symbol, right = node.children
    return binary(
        context, str(symbol), operand(context, left), operand(context, right), span
    )


def _comparison(context: Context, node: Node, span: Span) -> Thing:
    left, result = _compared(context, node.children[0]), None
    for comparator, child in zip(node.children[1::2], node.children[2::2], strict=True):
        right = _compared(context, child)
        holds = binary(context, " ".join(comparator.children), left, right, span)
        result = holds if result is None else binary(context, "&", result, holds, span)
        left = right
    return result


def _logical(context: Context, node: Node, span: Span, in_loop: bool = False) -> Thing:
    """`and` and `or`, which do not look past a host operand that decides."""
    is_and, code = node.data == "conjunction", context.code
    result, sides, flags = scalars.constant(is_and), [], []
    for child in node.children:
        undecided = result if is_and else scalars.negation(result)
        if undecided == scalars.FALSE:
            break
        with code.collecting_guarded() as checks, code.guarded(undecided):
            found = (_loop_operand if in_loop else operand)(context, child)
        if in_loop and isinstance(found, Value):
            for check in list(checks):  # the cores work it out in any case
                code.imply(*check)
            flags.append(found)
            continue
        if is_number(found) and found.kind != "bool":
            help = "compare it, as in `n != 0`; to pick a number, write `a if c else b`"
            raise mismatch(context.span(child), "a bool", found, help)
        found = context.settled(numbers.truth(found, context.span(child)))
        result = (scalars.both if is_and else scalars.either)(result, found)
        if len(node.children) > 16:
            result = code.name("part", result, span)
        sides += context.conjuncts.get(found, [Argument(found, context.span(child))])
    if is_and and not result.is_constant and all(result != side for side, _ in sides):
        context.conjuncts[result] = sides
    parts = flags if flags and result == scalars.constant(is_and) else [result, *flags]
    symbol = "&" if is_and else "|"
    return functools.reduce(
        lambda a, b: operators.binary(context, symbol, a, b, span), parts
    )


def _conditional(context: Context, node: Node, span: Span) -> Thing:
    then, test, otherwise = node.children
    holds = condition(context, test)
    if holds.is_constant:
        return evaluate(context, then if holds.value else otherwise)
    with context.code.collecting_guarded() as checks:
        with context.code.guarded(holds):
            first = operand(context, then)
        with context.code.guarded(scalars.negation(holds)):
            second = operand(context, otherwise)
    has_value = operators.is_value(first) or operators.is_value(second)
    if not _can_be_chosen(first, second) or (
        has_value and _may_lack_a_side(context, holds)
    ):
        context.split_on(holds, span)
    if is_list(first) or is_list(second):
        return scalars.choose(holds, *lists.alike(first, second, span))
    if has_value:
        for check in list(checks):  # the cores load and compute both sides
            context.code.imply(*check)
    if numbers.is_shape(first) or is_tuple(first):
        return scalars.choose(
            holds, numbers.as_shape(first, span), numbers.as_shape(second, span)
        )
    return selections.elementwise(
        context,
        span,
        lambda a, b: operators.where(context, holds, a, b, span),
        first,
        second,
    )


def _may_lack_a_side(context: Context, holds: scalars.Scalar) -> bool:
    """Whether the condition may be there to keep a call from what it does not have."""
    code = context.code
    tests = {each.op for each in code.case.meanings.get(holds, holds).walk()}
    is_of_form = bool(tests & {"is_null", "is_text", "length"})
    return code.is_operator and (is_of_form or code.has_steps)


def _can_be_chosen(*things: Thing) -> bool:
    """Whether the host or the cores can pick one of these as they run."""
    if all(map(lists.item_kind, things)):
        return any(map(is_list, things)) or all(
            lists.item_kind(t) == "int" or t == () for t in things
        )
    return all(
        is_number(each) or isinstance(each, Value | Choice | ComplexScalar)
        for each in things
    )


_RULES: dict[str, Callable[[Context, Node, Span], Thing]] = {
    "name": _name,
    "comprehension": _comprehension,
    "number": _literal,
    "string": _literal,
    "true": lambda *_: scalars.TRUE,
    "false": lambda *_: scalars.FALSE,
    "none": lambda *_: None,
    "ellipsis": lambda *_: Ellipsis,
    "parenthesised": lambda context, node, span: evaluate(context, node.children[0]),
    "tuple": _tuple,
    "starred": _misplaced_star,
    "slice": _slice,
    "attribute": _attribute,
    "subscript": _subscript,
    "call": _call,
    "unary": _unary,
    "binary": _binary,
    "comparison": _comparison,
    "conjunction": _logical,
    "disjunction": _logical,
    "logical_not": lambda context, node, span: scalars.negation(
        condition(context, node.children[0])
    ),
    "conditional": _conditional,
}
