"""Checks an operator or a routine, once for each combination of dtypes."""

import contextlib
import functools
import re
import typing
from typing import NamedTuple

import attrs

from ...dsl.decorators import Entry, Operator
from ..diagnostics import Code, Report, Span, error
from ..dtypes import DType
from ..ir import host, scalars
from ..ir.kernel import View
from ..ir.needs import Need
from ..ir.scalars import Kind, Scalar
from ..limits import MAX_CASES, MAX_ITEMS
from ..names import is_reserved
from ..parameters import Attribute, AttributeType, Parameter, Tensor
from ..syntax.source import Source, Sources
from ..watch import Watch
from . import annotations, output_shapes, signature, watching
from .cases import Case, Undecided
from .context import Context, Frame, TooMuchWork
from .host_code import HostCode, is_null, length_of, shape_of
from .inlining import inline
from .statements import run_function
from .tensor_lists import TensorList
from .things import AlreadyReported, ComplexScalar, HostPointer, MayBeNone, Text, Thing

_HANDLE_FUNCTIONS = r"aclblas(Create|Destroy|[GS]etStream|SetWorkspace|Complex|\w+_t)"


class Checked(NamedTuple):
    parameters: tuple[Parameter, ...]
    specialisations: tuple[host.Specialisation, ...]
    span: Span  # the function's name
    api_name: str
    prints: tuple[Span, ...]


def check_entry(
    entry: Entry, sources: Sources, report: Report, watch: Watch | None = None
) -> Checked:
    """Mistakes go to `report`; a signature that has one is left out of the result."""
    source = sources.parse(entry)
    span = source.span(source.tree.children[0])
    listed = annotations.annotated_parameters(entry, source)
    parameters = annotations.entry_parameters(entry, listed)
    _check_interface(entry, parameters, span)
    if isinstance(entry, Operator) and entry.dtypes:
        combinations = signature.listed_signatures(listed, entry.dtypes, span)
    else:
        combinations = signature.signatures(listed)
    if len(combinations) != 1 and not isinstance(entry, Operator):
        message = "a routine is one C function, so each pointer has one dtype"
        raise error(
            Code.BAD_SIGNATURE, span, message, "share a kernel between routines"
        )
    if watch:
        combinations = [each for each in combinations if each[0] == watch.signature]
    checker = _Checker(entry, source, sources, report, parameters, span, watch)
    found, parameters = checker.specialisations(combinations), checker.parameters
    report.note = ""
    if watch:
        parameters, found = watching.with_outputs(watch, entry, parameters, found, span)
    elif report.count == 0:
        _check_outputs_written(parameters, found, report)
    prints = tuple(dict.fromkeys(checker.prints))
    return Checked(parameters, tuple(found), span, _api_name(entry, span), prints)


def _api_name(entry: Entry, span: Span) -> str:
    name = entry.aclnn if isinstance(entry, Operator) else None
    if name is not None and not re.fullmatch(r"(?!aclnn)[A-Za-z]\w{0,99}", name, re.A):
        message = f"{name!r} cannot follow `aclnn` in the name of a C function"
        help = 'for aclnnSqrtBackward, write aclnn="SqrtBackward"'
        raise error(Code.BAD_SIGNATURE, span, message, help)
    return name or entry.public_name


def _check_interface(
    entry: Entry, parameters: tuple[Parameter, ...], span: Span
) -> None:
    name = entry.public_name
    is_c_name = re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,99}", name)
    taken = is_reserved(name) or re.fullmatch(_HANDLE_FUNCTIONS, name)
    if not is_c_name or (taken and not isinstance(entry, Operator)):
        message = f"{name!r} cannot be the name of a C function or an operator type"
        help = 'use ASCII letters and digits, as in "Add" or "aclblasSaxpy"'
        raise error(Code.BAD_SIGNATURE, span, message, help)
    if not any(parameter.role in ("out", "inout") for parameter in parameters):
        message = f"`{entry.name}` has no output"
        raise error(
            Code.BAD_SIGNATURE, span, message, "add a dl.Out or dl.InOut parameter"
        )


@attrs.define
class _Checker:
    """Checks the function for each signature, in each case that it asks for."""

    entry: Entry
    source: Source
    sources: Sources
    report: Report
    parameters: tuple[Parameter, ...]
    span: Span
    watch: Watch | None
    prints: list[Span] = attrs.Factory(list)
    steps: int = 0
    cases: int = 0

    def specialisations(
        self, combinations: list[signature.Signature]
    ) -> list[host.Specialisation]:
        """Leaves `parameters` with the outputs marked that prove to be counted."""
        found, self.steps = [], 0
        try:
            with contextlib.suppress(TooMuchWork):
                for combination in combinations:
                    with contextlib.suppress(AlreadyReported):
                        body = self._body(combination)
                        if not _refuses_all(body):
                            found.append(host.Specialisation(combination[0], body))
        except output_shapes.NewlyCounted as output:
            self.parameters = output.among(self.parameters)
            return self.specialisations(combinations)
        return found

    def _body(self, combination: signature.Signature) -> host.Block:
        self.cases = 1
        checks = tuple(filter(None, map(_own_check, self.parameters)))
        room = output_shapes.room(self.parameters, self.span)
        return checks + room + self._in_cases(combination, {})

    def _in_cases(
        self, combination: signature.Signature, assumed: dict[Scalar, bool]
    ) -> host.Block:
        try:
            return self._in_case(combination, assumed)
        except Undecided as undecided:
            test, span = undecided.condition, undecided.span
        self.cases += 1
        if self.cases > MAX_CASES:
            message = (
                f"tests of the parameters split this into over {MAX_CASES} kernels"
            )
            help = "choose between numbers on the host, or between values with dl.where"
            raise error(Code.TOO_LARGE, span, message, help)
        then, otherwise = (
            self._in_cases(combination, assumed | {test: holds})
            for holds in (True, False)
        )
        if _refuses_all(then) and _refuses_all(otherwise):
            return then
        return (host.If(test, then, otherwise, span),)

    def _in_case(
        self, combination: signature.Signature, assumed: dict[Scalar, bool]
    ) -> host.Block:
        (dtypes, bindings), entry = combination, self.entry
        case = Case(assumed, {p.name for p in self.parameters if p.role != "out"})
        code = HostCode(self.parameters, isinstance(entry, Operator), case)
        code.has_steps |= self.watch is not None  # its further outputs are lists
        context = Context(self.sources, self.report, code, inline, self.watch)
        context.steps, self.report.note, remaining = (
            self.steps,
            case.in_words(),
            iter(dtypes),
        )
        names = {}
        for p in self.parameters:
            thing = (
                _tensor(code, p, next(remaining))
                if isinstance(p, Tensor)
                else _scalar(p)
            )
            names[p.name] = MayBeNone(p.name, thing) if p.optional else thing
        frame = Frame(entry, self.source, names, bindings, shared=set(names))
        try:
            if not run_function(context, frame):
                code.shape_outputs(self.span)
        finally:
            self.steps = context.steps
        self.prints += context.prints
        return tuple(code.path.block)


def _own_check(parameter: Parameter) -> host.Require | None:
    """What a parameter must be, whatever the body does with it."""
    name = parameter.name
    if isinstance(parameter, Tensor) and parameter.is_scalar:
        holds = scalars.compare("==", scalars.size(shape_of(name)), 1)
        message = Need.ONE_ELEMENT(name)
    elif isinstance(parameter, Attribute) and parameter.choices:
        text = Text(name, parameter.choices)
        holds = functools.reduce(scalars.either, map(text.test, text.choices))
        message = Need.CHOICES(name, " or ".join(map(repr, text.choices)))
    elif (
        isinstance(parameter, Tensor) and parameter.is_list and parameter.role != "out"
    ):
        holds = scalars.compare("<=", length_of(name), MAX_ITEMS)
        message = Need.LIST_LENGTH(name, MAX_ITEMS)
    elif (
        listed := parameter.on_host if isinstance(parameter, Tensor) else parameter.type
    ) and listed.is_list:
        length = scalars.length(Scalar("attribute", _kind(listed), (), name))
        holds = scalars.compare("<=", length, MAX_ITEMS)
        message = Need.LIST_LENGTH(name, MAX_ITEMS)
    else:
        return None
    if parameter.optional:
        holds = scalars.either(is_null(name), holds)
    return host.Require(holds, message.english, parameter.span, implied=message)


def _tensor(code: HostCode, parameter: Tensor, dtype: DType) -> Thing:
    name, role = parameter.name, parameter.role
    if parameter.is_list:
        return TensorList(code, parameter, dtype)
    if parameter.on_host:
        return Scalar("attribute", _kind(parameter.on_host), (), name)
    shape = shape_of(name) if code.is_operator and role != "out" else None
    return View(
        name,
        dtype,
        scalars.shape() if parameter.is_scalar else shape,
        name=name,
        readable=role != "out",
        writable=role != "in",
        is_whole=code.is_operator,
    )


def _scalar(parameter: Attribute) -> Thing:
    name = parameter.name
    if parameter.choices:
        return Text(name, parameter.choices)
    number: Scalar | ComplexScalar
    if parameter.kind == "complex":
        number = ComplexScalar(
            *(Scalar(part, "float", (), name) for part in ("real", "imag"))
        )
    else:
        number = Scalar("attribute", _kind(parameter.type), (), name)
    return HostPointer(name, number) if parameter.host_pointer else number


def _kind(of: AttributeType) -> Kind:
    return typing.cast(Kind, of.name)


def _refuses_all(body: host.Block) -> bool:
    """Whether a dl.require on dtypes alone rules this signature out."""
    last = body[-1] if body else None
    refuses = isinstance(last, host.Require) and last.condition == scalars.FALSE
    return refuses and not any(
        isinstance(s, host.Return) for s in host.statements(body)
    )


def _check_outputs_written(
    parameters: tuple[Parameter, ...], found: list[host.Specialisation], report: Report
) -> None:
    everything = [each for one in found for each in host.statements(one.body)]
    homes = {e.name: e.parameter for e in everything if isinstance(e, host.Element)}
    written = {
        homes.get(store.view.parameter, store.view.parameter)
        for launch in everything
        if isinstance(launch, host.Launch)
        for store in launch.kernel.stores
    }
    for parameter in parameters:
        unused = parameter.role == "out" or (parameter.role == "inout" and not written)
        if unused and parameter.name not in written:
            message = f"`{parameter.name}` is never written"
            help = f"store to it, as in `{parameter.name}.assign(...)`, not with `=`"
            if isinstance(parameter, Tensor) and parameter.is_list:
                help = f"store to each of its tensors: `for y in {parameter.name}: ...`"
            report.add(error(Code.OUTPUT_NOT_WRITTEN, parameter.span, message, help))
