"""Matches a Python call to an operator's parameters, and checks each value's type."""

import math
import operator
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from dslc.lowering.diagnostics import suggest
from dslc.lowering.dtypes import BY_NAME, INT64, DType
from dslc.lowering.interface import Parameter
from dslc.lowering.program import Program

from ..arrays import refuse_masked
from ..errors import ArgumentError
from .abi import MAX_RANK
from .device import DeviceArray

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

    None is a null pointer for a routine, and an output yet to be made for an operator.
    """

    arrays: Mapping[str, Array | None]
    dtypes: Mapping[str, DType]
    scalars: Mapping[str, Scalar | None]


def bind(
    program: Program, positional: Sequence[object], keywords: Mapping[str, object]
) -> Binding:
    """Raises `ArgumentError` for a missing, unknown or wrongly typed argument."""
    named = dict(keywords)
    output_dtype = None
    if program.kind == "operator":
        own = {parameter.name: parameter.role for parameter in program.parameters}
        if "dtype" not in own:
            output_dtype = named.pop("dtype", None)
        if own.get("out", "out") == "out":
            _spread_outputs(program, named.pop("out", None), named)
    given = _by_name(program, positional, named)
    arrays = {p.name: _array(program, p, given.get(p.name)) for p in program.tensors}
    known = {name: a.dtype.name for name, a in arrays.items() if a is not None}
    if output_dtype is not None:
        known = _with_output_dtype(program, known, output_dtype)
    signatures = matching_signatures(program, known)
    if len(signatures) > 1 and program.kind == "operator":
        open_outputs = [
            f"`{name}` may be {_listed([s[name].name for s in signatures])}"
            for name in arrays
            if len({s[name] for s in signatures}) > 1
        ]
        raise ArgumentError(f"{'; '.join(open_outputs)}: choose by dtype= or out=")
    scalars = {
        p.name: _scalar(p, given.get(p.name, p.default))
        for p in program.parameters
        if not p.is_tensor
    }
    return Binding(arrays, signatures[0], scalars)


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
            message = f"`{name}` is {known[name]}, but must be {_listed(accepted)}"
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
    if len(arrays) != len(names):
        expected = ", ".join(names) or "none"
        raise ArgumentError(f"out= needs one array for each output: {expected}")
    for name, array in zip(names, arrays, strict=True):
        if name in named:
            raise ArgumentError(f"`{name}` is given twice")
        named[name] = array


def _by_name(
    program: Program, positional: Sequence[object], named: Mapping[str, object]
) -> dict[str, object]:
    is_routine = program.kind == "routine"
    names = [parameter.name for parameter in program.parameters]
    in_order = [
        p.name for p in program.parameters if is_routine or p.role in ("in", "inout")
    ]
    if len(positional) > len(in_order):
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
    missing = [
        f"`{p.name}`"
        for p in program.parameters
        if p.name not in given and p.default is None and (is_routine or p.role != "out")
    ]
    if missing:
        raise ArgumentError(f"no value for {', '.join(missing)}")
    return given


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


def _array(program: Program, parameter: Parameter, value: Any) -> Array | None:
    name, written = parameter.name, parameter.role != "in"
    if value is None and (program.kind == "routine" or parameter.role == "out"):
        return None
    if not isinstance(value, np.ndarray | DeviceArray | Placeholder):
        if written or not hasattr(value, "__array__"):
            kind = "None" if value is None else type(value).__name__
            raise ArgumentError(f"`{name}` must be a NumPy or device array, not {kind}")
        value = np.asanyarray(value)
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


def _scalar(parameter: Parameter, value: Any) -> Scalar | None:
    if value is None and parameter.host_pointer:
        return None
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        refuse_masked(value, f"`{parameter.name}`")
        value = value.item()
    try:
        if parameter.kind == "bool" and isinstance(value, int) and value in (0, 1):
            return bool(value)
        if parameter.kind == "int":
            return _integer(parameter, operator.index(value))
        if parameter.kind == "float" and isinstance(value, int | float):
            return float(value)
        if parameter.kind == "complex" and isinstance(value, int | float | complex):
            return complex(value)
    except (TypeError, OverflowError):
        pass
    wanted = {"int": "an int"}.get(str(parameter.kind), f"a {parameter.kind}")
    shown = "an array" if isinstance(value, np.ndarray) else repr(value)
    raise ArgumentError(f"`{parameter.name}` must be {wanted}, not {shown}")


def _integer(parameter: Parameter, value: int) -> int:
    dtype = parameter.dtype or INT64
    least, greatest = dtype.limits
    if not least <= value <= greatest:
        raise ArgumentError(f"`{parameter.name}` is {value}, which is no {dtype.name}")
    return value


def _listed(names: Sequence[str]) -> str:
    *others, last = dict.fromkeys(names)
    return f"{', '.join(others)} or {last}" if others else last
