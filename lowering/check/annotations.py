"""Reads a function's parameters from its annotations and defaults."""

import types
import typing
from typing import Any, Literal, NamedTuple, TypeVar

from ...dsl import dtypes as words
from ...dsl.decorators import Definition, Entry, Operator, Routine
from .. import dtypes
from ..diagnostics import Code, CompileError, Report, Span, error
from ..limits import MAX_ITEMS, MAX_PARAMETERS
from ..names import Names
from ..parameters import (
    TYPES,
    Attribute,
    AttributeType,
    AttributeValue,
    Number,
    Parameter,
    Role,
    Tensor,
)
from ..syntax.source import Source, identifier
from .things import dtype_of

TENSOR_HELP = "write dl.In[dl.float32], dl.Out[T] or dl.InOut[T]"
_ROLES: dict[object, Role] = {
    **{words.In: "in", words.Scalar: "in", words.HostIn: "in"},
    **{words.Out: "out", words.InOut: "inout"},
}
_C_SCALARS = (dtypes.INT32, dtypes.INT64, dtypes.FLOAT32, dtypes.COMPLEX64)
_HOST_DTYPES = (dtypes.INT32, dtypes.INT64, dtypes.FLOAT32, dtypes.BOOL)
# Each kind of number holds those before it.
_WIDENING: tuple[type[Any], ...] = (bool, int, float, complex)


class Annotated(NamedTuple):
    """A parameter as written, without its `| None` and its `list[...]`."""

    name: str
    span: Span
    annotation: Any
    role: Role
    element: Any  # what stands in dl.In[...]; None if `dtypes=` alone says
    optional: bool
    is_list: bool
    graph_only: bool


def annotated_parameters(definition: Definition, source: Source) -> list[Annotated]:
    listed = source.tree.children[1]
    found = [
        _annotated(definition, identifier(node.children[0]), source.span(node))
        for node in (listed.children if listed else ())
        if node.data == "parameter"
    ]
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
        make = _attribute if each.role == "scalar" else _tensor
        try:
            found.append(make(entry, each, names.fresh(each.name)))
        except CompileError as failure:
            report.add(failure)
    arrays = [each.name for each in listed if each.role != "scalar"]
    for name in entry.c_types:
        if listed and name not in arrays:
            message = f"`c_types` names `{name}`, which is no array of this routine"
            help = f"its arrays are {', '.join(arrays) or 'none'}"
            report.add(bad_signature(listed[0].span, message, help))
    report.raise_if_any()
    return tuple(found)


def options_of(annotation: Any) -> tuple[Any, ...]:
    is_union = typing.get_origin(annotation) in (typing.Union, types.UnionType)
    return typing.get_args(annotation) if is_union else (annotation,)


def bad_signature(span: Span, message: str, help: str) -> CompileError:
    return error(Code.BAD_SIGNATURE, span, message, help)


def _annotated(definition: Definition, name: str, span: Span) -> Annotated:
    annotation = definition.body.__annotations__.get(name)
    if isinstance(annotation, str):
        try:
            annotation = eval(annotation, definition.body.__globals__)
        except Exception as failure:
            message = f"the annotation of `{name}` fails: {failure}"
            raise bad_signature(span, message, TENSOR_HELP) from None
    graph_only = typing.get_origin(annotation) is typing.Annotated
    if graph_only:
        annotation = typing.get_args(annotation)[0]
    options = options_of(annotation)
    optional = len(options) == 2 and types.NoneType in options
    if optional:
        annotation = options[options[0] is types.NoneType]
    is_list = typing.get_origin(annotation) is list
    if is_list:
        annotation = next(iter(typing.get_args(annotation)), None)
    role, element = _ROLES.get(typing.get_origin(annotation), "scalar"), None
    if role != "scalar":
        element = typing.get_args(annotation)[0]
    elif annotation in tuple(_ROLES):
        if not (isinstance(definition, Operator) and definition.dtypes):
            raise bad_signature(span, f"`{name}` needs an element type", TENSOR_HELP)
        role = _ROLES[annotation]
    return Annotated(
        name, span, annotation, role, element, optional, is_list, graph_only
    )


def _tensor(entry: Entry, each: Annotated, cpp_name: str) -> Parameter:
    name, span, role = each.name, each.span, each.role
    assert role != "scalar"
    word = typing.get_origin(each.annotation) or each.annotation
    is_plain = word not in (words.Scalar, words.HostIn)
    given = defaults(entry)
    if name in given and not (each.optional and given[name] is None):
        raise bad_signature(span, f"the tensor `{name}` has a default", "remove it")
    if isinstance(entry, Routine) and (each.optional or each.is_list or not is_plain):
        message = f"`{name}` needs a type that C has"
        help = "a routine's tensor is a plain pointer, which `is None` tests for null"
        raise bad_signature(span, message, help)
    if each.graph_only or (each.is_list and not is_plain):
        message = f"CANN has no such input as `{name}`"
        raise bad_signature(span, message, "a list holds dl.In, dl.Out or dl.InOut")
    if each.optional and (each.is_list or role != "in"):
        message = f"`{name}` cannot be optional: only a single input can"
        raise bad_signature(span, message, "remove `| None`; a list may be empty")
    c_type = entry.c_types.get(name)
    if role != "in" and c_type and c_type.startswith("const"):
        message = f"`c_types` makes `{name}` const, but it is written"
        raise bad_signature(span, message, "remove the const")
    return Tensor(
        name,
        cpp_name,
        span,
        role,
        optional=each.optional,
        c_type=c_type,
        is_list=each.is_list,
        is_scalar=word is words.Scalar,
        on_host=_host_list(entry, each) if word is words.HostIn else None,
    )


def _host_list(entry: Entry, each: Annotated) -> AttributeType:
    options = options_of(each.element)
    if isinstance(each.element, TypeVar):
        options = each.element.__constraints__
    found = [dtype_of(option, {}, each.span) for option in options]
    kinds = {dtype.category if dtype in _HOST_DTYPES else None for dtype in found}
    if len(kinds) != 1 or None in kinds:
        message = f"the host cannot read the elements of `{each.name}`"
        help = "write dl.HostIn of dl.int64, dl.int32 or both, dl.float32 or dl.bool"
        raise bad_signature(each.span, message, help)
    return TYPES[f"list[{kinds.pop()}]"]


def _attribute(entry: Entry, each: Annotated, cpp_name: str) -> Parameter:
    name, span, annotation = each.name, each.span, each.annotation
    origin = typing.get_origin(annotation)
    host_pointer = origin in (words.HostPtr, words.AnyPtr)
    if host_pointer:
        annotation = typing.get_args(annotation)[0]
    dtype = None if isinstance(annotation, TypeVar) else dtype_of(annotation, {}, span)
    choices = _choices(each) if isinstance(entry, Operator) else ()
    kind = dtype.category if dtype else "str" if choices else ""
    if annotation in (bool, int, float):
        kind = annotation.__name__
    found = TYPES.get(f"list[{kind}]" if each.is_list else kind)
    if isinstance(entry, Routine):
        if dtype not in _C_SCALARS or each.graph_only or each.optional or each.is_list:
            help = "use dl.int32, dl.int64, dl.float32, dl.complex64 or dl.HostPtr[...]"
            raise bad_signature(span, f"`{name}` needs a type that C has", help)
    elif host_pointer or not found or dtype not in (None, *_C_SCALARS[:3]):
        help = (
            'an attribute is an int, float or bool, a list of those, or Literal["a", '
            f'"b"]; for a tensor {TENSOR_HELP}'
        )
        message = f"`{name}` is neither a tensor nor an attribute"
        raise bad_signature(span, message, help)
    assert found
    if each.is_list and dtype:
        message = f"the items of `{name}` need a plain type"
        raise bad_signature(span, message, f"write {found.name}")
    return Attribute(
        name,
        cpp_name,
        span,
        found,
        dtype,
        _default(entry, each, found, choices),
        choices,
        host_pointer,
        each.graph_only,
        any_pointer=origin is words.AnyPtr,
        optional=each.optional,
    )


def _choices(each: Annotated) -> tuple[str, ...]:
    """Of a string; none for any other attribute."""
    is_literal = typing.get_origin(each.annotation) is Literal
    choices = typing.get_args(each.annotation) if is_literal else ()
    help = 'list the strings that it takes, as in Literal["mean", "sum"]'
    if each.annotation is str or not all(isinstance(c, str) for c in choices):
        raise bad_signature(each.span, f"`{each.name}` needs its choices", help)
    if any(not c.isprintable() or (each.optional and not c) for c in choices):
        message = f"a choice of `{each.name}` is not text that CANN can pass"
        raise bad_signature(
            each.span, message, "use printable text; '' stands for None"
        )
    return choices


def _default(
    entry: Entry, each: Annotated, kind: AttributeType, choices: tuple[str, ...]
) -> AttributeValue:
    name, span, given = each.name, each.span, defaults(entry)
    default = given.get(name)
    if each.optional and default is not None:
        message = f"`{name}` may be absent, so its default must be None"
        raise bad_signature(span, message, "write `= None`, and choose in the body")
    if each.optional or name not in given:
        if each.graph_only and not each.optional:
            message = f"the dl.GraphOnly `{name}` needs a default"
            raise bad_signature(span, message, "add `= 0`")
        return None
    if choices and isinstance(default, str) and default in choices:
        return default
    items = default if kind.is_list else (default,)
    if not choices and isinstance(items, tuple | list) and len(items) <= MAX_ITEMS:
        numbers = [n for item in items if (n := _number(item, kind)) is not None]
        if len(numbers) == len(items):
            return tuple(numbers) if kind.is_list else numbers[0]
    what = "none of its choices" if choices else f"no {kind.name}"
    help = "add `| None` to its annotation" if default is None else "change either"
    raise bad_signature(span, f"the default of `{name}` is {what}", help)


def _number(given: Any, kind: AttributeType) -> Number | None:
    at = [each.__name__ for each in _WIDENING].index(kind.kind)
    if not isinstance(given, _WIDENING[: at + 1]):
        return None
    if isinstance(given, int) and abs(given) >= 2**63:
        return None
    number: Number = _WIDENING[at](given)
    return number
