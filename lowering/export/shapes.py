"""Shape inference: the part of the host function that shapes the outputs.

A graph may leave an extent (-1) or the rank (-2) unknown. Shapes carry that through
dslc_shapes.h; a number, a list or a condition is computed only if all that it needs is
known. Where an unknown decides what runs next, inference stops, and leaves the rest
unknown. So do the values of an input on the host, unless the graph has them.
"""

import attrs

from ..chips import A2
from ..emit import cpp
from ..emit.scalars import CPP_TYPES, ScalarWriter, tensor_variable
from ..emit.tiling import has_dtype
from ..ir import host, scalars
from ..ir.needs import Message, Need
from ..ir.scalars import Scalar
from ..ir.unit import Unit
from ..limits import MAX_TURNS
from ..names import Names
from ..parameters import Parameter, Tensor
from .job import dtypes_of, inputs, outputs

_PARTIAL = {
    "subshape": "dslc::PartialSubshape",
    "concatenate": "dslc::PartialConcatenate",
    "broadcast": "dslc::PartialBroadcast",
    "reduced": "dslc::PartialReduced",
    "expanded": "dslc::PartialExpanded",
    "permuted": "dslc::PartialPermuted",
}
# What these make of a shape that is partly unknown has no meaning.
_ALL_OR_NOTHING = ("to_shape", "dense_strides", "fitted_strides", "flipped")
# These shape nothing, and differ from dtype to dtype. Tiling checks them.
_FOR_THE_CORES = (Need.POSITIONS_FIT, Need.FITS_DTYPE)
_STOP = "return nullptr;"
# These may trap unless the requirements before them hold.
_GUARDED = ("//", "%", "<<", ">>")


def infer_shapes(unit: Unit) -> list[cpp.Node]:
    """The body of InferShapes, which has `args`. Dtypes that agree share a branch."""
    groups: dict[str, tuple[list[cpp.Node], list[int]]] = {}
    for number, specialisation in enumerate(unit.specialisations):
        block = _without_dead_code(_relevant(unit, specialisation.body, ()))
        nodes = _Writer(unit, block).function_body(block)
        groups.setdefault(cpp.render(nodes), (nodes, []))[1].append(number)
    cases = [(_is_one_of(unit, numbers), nodes) for nodes, numbers in groups.values()]
    last = cases.pop()[1]
    body: list[cpp.Node] = [cpp.Branches([*cases, ("", last)])] if cases else last
    return body if body[-1:] == [_STOP] else [*body, _STOP]


def support_header(body: list[cpp.Node]) -> str:
    """The header beside InferShapes that has all the functions which it calls."""
    text = cpp.render(body)
    with_lists = "PartialPermuted(" in text or "PartialWithFreeExtent(" in text
    return "dslc_list_shapes.h" if with_lists else "dslc_shapes.h"


def inputs_decide_dtypes(unit: Unit) -> bool:
    """Whether they do so with the optional ones absent, too."""

    def rows(tensors: list[Tensor]) -> int:
        return max(
            len(set(zip(*(dtypes_of(unit, p) for p in tensors), strict=True))), 1
        )

    required = [p for p in inputs(unit) if not p.optional]
    tells_rows_apart = rows(inputs(unit)) == len(unit.specialisations)
    return tells_rows_apart and rows(required) == rows([*required, *outputs(unit)])


def _is_one_of(unit: Unit, signatures: list[int]) -> str:
    tensors = inputs(unit) if inputs_decide_dtypes(unit) else unit.tensors
    tests = [
        " && ".join(has_dtype(p, dtypes_of(unit, p)[n]) for p in tensors)
        for n in signatures
    ]
    bracket = len(tests) > 1 and len(tensors) > 1
    return " || ".join(f"({test})" if bracket else test for test in tests)


def _relevant(unit: Unit, block: host.Block, after: host.Block) -> host.Block:
    """`block`, cut off once the outputs have their shapes."""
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
            and all(_stands_alone(unit, each) for each in pending)
        ):
            return (*kept, *distinct.values(), host.Return(statement.span))
        if isinstance(statement, host.If):
            then, otherwise = (
                _relevant(unit, branch, rest[1:])
                for branch in (statement.then, statement.otherwise)
            )
            kept.append(host.If(statement.condition, then, otherwise, statement.span))
        else:
            kept.append(statement)
    return tuple(kept)


def _stands_alone(unit: Unit, statement: host.SetShape) -> bool:
    """Whether a shape can be set before the statements that lead up to it."""
    given = {p.name for p in inputs(unit)}
    return statement.parameter not in unit.homes and not any(
        each.op in ("variable", *_GUARDED)
        or (each.op in ("shape_of", "length_of") and each.symbol not in given)
        for each in statement.shape.walk()
    )


def _without_dead_code(block: host.Block) -> host.Block:
    """Drops the launches, and all that only they need."""
    live: set[Scalar] = set()

    def use(scalar: Scalar) -> None:
        for each in scalar.walk():
            live.add(tensor_variable(each.symbol) if each.op == "shape_of" else each)

    def prune_loop(loop: host.For | host.While) -> host.Statement | None:
        """Until no more is found that a later turn needs."""
        while True:
            count, body = len(live), prune(loop.body)
            pruned = attrs.evolve(loop, body=body)
            if isinstance(pruned, host.While):
                use(pruned.condition)
                pruned = attrs.evolve(pruned, head=prune(pruned.head))
            elif body:
                use(pruned.count)
            if len(live) == count:
                return pruned if body or isinstance(loop, host.While) else None

    def pruned(statement: host.Statement) -> host.Statement | None:
        match statement:
            case host.Assign(variable, value) if variable in live:
                use(value or scalars.TRUE)
            case host.Element(name, _, used) | host.Temporary(name, _, used) if (
                tensor_variable(name) in live
            ):
                use(used)
            case host.If(condition, then, otherwise, span):
                statement = host.If(condition, prune(then), prune(otherwise), span)
                if not (statement.then or statement.otherwise):
                    return None
                use(condition)
            case host.For() | host.While():
                return prune_loop(statement)
            case host.SetShape(name, used):
                live.add(tensor_variable(name))
                use(used)
            case host.Require(implied=Message(need=need)) if need in _FOR_THE_CORES:
                return None
            case host.Require(used) | host.SetLength(_, used):
                use(used)
            case host.Assign() | host.Element() | host.Temporary():
                return None
            case host.Launch() | host.DeviceLoop():
                return None
        return statement

    def prune(block: host.Block) -> host.Block:
        kept = [pruned(statement) for statement in reversed(block)]
        return tuple(each for each in reversed(kept) if each)

    return prune(block)


class _Expressions(ScalarWriter):
    """Writes shapes so that they may be partly unknown."""

    def __init__(self, parameters: tuple[Parameter, ...]) -> None:
        super().__init__(parameters)
        self.flags: dict[Scalar, str] = {}  # say whether a variable is known
        self.meanings: dict[str, str] = {}  # of the flags that never change
        self._on_host = {
            p.name for p in parameters if isinstance(p, Tensor) and p.on_host
        }

    def known(self, scalar: Scalar) -> str:
        """The condition under which `scalar` is wholly known; empty if it always is."""
        return " && ".join(dict.fromkeys(self._needs(scalar)))

    def _needs(self, scalar: Scalar) -> list[str]:
        op, arguments = scalar.op, scalar.arguments
        if scalar.kind == "shape" and op in ("shape_of", "variable"):
            return [f"dslc::IsKnown({self(scalar)})"]
        if op == "variable":
            return [self.flags[scalar]] if scalar in self.flags else []
        if op == "attribute" and scalar.symbol in self._on_host:
            return [self._has_values(scalar.symbol)]
        if op in ("size", "rank"):
            test = "IsKnown" if op == "size" else "HasRank"
            return [f"dslc::{test}({self(arguments[0])})"]
        if op in ("extent", "columns"):
            return [f"{self._extent(scalar)} >= 0"]
        return [need for argument in arguments for need in self._needs(argument)]

    def _has_values(self, name: str) -> str:
        parameter, member = self._parameters[name], self.argument(name)
        test = f"{member}.data != nullptr"
        return f"(!{member}.given || {test})" if parameter.optional else test

    def _extent(self, scalar: Scalar) -> str:
        """An extent of a shape that is being made."""
        if scalar.op in ("extent", "columns"):
            shape, *axis = map(self, scalar.arguments)
            extent = cpp.call("dslc::PartialExtent", shape, *(axis or ["-1"]))
            known = self.known(scalar.arguments[1]) if axis else ""
            if self.meanings.get(known, known) in ("", f"dslc::HasRank({shape})"):
                return extent  # which is unknown if the rank is
            return f"({known} ? {extent} : dslc::kUnknown)"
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
        if op == "with_free_extent":
            asked, size = self(arguments[0]), self._extent(arguments[1])
            return cpp.call("dslc::PartialWithFreeExtent", asked, size), 0
        if op == "ub_bytes":  # no output's shape depends on it
            return cpp.integer(A2.host_ub_bytes), 0
        if op == "is_null" and not self._parameters[scalar.symbol].optional:
            return "false", 0
        text, level = super()._write(scalar)
        chooses_shape = op == "choose" and scalar.kind == "shape"
        needed = arguments[0] if chooses_shape else scalar
        if (chooses_shape or op in _ALL_OR_NOTHING) and (known := self.known(needed)):
            return f"({known} ? ({text}) : dslc::UnknownRank())", 0
        return text, level


class _Writer:
    """Writes one specialisation."""

    def __init__(self, unit: Unit, block: host.Block) -> None:
        self._scalar = scalar = _Expressions(unit.parameters)
        statements = list(host.statements(block))
        assigned = [s for s in statements if isinstance(s, host.Assign)]
        variables = [each.variable for each in assigned]
        for each in statements:
            if isinstance(each, host.For):
                variables.append(each.index)
            elif isinstance(each, host.Element | host.Temporary):
                variables.append(tensor_variable(each.name))
        names = Names(*map(scalar.declare, variables))
        count = -1
        while count != len(scalar.flags):  # a turn of a loop may use a later unknown
            count = len(scalar.flags)
            for variable, value in ((each.variable, each.value) for each in assigned):
                is_new = variable.kind != "shape" and variable not in scalar.flags
                if is_new and value and scalar.known(value):
                    name = scalar.declare(variable)
                    scalar.flags[variable] = names.fresh(name, "IsKnown")
        self._changing = {each.variable for each in assigned if each.mutable}
        self._counts_turns = False

    def function_body(self, block: host.Block) -> list[cpp.Node]:
        body = self.statements(block)
        return ["int64_t turns = 0;", *body] if self._counts_turns else body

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
            case host.SetLength(parameter, length):
                resize = f"{scalar.argument(parameter)}.Resize({scalar(length)});"
                return [*self._stop_unless_known(length), resize]
            case host.Element(name, parameter, index):
                element = f"{scalar.argument(parameter)}[{scalar(index)}]"
                named = f"dslc::Tensor& {scalar.argument(name)} = {element};"
                return [*self._stop_unless_known(index), named]
            case host.Temporary(name, _, shape):
                made = f"{{nullptr, 0, {scalar(shape)}}}"
                return [f"const dslc::Tensor {scalar.argument(name)} = {made};"]
            case host.For() | host.While():
                return self._loop(statement)
            case host.If(condition, then, otherwise):
                known = scalar.known(condition)
                cases = [(f"!({known})", [_STOP])] if known else []
                branches = [(scalar(condition), self.statements(then))]
                branches += [("", self.statements(otherwise))] if otherwise else []
                return [cpp.Branches([*cases, *branches])]
            case host.Return():
                return [_STOP]
        return []

    def _stop_unless_known(self, scalar: Scalar) -> list[cpp.Node]:
        known = self._scalar.known(scalar)
        return [cpp.when(f"!({known})", _STOP)] if known else []

    def _loop(self, loop: host.For | host.While) -> list[cpp.Node]:
        scalar, body = self._scalar, self.statements(loop.body)
        if isinstance(loop, host.While) or not loop.is_short:
            self._counts_turns = True
            why = f"{cpp.place(loop.span)}: {Need.LOOP_ENDS(f'{MAX_TURNS:,}').english}"
            refusal = f"return {cpp.string(why)};"
            body.insert(0, cpp.when(f"++turns > {MAX_TURNS}", refusal))
        if isinstance(loop, host.While):
            head = [
                *self.statements(loop.head),
                *self._stop_unless_known(loop.condition),
                cpp.when(scalar.negated(loop.condition), "break;"),
            ]
            return [cpp.Block("while (true)", [*head, *body])]
        index = scalar(loop.index)
        more = scalar(scalars.compare("<", loop.index, loop.count))
        counted = cpp.Block(f"for (int64_t {index} = 0; {more}; ++{index})", body)
        return [*self._stop_unless_known(loop.count), counted]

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
        typed, bool_typed = f"const {kind} ", "const bool "
        if statement.declares:
            typed, bool_typed = f"{kind} ", "bool "
        elif statement.mutable:
            typed = bool_typed = ""
        if flag is None:
            return [f"{typed}{name} = {scalar(value)};"]
        if not statement.mutable and self._changing.isdisjoint(value.walk()):
            scalar.meanings[flag] = scalar.known(value)
        return [
            f"{bool_typed}{flag} = {scalar.known(value) or 'true'};",
            f"{typed}{name} = {flag} ? ({scalar(value)}) : {kind}{{}};",
        ]


def requirement(statement: host.Require) -> str:
    """A requirement's message, or else its condition as the author wrote it."""
    span = statement.span
    return statement.message or f"requires {span.text[span.column - 1 :][: span.width]}"
