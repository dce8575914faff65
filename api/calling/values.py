"""Checks what a call passes for an attribute, a dl.Scalar or a dl.HostIn."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dslc.lowering.diagnostics import suggest
from dslc.lowering.dtypes import INT64, DType
from dslc.lowering.limits import MAX_ITEMS
from dslc.lowering.parameters import (
    TYPES,
    Attribute,
    AttributeType,
    AttributeValue,
    Number,
)

from ..arrays import convert, numpy_dtype, refuse_masked
from ..errors import ArgumentError


def attribute_value(parameter: Attribute, value: Any) -> AttributeValue:
    """As every route can pass it. CANN has no way to tell an empty list from none, and
    keeps the floats of a list as float32."""
    name, kind = parameter.name, parameter.type
    if value is None and (parameter.optional or parameter.host_pointer):
        return None
    if parameter.choices:
        return _choice(parameter, value)
    if kind.kind == "str" and isinstance(value, str):  # a folder's has no choices
        return value
    if kind.is_list:
        items = list_value(name, kind, value)
        return None if parameter.optional and not items else items
    number = _number(name, kind, value, parameter.dtype)
    return _as_an_item(number) if parameter.optional else number


def list_value(
    name: str, kind: AttributeType, value: Any, dtype: DType | None = None
) -> tuple[Number, ...]:
    is_array = isinstance(value, np.ndarray) and value.ndim == 1
    if not (is_array or isinstance(value, Sequence)) or isinstance(value, str | bytes):
        raise ArgumentError(f"`{name}` must be {kind.in_words}, not {_shown(value)}")
    check_length(name, len(value))
    refuse_masked(value, f"`{name}`")
    return tuple(
        _as_an_item(_number(f"{name}[{at}]", TYPES[kind.kind], item, dtype))
        for at, item in enumerate(value)
    )


def check_length(name: str, length: int) -> None:
    if length > MAX_ITEMS:
        message = f"`{name}` has {length:,} items, but a list holds at most {MAX_ITEMS}"
        raise ArgumentError(message)


def scalar_array(name: str, value: Any, dtype: DType) -> NDArray[Any]:
    """What the cores load for a dl.Scalar. Floats are rounded, and ints must fit."""
    number = _number(name, TYPES[dtype.category], value, dtype)
    wanted = numpy_dtype(dtype.name)
    return (
        np.array(number, wanted) if isinstance(number, int) else convert(number, wanted)
    )


def listed(names: Sequence[str]) -> str:
    *others, last = dict.fromkeys(names)
    return f"{', '.join(others)} or {last}" if others else last


def _choice(parameter: Attribute, value: Any) -> str:
    if isinstance(value, str) and value in parameter.choices:
        return str(value)
    choices = listed([repr(choice) for choice in parameter.choices])
    message = f"`{parameter.name}` must be {choices}, not {_shown(value)}"
    if isinstance(value, str) and (hint := suggest(value, parameter.choices, "")):
        message += f"; {hint}"
    raise ArgumentError(message)


def _number(name: str, kind: AttributeType, value: Any, dtype: DType | None) -> Number:
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        refuse_masked(value, f"`{name}`")
        value = value.item()
    try:
        if kind.kind == "bool" and isinstance(value, int) and value in (0, 1):
            return bool(value)
        if kind.kind == "int":
            return _integer(name, operator.index(value), dtype or INT64)
        if kind.kind == "float" and isinstance(value, int | float):
            return float(value)
        if kind.kind == "complex" and isinstance(value, int | float | complex):
            return complex(value)
    except (TypeError, OverflowError):
        pass
    raise ArgumentError(f"`{name}` must be {kind.in_words}, not {_shown(value)}")


def _integer(name: str, value: int, dtype: DType) -> int:
    least, greatest = dtype.limits
    if not least <= value <= greatest:
        raise ArgumentError(f"`{name}` is {value}, which is no {dtype.name}")
    return value


def _as_an_item(number: Number) -> Number:
    if isinstance(number, float):
        return float(convert(number, np.dtype(np.float32)))
    return number


def _shown(value: object) -> str:
    return "an array" if isinstance(value, np.ndarray) else repr(value)[:80]
