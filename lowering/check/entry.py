"""Checks an operator or a routine, once for each combination of dtypes."""

import contextlib
import re
from typing import NamedTuple

from ...dsl.decorators import Entry, Operator
from ..diagnostics import Code, Report, Span, error
from ..dtypes import DType
from ..interface import Parameter
from ..ir import host, scalars
from ..ir.kernel import View
from ..ir.scalars import Scalar
from ..names import is_reserved
from ..syntax.source import Source, Sources
from . import signature
from .context import Context, Frame, TooMuchWork
from .host_code import HostCode, shape_of
from .statements import inline, run_function
from .things import AlreadyReported, Bindings, ComplexScalar, HostPointer, Thing

_HANDLE_FUNCTIONS = r"aclblas(Create|Destroy|[GS]etStream|SetWorkspace|Complex|\w+_t)"


class Checked(NamedTuple):
    parameters: tuple[Parameter, ...]
    specialisations: tuple[host.Specialisation, ...]
    span: Span  # the function's name


def check_entry(entry: Entry, sources: Sources, report: Report) -> Checked:
    """Mistakes go to `report`; a signature that has one is left out of the result."""
    source = sources.parse(entry)
    span = source.span(source.tree.children[0])
    listed = signature.annotated_parameters(entry, source)
    parameters = signature.entry_parameters(entry, listed)
    _check_interface(entry, parameters, span)
    combinations = signature.signatures(listed)
    if len(combinations) != 1 and not isinstance(entry, Operator):
        message = "a routine is one C function, so each pointer has one dtype"
        raise error(
            Code.BAD_SIGNATURE, span, message, "share a kernel between routines"
        )
    found, steps = [], 0
    with contextlib.suppress(TooMuchWork):
        for dtypes, bindings in combinations:
            code = HostCode(parameters, isinstance(entry, Operator))
            context = Context(sources, report, code, inline)
            context.steps = steps
            with contextlib.suppress(AlreadyReported):
                body = _specialise(context, entry, source, dtypes, bindings, span)
                if not _refuses_all(body):
                    found.append(host.Specialisation(dtypes, body))
            steps = context.steps
    if report.count == 0:
        _check_outputs_written(parameters, found, report)
    return Checked(parameters, tuple(found), span)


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


def _specialise(
    context: Context,
    entry: Entry,
    source: Source,
    dtypes: tuple[DType, ...],
    bindings: Bindings,
    span: Span,
) -> host.Block:
    code, remaining = context.code, iter(dtypes)
    names = {
        p.name: (
            _tensor(p, next(remaining), code.is_operator) if p.is_tensor else _scalar(p)
        )
        for p in code.parameters
    }
    if not run_function(context, Frame(entry, source, names, bindings)):
        code.shape_outputs(span)
    return tuple(code.path.block)


def _tensor(parameter: Parameter, dtype: DType, is_operator: bool) -> View:
    name, role = parameter.name, parameter.role
    shape = shape_of(name) if is_operator and role != "out" else None
    return View(
        name,
        dtype,
        shape,
        name=name,
        readable=role != "out",
        writable=role != "in",
        is_whole=is_operator,
    )


def _scalar(parameter: Parameter) -> Thing:
    name, kind = parameter.name, parameter.kind
    number: Scalar | ComplexScalar
    if kind == "complex" or kind is None:
        number = ComplexScalar(
            *(Scalar(part, "float", (), name) for part in ("real", "imag"))
        )
    else:
        number = Scalar("attribute", kind, (), name)
    return HostPointer(name, number) if parameter.host_pointer else number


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
    written = {
        store.view.parameter
        for specialisation in found
        for launch in host.launches(specialisation.body)
        for store in launch.kernel.stores
    }
    for parameter in parameters:
        unused = parameter.role == "out" or (parameter.role == "inout" and not written)
        if unused and parameter.name not in written:
            message = f"`{parameter.name}` is never written"
            help = f"store to it, as in `{parameter.name}.assign(...)`, not with `=`"
            report.add(error(Code.OUTPUT_NOT_WRITTEN, parameter.span, message, help))
