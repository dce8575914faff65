"""Shape inference: the part of the host function that shapes the outputs.

A graph may leave an extent (-1) or the rank (-2) unknown. Shapes carry that through
dslc_shapes.h; a number or a condition is computed only if all that it needs is known.
"""

from ..emit import cpp
from ..emit.scalars import CPP_TYPES, ScalarWriter
from ..ir import host, scalars
from ..ir.scalars import Scalar
from ..ir.unit import Unit
from ..names import Names, camel
from ..parameters import Parameter
from .job import dtypes_of, inputs

_PARTIAL = {
    "subshape": "dslc::PartialSubshape",
    "concatenate": "dslc::PartialConcatenate",
    "broadcast": "dslc::PartialBroadcast",
    "reduced": "dslc::PartialReduced",
    "expanded": "dslc::PartialExpanded",
}
# These may trap unless the requirements before them hold.
_GUARDED = ("//", "%", "<<", ">>")


def infer_shapes(unit: Unit) -> list[cpp.Node]:
    """The body of InferShapes, which has `args`. Dtypes that agree share a branch."""
    groups: dict[str, tuple[list[cpp.Node], list[int]]] = {}
    for number, specialisation in enumerate(unit.specialisations):
        block = _without_dead_variables(_relevant(unit, specialisation.body, ()))
        nodes = _Writer(unit, block).statements(block)
        groups.setdefault(cpp.render(nodes), (nodes, []))[1].append(number)
    cases = [(_is_one_of(unit, numbers), nodes) for nodes, numbers in groups.values()]
    last = cases.pop()[1]
    body: list[cpp.Node] = [cpp.Branches([*cases, ("", last)])] if cases else last
    return body if body[-1:] == ["return nullptr;"] else [*body, "return nullptr;"]


def inputs_decide_dtypes(unit: Unit) -> bool:
    rows = set(zip(*(dtypes_of(unit, p) for p in inputs(unit)), strict=True))
    return max(len(rows), 1) == len(unit.specialisations)


def _is_one_of(unit: Unit, signatures: list[int]) -> str:
    tensors = inputs(unit) if inputs_decide_dtypes(unit) else unit.tensors
    tests = [
        " && ".join(
            f"args.{p.cpp_name}.dtype == dslc::k{camel(dtypes_of(unit, p)[n].name)}"
            for p in tensors
        )
        for n in signatures
    ]
    bracket = len(tests) > 1 and len(tensors) > 1
    return " || ".join(f"({test})" if bracket else test for test in tests)


def _relevant(unit: Unit, block: host.Block, after: host.Block) -> host.Block:
    """`block` without its launches, and cut off once the outputs have their shapes."""
    kept: list[host.Statement] = []
    after = () if block and isinstance(block[-1], host.Return) else after
    for number, statement in enumerate(block):
        rest = block[number:] + after
        pending = [s for s in host.statements(rest) if isinstance(s, host.SetShape)]
        distinct = {(each.parameter, each.shape): each for each in pending}
        agree = len(distinct) == len({each.parameter for each in pending})
        if not pending or (
            isinstance(statement, host.If)
            and agree
            and all(_stands_alone(unit, each.shape) for each in pending)
        ):
            return (*kept, *distinct.values(), host.Return(statement.span))
        if isinstance(statement, host.If):
            then, otherwise = (
                _relevant(unit, branch, rest[1:])
                for branch in (statement.then, statement.otherwise)
            )
            kept.append(host.If(statement.condition, then, otherwise, statement.span))
        elif not isinstance(statement, host.Launch):
            kept.append(statement)
    return tuple(kept)


def _stands_alone(unit: Unit, shape: Scalar) -> bool:
    """Whether a shape can be computed before the statements that lead up to it."""
    given = {p.name for p in inputs(unit)}
    return not any(
        each.op in ("variable", *_GUARDED)
        or (each.op == "shape_of" and each.symbol not in given)
        for each in shape.walk()
    )


def _without_dead_variables(block: host.Block) -> host.Block:
    live: set[Scalar] = set()

    def prune(block: host.Block) -> host.Block:
        kept: list[host.Statement] = []
        for statement in reversed(block):
            match statement:
                case host.Assign(variable, value):
                    if variable not in live:
                        continue
                    live.update(value.walk() if value else ())
                case host.If(condition, then, otherwise, span):
                    statement = host.If(condition, prune(then), prune(otherwise), span)
                    if not (statement.then or statement.otherwise):
                        continue
                    live.update(condition.walk())
                case host.Require(used) | host.SetShape(_, used):
                    live.update(used.walk())
            kept.append(statement)
        return tuple(reversed(kept))

    return prune(block)


class _Expressions(ScalarWriter):
    """Writes shapes so that they may be partly unknown."""

    def __init__(self, parameters: tuple[Parameter, ...]) -> None:
        super().__init__(parameters)
        self.flags: dict[Scalar, str] = {}  # say whether a variable is known

    def known(self, scalar: Scalar) -> str:
        """The condition under which `scalar` is wholly known; empty if it always is."""
        return " && ".join(dict.fromkeys(self._needs(scalar)))

    def _needs(self, scalar: Scalar) -> list[str]:
        op, arguments = scalar.op, scalar.arguments
        if scalar.kind == "shape" and op in ("shape_of", "variable"):
            return [f"dslc::IsKnown({self(scalar)})"]
        if op == "variable":
            return [self.flags[scalar]] if scalar in self.flags else []
        if op in ("size", "rank"):
            test = "IsKnown" if op == "size" else "HasRank"
            return [f"dslc::{test}({self(arguments[0])})"]
        if op in ("extent", "columns"):
            return [f"{self._extent(scalar)} >= 0"]
        return [need for argument in arguments for need in self._needs(argument)]

    def _extent(self, scalar: Scalar) -> str:
        """An extent of a shape that is being made."""
        if scalar.op in ("extent", "columns"):
            shape, *axis = map(self, scalar.arguments)
            return cpp.call("dslc::PartialExtent", shape, *(axis or ["-1"]))
        known = self.known(scalar)
        return f"{known} ? ({self(scalar)}) : dslc::kUnknown" if known else self(scalar)

    def _write(self, scalar: Scalar) -> tuple[str, int]:
        op, arguments = scalar.op, scalar.arguments
        if op == "shape":
            return f"dslc::MakeShape({{{', '.join(map(self._extent, arguments))}}})", 0
        if op in _PARTIAL:
            text = cpp.call(_PARTIAL[op], *map(self, arguments))
            numbers = (each for each in arguments if each.kind != "shape")
            known = " && ".join(dict.fromkeys(filter(None, map(self.known, numbers))))
            return f"({known} ? {text} : dslc::UnknownRank())" if known else text, 0
        if op == "is_null":
            return "false", 0
        text, level = super()._write(scalar)
        chooses_shape = op == "choose" and scalar.kind == "shape"
        if chooses_shape and (known := self.known(arguments[0])):
            return f"({known} ? ({text}) : dslc::UnknownRank())", 0
        return text, level


class _Writer:
    """Writes one specialisation."""

    def __init__(self, unit: Unit, block: host.Block) -> None:
        self._scalar = scalar = _Expressions(unit.parameters)
        assigned = [s for s in host.statements(block) if isinstance(s, host.Assign)]
        names = Names(*(scalar.declare(each.variable) for each in assigned))
        for variable, value in ((each.variable, each.value) for each in assigned):
            if variable.kind != "shape" and value and scalar.known(value):
                name = scalar.declare(variable)
                scalar.flags.setdefault(variable, names.fresh(name, "IsKnown"))

    def statements(self, block: host.Block) -> list[cpp.Node]:
        return [node for statement in block for node in self._statement(statement)]

    def _statement(self, statement: host.Statement) -> list[cpp.Node]:
        scalar = self._scalar
        match statement:
            case host.Assign():
                return self._assign(statement)
            case host.Require(condition):
                message = f"{cpp.place(statement.span)}: {requirement(statement)}"
                refusal = f"return {cpp.string(message)};"
                return [cpp.when(test, refusal) for test in self._failures(condition)]
            case host.SetShape(parameter, shape):
                return [f"{scalar.argument(parameter)}.shape = {scalar(shape)};"]
            case host.If(condition, then, otherwise):
                known = scalar.known(condition)
                cases = [(f"!({known})", ["return nullptr;"])] if known else []
                branches = [(scalar(condition), self.statements(then))]
                branches += [("", self.statements(otherwise))] if otherwise else []
                return [cpp.Branches([*cases, *branches])]
            case host.Return():
                return ["return nullptr;"]
        return []

    def _failures(self, condition: Scalar) -> list[str]:
        """Each side of an `and` by itself, since one may be known without the other."""
        if condition.op == "and":
            return [
                test for side in condition.arguments for test in self._failures(side)
            ]
        if condition == scalars.TRUE:
            return []
        known, failed = self._scalar.known(condition), self._scalar.negated(condition)
        if known and ("||" in failed or "?" in failed):
            failed = f"({failed})"
        return [f"{known} && {failed}" if known else failed]

    def _assign(self, statement: host.Assign) -> list[cpp.Node]:
        scalar, variable, value = self._scalar, statement.variable, statement.value
        kind, name = CPP_TYPES[variable.kind], scalar.declare(variable)
        flag = scalar.flags.get(variable)
        if value is None:
            declared = f"{kind} {name} = {{}};"
            return [declared, f"bool {flag} = true;"] if flag else [declared]
        typed, bool_typed = (
            "" if statement.mutable else f"const {each} " for each in (kind, "bool")
        )
        if flag is None:
            return [f"{typed}{name} = {scalar(value)};"]
        return [
            f"{bool_typed}{flag} = {scalar.known(value) or 'true'};",
            f"{typed}{name} = {flag} ? ({scalar(value)}) : {kind}{{}};",
        ]


def requirement(statement: host.Require) -> str:
    """A requirement's message, or else its condition as the author wrote it."""
    span = statement.span
    return statement.message or f"requires {span.text[span.column - 1 :][: span.width]}"
