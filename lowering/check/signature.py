"""The combinations of dtypes that a function's tensors accept."""

import itertools
import math
import typing
from typing import Any, TypeVar

from ...dsl import dtypes as words
from ...dsl.decorators import Rows
from .. import dtypes
from ..diagnostics import Code, Span, error
from ..dtypes import DType
from ..limits import MAX_SIGNATURES
from .annotations import TENSOR_HELP, Annotated, bad_signature, options_of
from .things import Bindings, dtype_of

_ANY_DTYPE = tuple(dtype for dtype in dtypes.ALL if dtype != dtypes.COMPLEX128)
Signature = tuple[tuple[DType, ...], Bindings]


def listed_signatures(
    listed: list[Annotated], rows: Rows, span: Span
) -> list[Signature]:
    """The rows of `dtypes=`, each of which the annotations must allow."""
    tensors = [each for each in listed if each.role != "scalar"]
    if len(rows) > MAX_SIGNATURES:
        message = f"`dtypes` has over {MAX_SIGNATURES} rows"
        raise error(Code.TOO_LARGE, span, message, "split the operator")
    found: dict[tuple[DType, ...], Bindings] = {}
    for number, row in enumerate(rows, 1):
        given = [dtype for each in row if (dtype := dtype_of(each, {}, span))]
        if not len(given) == len(row) == len(tensors):
            names = ", ".join(each.name for each in tensors)
            message = f"row {number} of `dtypes` needs a dtype for each of ({names})"
            raise bad_signature(span, message, "write dslc's, such as dl.float16")
        bindings: Bindings = {}
        for each, dtype in zip(tensors, given, strict=True):
            if not unify(each, dtype, bindings):
                message = f"row {number} of `dtypes` gives `{each.name}` {dtype}"
                help = f"its annotation allows {spell(each.element, bindings)}"
                raise bad_signature(each.span, message, help)
        found.setdefault(tuple(given), bindings)
    return list(found.items())


def signatures(listed: list[Annotated]) -> list[Signature]:
    """Every combination of dtypes for the tensors, with the variables' values."""
    tensors = [each for each in listed if each.role != "scalar"]
    variables: dict[TypeVar, tuple[DType, ...]] = {}
    for each in tensors:
        for option in options_of(each.element):
            variable = _variable_in(option)
            if variable is not None:
                allowed = _constraints(variable, each.span)
                if option is not variable and not variable.__constraints__:
                    allowed = (dtypes.FLOAT16, dtypes.FLOAT32)
                known = variables.get(variable, allowed)
                variables[variable] = tuple(d for d in known if d in allowed)
    unions = [options_of(each.element) for each in tensors]
    if math.prod(map(len, [*variables.values(), *unions])) > MAX_SIGNATURES:
        message = f"the parameters allow over {MAX_SIGNATURES} combinations of dtypes"
        raise error(Code.TOO_LARGE, tensors[0].span, message, "share a TypeVar")
    found: dict[tuple[DType, ...], Bindings] = {}
    for options in itertools.product(*unions):
        for values in itertools.product(*variables.values()):
            bindings = dict(zip(variables, values, strict=True))
            signature = tuple(
                _element(option, bindings, each)
                for option, each in zip(options, tensors, strict=True)
            )
            found.setdefault(signature, bindings)
    return list(found.items())


def unify(parameter: Annotated, dtype: DType, bindings: Bindings) -> bool:
    """Whether a kernel's parameter accepts `dtype`; if so, its variable is bound."""
    if parameter.element is None:
        return dtype in _ANY_DTYPE
    for option in options_of(parameter.element):
        variable = _variable_in(option)
        if variable is None:
            if _element(option, bindings, parameter) == dtype:
                return True
        elif option is variable or dtype.category == "complex":
            wanted = dtype if option is variable else dtype.part
            allowed = _constraints(variable, parameter.span)
            if wanted in allowed and bindings.setdefault(variable, wanted) == wanted:
                return True
    return False


def spell(element: Any, bindings: Bindings) -> str:
    """An element annotation for messages, with the variables that are known."""
    if len(options_of(element)) > 1:
        return " or ".join(spell(option, bindings) for option in options_of(element))
    if isinstance(element, TypeVar):
        if element in bindings:
            return f"{bindings[element]} (`{element.__name__}`)"
        return " or ".join(spell(each, {}) for each in element.__constraints__) or "any"
    if typing.get_origin(element) is words.Complex:
        return f"complex with parts of {spell(typing.get_args(element)[0], bindings)}"
    return str(getattr(element, "__name__", element))


def _variable_in(option: Any) -> TypeVar | None:
    if typing.get_origin(option) is words.Complex:
        option = typing.get_args(option)[0]
    return option if isinstance(option, TypeVar) else None


def _constraints(variable: TypeVar, span: Span) -> tuple[DType, ...]:
    found = [dtype_of(each, {}, span) for each in variable.__constraints__]
    if None in found or variable.__bound__ is not None:
        help = 'list dtypes, as in TypeVar("T", dl.float16, dl.float32)'
        raise bad_signature(
            span, f"`{variable.__name__}` does not range over dtypes", help
        )
    return tuple(dtype for dtype in found if dtype) or _ANY_DTYPE


def _element(option: Any, bindings: Bindings, parameter: Annotated) -> DType:
    dtype = dtype_of(option, bindings, parameter.span)
    if dtype is None:
        message = f"the element type of `{parameter.name}` is not one of dslc's"
        raise bad_signature(parameter.span, message, TENSOR_HELP)
    if dtype == dtypes.COMPLEX128:
        message = "no vector core has complex128: CANN runs it on the AI CPU"
        raise error(Code.CHIP_LACKS, parameter.span, message, "leave complex128 out")
    return dtype
