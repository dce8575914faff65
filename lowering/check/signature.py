"""Parameters: their roles, and the combinations of dtypes that they accept."""

import itertools
import math
import types
import typing
from typing import Any, NamedTuple, TypeVar

from ...dsl import dtypes as words
from ...dsl.decorators import Definition, Entry, Routine
from .. import dtypes
from ..diagnostics import Code, CompileError, Report, Span, error
from ..dtypes import DType
from ..interface import Parameter, Role, ScalarKind
from ..limits import MAX_PARAMETERS, MAX_SIGNATURES
from ..names import Names
from ..syntax.source import Source, identifier
from .things import Bindings, dtype_of

_ROLES: dict[object, Role] = {words.In: "in", words.Out: "out", words.InOut: "inout"}
_KINDS: dict[object, ScalarKind] = {bool: "bool", int: "int", float: "float"}
_C_SCALARS = (dtypes.INT32, dtypes.INT64, dtypes.FLOAT32, dtypes.COMPLEX64)
_ANY_DTYPE = tuple(dtype for dtype in dtypes.ALL if dtype != dtypes.COMPLEX128)
_TENSOR_HELP = "write dl.In[dl.float32], dl.Out[T] or dl.InOut[T]"


class Annotated(NamedTuple):
    """A parameter as written. `element` is what stands in dl.In[...]."""

    name: str
    span: Span
    annotation: Any
    role: Role
    element: Any


def annotated_parameters(definition: Definition, source: Source) -> list[Annotated]:
    found = []
    listed = source.tree.children[1]
    for node in listed.children if listed else ():
        if node.data == "parameter":
            name, span = identifier(node.children[0]), source.span(node)
            annotation = _annotation(definition, name, span)
            origin = typing.get_origin(annotation)
            role = _ROLES.get(origin, "scalar")
            element = typing.get_args(annotation)[0] if role != "scalar" else None
            if annotation in tuple(_ROLES):
                raise _bad(span, f"`{name}` needs an element type", _TENSOR_HELP)
            found.append(Annotated(name, span, annotation, role, element))
    if len(found) > MAX_PARAMETERS:
        message = f"a function takes at most {MAX_PARAMETERS} parameters"
        raise error(Code.TOO_LARGE, found[-1].span, message, "split it")
    return found


def defaults(definition: Definition) -> dict[str, Any]:
    body = definition.body
    names = body.__code__.co_varnames[: body.__code__.co_argcount]
    given = zip(reversed(names), reversed(body.__defaults__ or ()), strict=False)
    return dict(given) | (body.__kwdefaults__ or {})


def entry_parameters(entry: Entry, listed: list[Annotated]) -> tuple[Parameter, ...]:
    report, names, found = Report(), Names(), []
    for each in listed:
        try:
            found.append(_parameter(entry, each, names.fresh(each.name)))
        except CompileError as failure:
            report.add(failure)
    arrays = [each.name for each in listed if each.role != "scalar"]
    for name in entry.c_types:
        if listed and name not in arrays:
            message = f"`c_types` names `{name}`, which is no array of this routine"
            help = f"its arrays are {', '.join(arrays) or 'none'}"
            report.add(_bad(listed[0].span, message, help))
    report.raise_if_any()
    return tuple(found)


def signatures(listed: list[Annotated]) -> list[tuple[tuple[DType, ...], Bindings]]:
    """Every combination of dtypes for the tensors, with the variables' values."""
    tensors = [each for each in listed if each.role != "scalar"]
    variables: dict[TypeVar, tuple[DType, ...]] = {}
    for each in tensors:
        for option in _options(each.element):
            variable = _variable_in(option)
            if variable is not None:
                allowed = _constraints(variable, each.span)
                if option is not variable and not variable.__constraints__:
                    allowed = (dtypes.FLOAT16, dtypes.FLOAT32)
                known = variables.get(variable, allowed)
                variables[variable] = tuple(d for d in known if d in allowed)
    unions = [_options(each.element) for each in tensors]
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
    for option in _options(parameter.element):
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
    if len(_options(element)) > 1:
        return " or ".join(spell(option, bindings) for option in _options(element))
    if isinstance(element, TypeVar):
        if element in bindings:
            return f"{bindings[element]} (`{element.__name__}`)"
        return " or ".join(spell(each, {}) for each in element.__constraints__) or "any"
    if typing.get_origin(element) is words.Complex:
        return f"complex with parts of {spell(typing.get_args(element)[0], bindings)}"
    return str(getattr(element, "__name__", element))


def _bad(span: Span, message: str, help: str) -> CompileError:
    return error(Code.BAD_SIGNATURE, span, message, help)


def _annotation(definition: Definition, name: str, span: Span) -> Any:
    annotation = definition.body.__annotations__.get(name)
    if isinstance(annotation, str):
        try:
            return eval(annotation, definition.body.__globals__)
        except Exception as failure:
            message = f"the annotation of `{name}` fails: {failure}"
            raise _bad(span, message, _TENSOR_HELP) from None
    return annotation


def _parameter(entry: Entry, each: Annotated, cpp_name: str) -> Parameter:
    name, span, annotation, role, _ = each
    given = defaults(entry)
    if role != "scalar":
        if name in given:
            raise _bad(span, f"the tensor `{name}` has a default", "remove it")
        c_type = entry.c_types.get(name)
        if role != "in" and c_type and c_type.startswith("const"):
            message = f"`c_types` makes `{name}` const, but it is written"
            raise _bad(span, message, "remove the const")
        return Parameter(name, cpp_name, role, span, c_type=c_type)
    origin = typing.get_origin(annotation)
    host_pointer = origin in (words.HostPtr, words.AnyPtr)
    graph_only = origin is typing.Annotated
    if host_pointer or graph_only:
        annotation = typing.get_args(annotation)[0]
    dtype = None if isinstance(annotation, TypeVar) else dtype_of(annotation, {}, span)
    kind = _KINDS.get(annotation) if isinstance(annotation, type) else None
    if isinstance(entry, Routine):
        if dtype not in _C_SCALARS or graph_only:
            help = "use dl.int32, dl.int64, dl.float32, dl.complex64 or dl.HostPtr[...]"
            raise _bad(span, f"`{name}` needs a type that C has", help)
    elif host_pointer or not (kind or dtype in _C_SCALARS[:3]):
        help = f"for an attribute write int, float or bool; for a tensor {_TENSOR_HELP}"
        raise _bad(span, f"`{name}` is neither a tensor nor an attribute", help)
    kind = dtype.category if dtype else kind
    default = given.get(name)
    ranks = {bool: 0, int: 1, float: 2, complex: 3}
    if name in given:
        wanted = next(t for t in ranks if t.__name__ == kind)
        rank = next((r for t, r in ranks.items() if isinstance(default, t)), 4)
        if rank > ranks[wanted] or (rank == 1 and abs(given[name]) >= 2**63):
            raise _bad(span, f"the default of `{name}` is no {kind}", "change either")
        default = wanted(default)
    elif graph_only:
        raise _bad(span, f"the dl.GraphOnly `{name}` needs a default", "add `= 0`")
    return Parameter(
        name, cpp_name, role, span, kind, dtype, default, host_pointer, graph_only
    )._replace(any_pointer=origin is words.AnyPtr)


def _options(element: Any) -> tuple[Any, ...]:
    is_union = typing.get_origin(element) in (typing.Union, types.UnionType)
    return typing.get_args(element) if is_union else (element,)


def _variable_in(option: Any) -> TypeVar | None:
    if typing.get_origin(option) is words.Complex:
        option = typing.get_args(option)[0]
    return option if isinstance(option, TypeVar) else None


def _constraints(variable: TypeVar, span: Span) -> tuple[DType, ...]:
    found = [dtype_of(each, {}, span) for each in variable.__constraints__]
    if None in found or variable.__bound__ is not None:
        help = 'list dtypes, as in TypeVar("T", dl.float16, dl.float32)'
        raise _bad(span, f"`{variable.__name__}` does not range over dtypes", help)
    return tuple(dtype for dtype in found if dtype) or _ANY_DTYPE


def _element(option: Any, bindings: Bindings, parameter: Annotated) -> DType:
    dtype = dtype_of(option, bindings, parameter.span)
    if dtype is None:
        message = f"the element type of `{parameter.name}` is not one of dslc's"
        raise _bad(parameter.span, message, _TENSOR_HELP)
    if dtype == dtypes.COMPLEX128:
        message = "no vector core has complex128: CANN runs it on the AI CPU"
        raise error(Code.CHIP_LACKS, parameter.span, message, "leave complex128 out")
    return dtype
