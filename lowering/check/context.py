"""The state that the checks of expressions, calls and statements share."""

import builtins
from collections.abc import Callable

import attrs

from ...dsl.decorators import Definition, Function
from ..diagnostics import Code, Report, Span, error, suggest
from ..ir import scalars
from ..ir.kernel import Queue, Scratch, Value, View
from ..ir.needs import Need
from ..ir.scalars import Scalar
from ..limits import MAX_STEPS
from ..syntax.source import Node, Source, Sources
from ..watch import Watch
from .bodies import Body, Recipe
from .host_code import HostCode, is_null
from .things import (
    AlreadyReported,
    Argument,
    Bindings,
    HostPointer,
    MayBeNone,
    Text,
    Thing,
    Unusable,
    from_python,
)
from .values import Values


class TooMuchWork(Exception):
    """Ends the checks of a program that unrolls or inlines without bound."""


@attrs.define
class Turn:
    """What one turn of a kernel's loop does with its function's names."""

    assigned: dict[str, Span]  # where last
    inherited: set[str] = attrs.Factory(set)  # read before the turn assigns them


@attrs.define
class Frame:
    """One function, while its body is checked or inlined."""

    definition: Definition
    source: Source
    names: dict[str, Thing]
    bindings: Bindings
    call: Span | None = None  # the call that it is inlined at
    key: int | None = None  # a kernel's tiling key
    queues: list[Queue] = attrs.Factory(list)
    result: Thing = None
    turn: Turn | None = None
    shared: set[str] = attrs.Factory(set)  # names whose list another name may hold

    @property
    def is_library(self) -> bool:
        return self.definition.body.__module__.startswith("dslc.dsl.")


Inline = Callable[
    ["Context", Definition, list[Argument], dict[str, Argument], Span], Thing
]


class Context:
    """One host function being checked, for one signature."""

    def __init__(
        self,
        sources: Sources,
        report: Report,
        code: HostCode,
        inline: Inline,
        watch: Watch | None = None,
    ) -> None:
        self.sources = sources
        self.report = report
        self.code = code
        self.inline = inline
        self.watch = watch
        self.prints: list[Span] = []
        self.values = Values(code)
        self.recipes: dict[Scratch, Recipe] = {}
        self.body = self.new_body()
        self.frames: list[Frame] = []
        self.used_queues: set[Queue] = set()
        self.conjuncts: dict[Scalar, list[Argument]] = {}  # the sides of each `and`
        self.steps = 0

    @property
    def frame(self) -> Frame:
        return self.frames[-1]

    def new_body(self) -> Body:
        return Body(self.code, self.values, self.recipes)

    def check_may_store(self, span: Span) -> None:
        if isinstance(self.frame.definition, Function):
            message = "a @dl.function stores nothing"
            raise error(Code.MISPLACED, span, message, "return the value")

    def span(self, node: Node) -> Span:
        """Where a node is. For dslc's own functions, where they were called."""
        frame = self.frame
        return (
            frame.call if frame.call and frame.is_library else frame.source.span(node)
        )

    def count_steps(self, node: Node, count: int = 1) -> None:
        """Counts an expression or a statement towards the limit on unrolling."""
        self.steps += count
        if self.steps > MAX_STEPS:
            message = (
                f"the program has over {MAX_STEPS} expressions and statements, "
                "unrolled and inlined"
            )
            self.report.add(
                error(Code.TOO_LARGE, self.span(node), message, "shorten its loops")
            )
            raise TooMuchWork

    def settled(self, condition: Scalar) -> Scalar:
        """A condition, with what this case assumes of the parameters filled in."""
        return self.code.case.settled(condition)

    def split_on(self, condition: Scalar, span: Span) -> None:
        """Starts again with a case for each outcome, if the parameters decide it."""
        if undecided := self.code.case.split(condition, span):
            raise undecided

    def decided(self, thing: Thing, span: Span) -> Thing:
        """An optional parameter as None or its value, and a string as a constant."""
        if isinstance(thing, MayBeNone):
            is_none = self.code.verdict(is_null(thing.name))
            if not is_none.is_constant:
                self.split_on(is_none, span)
            thing = None if is_none.value else thing.thing
        if isinstance(thing, Text):
            first, *others = self.possible(thing)
            if others:
                self.split_on(thing.test(first), span)
            return first
        return thing

    def possible(self, text: Text) -> list[str]:
        """The choices that a string may have here."""
        verdicts = {c: self.code.verdict(text.test(c)) for c in text.choices}
        certain = [c for c, verdict in verdicts.items() if verdict == scalars.TRUE]
        open_ = [c for c, verdict in verdicts.items() if verdict != scalars.FALSE]
        return certain[:1] or open_ or [text.choices[-1]]

    def usable(self, thing: Thing, name: str, span: Span) -> Thing:
        if isinstance(thing, Unusable):
            if thing.set_if:
                self.split_on(thing.set_if, span)
            raise thing.refuse(name, span)
        return thing

    def look_up(self, name: str, span: Span) -> Thing:
        frame = self.frame
        if name in frame.names:
            found = self.usable(frame.names[name], name, span)
            if frame.turn and name not in frame.turn.assigned:
                frame.turn.inherited.add(name)
            return found
        if name in frame.source.lost_names:
            raise AlreadyReported
        body = frame.definition.body
        if name in body.__code__.co_varnames:
            message = f"`{name}` is used before it is assigned"
            raise error(
                Code.UNKNOWN_NAME, span, message, "assign it on every path first"
            )
        cells = zip(body.__code__.co_freevars, body.__closure__ or (), strict=True)
        outer = {free: cell.cell_contents for free, cell in cells if free == name}
        for scope in (outer, body.__globals__, vars(builtins)):
            if name in scope:
                found = from_python(scope[name], frame.bindings, span)
                return found.labelled(name) if isinstance(found, Scalar) else found
        visible = [*frame.names, *(n for n in body.__globals__ if n[0] != "_")]
        help = suggest(
            name, visible, "define it, or import it at the top of the module"
        )
        raise error(Code.UNKNOWN_NAME, span, f"unknown name `{name}`", help)

    def operand(self, thing: Thing, span: Span) -> Thing:
        """What a thing is worth in arithmetic: tensors are loaded, queues are read."""
        thing = self.decided(thing, span)
        if isinstance(thing, HostPointer):
            given = scalars.negation(is_null(thing.name))
            self.code.imply(given, Need.NOT_NULL(thing.name), span)
            return thing.number
        if isinstance(thing, Queue):
            return self.body.stages.read(thing, span)
        if isinstance(thing, View):
            view = self.code.with_shape(thing, span)
            return self.body.load(self.body.source(view, None, span), span)
        return thing

    def value(self, thing: Thing, span: Span) -> Value:
        return self.values.typed(self.operand(thing, span), span)
