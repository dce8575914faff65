"""`[... for ... in ... if ...]`, and the same in round brackets."""

import contextlib
import functools
from collections.abc import Callable, Iterator

from ..diagnostics import Code, Span, error
from ..ir import scalars
from ..ir.kernel import Value, in_order, loads_in, through_scratch
from ..ir.scalars import Scalar
from ..syntax.source import Node, identifier
from . import lists, numbers, sequences
from .context import Context
from .things import Sequence, Thing, describe, is_tuple

Evaluate = Callable[[Context, Node], Thing]


class Comprehension:
    """Over tuples it is a tuple. One plain `for` over anything else is a Sequence,
    whose items are worked out where they are used. Others are lists of numbers."""

    def __init__(self, context: Context, node: Node, evaluate: Evaluate) -> None:
        self._context = context
        self._evaluate = functools.partial(evaluate, context)
        self._item, *self._clauses = node.children
        self._span = context.span(node)
        self._frame, self._names = context.frame, dict(context.frame.names)

    def result(self) -> Thing:
        (target, source, *tests), *more = (each.children for each in self._clauses)
        context, span = self._context, self._span
        over = sequences.unrolled(self._evaluate(source))
        if is_tuple(over) or tests or more:
            with self._scope():
                return self._gathered((), over, self._clauses)
        items = sequences.sequence(context, over, context.span(source))

        def at(index: Scalar, _: Span) -> Thing:
            with self._scope():
                self._bind(target, items.at(index, span))
                return self._evaluate(self._item)

        made = Sequence(items.length, at, items.name)
        self._check_reads_inputs(sequences.sample(context, made, span))
        return made

    def _gathered(self, start: Thing, over: Thing, clauses: list[Node]) -> Thing:
        context, span = self._context, self._span
        (target, _, *tests), rest = clauses[0].children, clauses[1:]

        def step(found: Thing, item: Callable[[], Thing]) -> Thing:
            self._bind(target, item())
            holds = scalars.TRUE
            for test in tests:
                with context.code.guarded(holds):
                    thing = context.operand(self._evaluate(test), span)
                holds = scalars.both(holds, context.settled(numbers.truth(thing, span)))
                if holds == scalars.FALSE:
                    return found
            with context.code.guarded(holds):
                if rest:
                    inner = self._evaluate(rest[0].children[1])
                    more = self._gathered(found, inner, rest)
                else:
                    made = self._evaluate(self._item)
                    more = sequences.appended(context, found, made, span)
            if holds == scalars.TRUE:
                return more
            chosen = scalars.choose(holds, *lists.alike(more, found, span))
            return context.code.name("list", chosen, span)

        return sequences.fold(context, over, start, step, "list", span)

    @contextlib.contextmanager
    def _scope(self) -> Iterator[None]:
        """The names as they were where it is written. Its own stay inside it."""
        frame, outer = self._frame, self._frame.names
        self._context.frames.append(frame)
        frame.names = dict(self._names)
        try:
            yield
        finally:
            frame.names = outer
            self._context.frames.pop()

    def _bind(self, target: Node, thing: Thing) -> None:
        span = self._context.span(target)
        parts = list(filter(None, target.children))
        if target.data == "name":
            self._frame.names[identifier(parts[0])] = thing
        elif target.data == "parenthesised":
            self._bind(parts[0], thing)
        elif target.data == "tuple" and is_tuple(thing) and len(thing) == len(parts):
            for each, item in zip(parts, thing, strict=True):
                self._bind(each, item)
        else:
            message = f"cannot unpack {describe(thing)} into these names"
            raise error(Code.TYPE_MISMATCH, span, message, "give one for each item")

    def _check_reads_inputs(self, item: Thing) -> None:
        """An item that is worked out later must not depend on when."""
        for each in item if is_tuple(item) else ():
            self._check_reads_inputs(each)
        roots = [item] if isinstance(item, Value) else []
        for load in loads_in(in_order(roots, through_scratch)):
            if self._context.code.may_change(load.view.parameter):
                message = (
                    f"this comprehension reads `{load.view.name}`, which is written"
                )
                raise error(Code.MISPLACED, self._span, message, "write a `for` loop")
