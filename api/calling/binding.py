"""Matches a Python call to an operator's parameters, and checks each value's type."""

import math
import weakref
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from dslc.lowering.diagnostics import suggest
from dslc.lowering.dtypes import BY_NAME, DType
from dslc.lowering.ir.unit import Unit
from dslc.lowering.parameters import (
    Attribute,
    AttributeValue,
    Parameter,
    Tensor,
    element_name,
)
from dslc.lowering.program import Program

from ..arrays import name_of, refuse_masked
from ..errors import ArgumentError
from .abi import MAX_RANK
from .device import DeviceArray
from .values import attribute_value, check_length, list_value, listed, scalar_array

Scalar = bool | int | float | complex


@attrs.frozen
class Placeholder:
    """Stands for an array in a plan. With no shape, it is as large as it has to be."""

    dtype: np.dtype[Any]
    shape: tuple[int, ...] | None = None


Array = NDArray[Any] | DeviceArray | Placeholder


@attrs.frozen
class Binding:
    """A value for each parameter, by name.

    The tensors of a list are arrays of their own, as `xs[0]`, and a dl.Scalar is an
    array with no axes. A dl.HostIn is a tuple among the `scalars`. None is an output
    yet to be made, an input that is absent, or a routine's null pointer.
    """

    arrays: Mapping[str, Array | None]
    dtypes: Mapping[str, DType]  # of each tensor parameter
    scalars: Mapping[str, AttributeValue]
    lengths: Mapping[str, int] = attrs.Factory(dict)  # of the tensor lists given


class _Prototype:
    """What binding asks of a program's parameters at every call."""

    def __init__(self, program: Program) -> None:
        is_routine = program.kind == "routine"
        self.roles = {p.name: p.role for p in program.parameters}
        self.positional = [
            name
            for name, role in self.roles.items()
            if is_routine or role in ("in", "inout")
        ]
        self.required = [
            p.name for p in program.parameters if _is_required(p, is_routine)
        ]
        self.plain = [p for p in program.tensors if p.is_scalar or p.on_host]
        self.signatures: dict[object, Mapping[str, DType]] = {}  # by what decided them


_PROTOTYPES: weakref.WeakKeyDictionary[Unit, _Prototype] = weakref.WeakKeyDictionary()


def _prototype(program: Program) -> _Prototype:
    if (known := _PROTOTYPES.get(program.unit)) is None:
        known = _PROTOTYPES[program.unit] = _Prototype(program)
    return known


def by_name(
    program: Program, positional: Sequence[object], keywords: Mapping[str, object]
) -> dict[str, object]:
    """Each argument under its parameter's name; `dtype=` stays as it is."""
    named, extra, prototype = dict(keywords), {}, _prototype(program)
    if program.kind == "operator":
        own = prototype.roles
        if "dtype" not in own:
            extra["dtype"] = named.pop("dtype", None)
        # One array for an output that is itself called `out` is for that one alone.
        is_all = own.get("out") == "out" and isinstance(named.get("out"), tuple | None)
        if is_all or "out" not in own:
            _spread_outputs(program, named.pop("out", None), named)
    return _by_name(program, prototype, positional, named) | extra


def bind(
    program: Program,
    positional: Sequence[object],
    keywords: Mapping[str, object],
    stated: Mapping[str, str] | None = None,
) -> Binding:
    """Raises `ArgumentError` for a missing, unknown or wrongly typed argument.

    `stated` has the dtypes of tensor parameters for which no array decides.
    """
    return bind_named(program, by_name(program, positional, keywords), stated)


def bind_named(
    program: Program,
    given: Mapping[str, object],
    stated: Mapping[str, str] | None = None,
) -> Binding:
    """`bind`, for the result of `by_name`."""
    prototype = _prototype(program)
    output_dtype = None if "dtype" in prototype.roles else given.get("dtype")
    arrays, lengths, known = _tensors(program, given)
    if stated:
        known = {**stated, **known}
    if output_dtype is not None:
        known = _with_output_dtype(program, known, output_dtype)
    key = (has_empty_list := 0 in lengths.values(), *known.items())
    if (dtypes := prototype.signatures.get(key)) is None:
        dtypes = _signature(program, known, has_empty_list)
        prototype.signatures[key] = dtypes
    scalars = {
        p.name: attribute_value(p, given.get(p.name, p.default))
        for p in program.attributes
    }
    for p in prototype.plain:
        value = given.get(p.name)
        is_absent = value is None and p.optional
        if p.on_host and is_absent:
            scalars[p.name] = None
        elif p.on_host:
            flat = value.reshape(-1) if isinstance(value, np.ndarray) else value
            scalars[p.name] = list_value(p.name, p.on_host, flat, dtypes[p.name])
        else:
            arrays[p.name] = (
                None if is_absent else scalar_array(p.name, value, dtypes[p.name])
            )
    return Binding(arrays, dtypes, scalars, lengths)


def _signature(
    program: Program, known: Mapping[str, str], has_empty_list: bool
) -> dict[str, DType]:
    signatures = matching_signatures(program, known)
    open_outputs = [
        f"`{p.name}` may be {listed([s[p.name].name for s in signatures])}"
        for p in program.tensors
        if p.role == "out" and len({s[p.name] for s in signatures}) > 1
    ]
    if open_outputs and program.kind == "operator" and not has_empty_list:
        raise ArgumentError(f"{'; '.join(open_outputs)}: choose by dtype= or out=")
    # Where no array decides, plain numbers take the widest dtype that they may.
    plain = _prototype(program).plain
    return max(signatures, key=lambda row: sum(row[p.name].size for p in plain))


def _tensors(
    program: Program, given: Mapping[str, object]
) -> tuple[dict[str, Array | None], dict[str, int], dict[str, str]]:
    """The arrays, the lengths of their lists, and the dtypes that they decide."""
    arrays: dict[str, Array | None] = {}
    lengths, known = {}, {}
    for parameter in program.tensors:
        name, value = parameter.name, given.get(parameter.name)
        if parameter.is_array:
            arrays[name] = array = _array(program, parameter, name, value)
            if array is not None:
                known[name] = name_of(array.dtype)
        elif parameter.is_list and not (value is None and parameter.role == "out"):
            own = _list(program, parameter, value)
            arrays |= own
            lengths[name] = len(own)
            dtypes = {key: name_of(a.dtype) for key, a in own.items() if a is not None}
            for key, dtype in dtypes.items():
                if known.setdefault(name, dtype) != dtype:
                    raise ArgumentError(
                        f"the tensors of `{name}` must have one dtype, but "
                        f"`{name}[0]` is {known[name]} and `{key}` is {dtype}"
                    )
        elif parameter.on_host and isinstance(value, np.ndarray):
            column = program.tensors.index(parameter)
            if any(row[column].name == value.dtype.name for row in program.signatures):
                known[name] = value.dtype.name
    return arrays, lengths, known


def _list(program: Program, parameter: Tensor, value: Any) -> dict[str, Array | None]:
    name = parameter.name
    if not isinstance(value, list | tuple):
        kind = "None" if value is None else type(value).__name__
        raise ArgumentError(f"`{name}` must be a list of arrays, not {kind}")
    check_length(name, len(value))
    named = {element_name(name, at): each for at, each in enumerate(value)}
    return {key: _array(program, parameter, key, each) for key, each in named.items()}


def matching_signatures(
    program: Program, known: Mapping[str, str]
) -> list[dict[str, DType]]:
    """The accepted combinations of dtypes that agree with the `known` dtype names."""
    names = [parameter.name for parameter in program.tensors]
    rows = [dict(zip(names, row, strict=True)) for row in program.signatures]
    settled: list[str] = []
    for name in filter(known.__contains__, names):
        accepted = [row[name].name for row in rows]
        if known[name] not in accepted:
            message = f"`{name}` is {known[name]}, but must be {listed(accepted)}"
            if settled:
                message += f" when {' and '.join(settled)}"
            elif known[name] == "complex128":
                message += "; CANN runs complex128 on the AI CPU, not on vector cores"
            raise ArgumentError(message)
        if len(set(accepted)) > 1:
            settled.append(f"`{name}` is {known[name]}")
        rows = [row for row in rows if row[name].name == known[name]]
    return rows


def size_in_bytes(array: Array) -> float:
    """How many bytes a pointer to `array` may reach."""
    if array.shape is None:
        return math.inf
    return math.prod(array.shape) * array.dtype.itemsize


def _spread_outputs(program: Program, out: object, named: dict[str, object]) -> None:
    if out is None:
        return
    names = [p.name for p in program.tensors if p.role == "out"]
    arrays = out if isinstance(out, tuple) else (out,)
    is_one_list = [p.is_list for p in program.tensors if p.role == "out"] == [True]
    if is_one_list and not any(isinstance(each, list | tuple) for each in arrays):
        arrays = (out,)
    if len(arrays) != len(names):
        expected = ", ".join(names) or "none"
        raise ArgumentError(f"out= needs one array for each output: {expected}")
    for name, array in zip(names, arrays, strict=True):
        if name in named:
            raise ArgumentError(f"`{name}` is given twice")
        named[name] = array


def _by_name(
    program: Program,
    prototype: _Prototype,
    positional: Sequence[object],
    named: Mapping[str, object],
) -> dict[str, object]:
    names, in_order = prototype.roles, prototype.positional
    if len(positional) > len(in_order):
        is_routine = program.kind == "routine"
        rest = "" if is_routine else "; attributes and out= are keywords"
        raise ArgumentError(
            f"got {len(positional)} positional arguments for "
            f"({', '.join(in_order)}){rest}"
        )
    given = dict(zip(in_order, positional, strict=False))
    for name, value in named.items():
        if name not in names:
            advice = suggest(name, names, f"the parameters are {', '.join(names)}")
            raise ArgumentError(f"there is no parameter `{name}`; {advice}")
        if name in given:
            raise ArgumentError(f"`{name}` is given twice")
        given[name] = value
    if missing := [f"`{name}`" for name in prototype.required if name not in given]:
        raise ArgumentError(f"no value for {', '.join(missing)}")
    return given


def _is_required(parameter: Parameter, is_routine: bool) -> bool:
    if isinstance(parameter, Attribute):
        return parameter.is_required
    return not parameter.optional and (is_routine or parameter.role != "out")


def _with_output_dtype(
    program: Program, known: dict[str, str], dtype: Any
) -> dict[str, str]:
    try:
        name = str(dtype) if str(dtype) in BY_NAME else np.dtype(dtype).name
    except TypeError:
        raise ArgumentError(f"dtype={dtype!r} is not a NumPy dtype") from None
    for parameter in program.tensors:
        if parameter.role == "out" and known.setdefault(parameter.name, name) != name:
            raise ArgumentError(f"dtype={name} contradicts `{parameter.name}`")
    return known


def _array(program: Program, parameter: Tensor, name: str, value: Any) -> Array | None:
    written = parameter.role != "in"
    is_made = parameter.role == "out" and not parameter.is_list
    if value is None and (program.kind == "routine" or is_made or parameter.optional):
        return None
    if not isinstance(value, (np.ndarray, DeviceArray, Placeholder)):
        if written or not hasattr(value, "__array__"):
            kind = "None" if value is None else type(value).__name__
            raise ArgumentError(f"`{name}` must be a NumPy or device array, not {kind}")
        value = np.asanyarray(value)
    if type(value) is not np.ndarray:
        refuse_masked(value, f"`{name}`")
    if program.kind == "operator" and len(value.shape or ()) > MAX_RANK:
        rank = len(value.shape or ())
        raise ArgumentError(f"`{name}` has rank {rank}; the most is {MAX_RANK}")
    if written and isinstance(value, np.ndarray):
        if not value.flags.writeable:
            raise ArgumentError(f"`{name}` is written, but the array is read-only")
        steps = zip(value.shape, value.strides, strict=True)
        if value.size and any(extent > 1 and step == 0 for extent, step in steps):
            raise ArgumentError(f"`{name}` is written, but its elements share memory")
    array: Array = value
    return array
