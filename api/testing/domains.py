"""The values that an author allows an input to take in generated cases."""

import math
import numbers
from collections.abc import Mapping
from typing import Any

import attrs

from dslc.lowering.diagnostics import suggest
from dslc.lowering.parameters import Attribute, Parameter, Tensor
from dslc.lowering.program import Program

from ..calling.values import attribute_value, list_value
from ..errors import ArgumentError

_TYPICAL = 5  # the precision standard draws from [-5, 5]


@attrs.frozen
class Domain:
    """The closed interval from `low` to `high`, and the values in `also`."""

    low: float = -math.inf
    high: float = math.inf
    also: tuple[float, ...] = ()

    def __contains__(self, value: float) -> bool:
        if math.isnan(value):
            return any(map(math.isnan, self.also))
        return self.low <= value <= self.high or value in self.also

    @property
    def numbers(self) -> tuple[float, ...]:
        """The domain as a fill spells it."""
        return () if self == EVERYTHING else (self.low, self.high, *self.also)

    @property
    def typical(self) -> tuple[float, float]:
        """A stretch of the interval that is as near to [-5, 5] as it allows."""
        low = max(self.low, min(-_TYPICAL, self.high - 2 * _TYPICAL))
        high = min(self.high, max(_TYPICAL, self.low + 2 * _TYPICAL))
        return low, high


EVERYTHING = Domain(also=(math.nan,))

# An attribute may instead have a list of the values to try.
Domains = Mapping[str, Domain | list[Any]]


def read_domains(program: Program, stated: Mapping[str, object]) -> Domains:
    """Checks what an author has written as `domain=`."""
    parameters = {p.name: p for p in program.parameters if p.role != "out"}
    if not isinstance(stated, Mapping):
        raise ArgumentError('domain must be a dict, such as {"x": (0, 1)}')
    for name in stated.keys() - parameters.keys():
        advice = suggest(str(name), parameters, f"it has {', '.join(parameters)}")
        raise ArgumentError(f"domain: {program.name} has no input `{name}`; {advice}")
    return {name: _domain(parameters[name], value) for name, value in stated.items()}


def _domain(parameter: Parameter, stated: Any) -> Domain | list[Any]:
    is_number = isinstance(parameter, Tensor) and parameter.is_scalar
    takes_values = isinstance(parameter, Attribute) or parameter.on_host
    is_text = isinstance(parameter, Attribute) and parameter.choices
    is_real = isinstance(stated, list | tuple) and all(
        isinstance(value, numbers.Real) for value in stated
    )
    if isinstance(stated, list) and stated and takes_values:
        return [_value(parameter, value) for value in stated]
    if isinstance(stated, list) and stated and is_number and is_real:
        stated = (stated[0], *stated)
    is_tuple = isinstance(stated, tuple) and len(stated) >= 2 and is_real
    if is_tuple and not is_text and stated[0] <= stated[1]:
        low, high, *also = (v if isinstance(v, int) else float(v) for v in stated)
        return Domain(low, high, tuple(also))
    forms = "(low, high)" + " or a list of values" * bool(takes_values or is_number)
    forms = "a list of its choices" if is_text else f"{forms}, with low <= high"
    raise ArgumentError(f"domain: `{parameter.name}` needs {forms}, not {stated!r}")


def _value(parameter: Parameter, stated: Any) -> Any:
    """A number is left for the operator to refuse."""
    try:
        if isinstance(parameter, Attribute):
            is_number = not (parameter.type.is_list or parameter.choices)
            if is_number and isinstance(stated, numbers.Complex):
                return stated
            return attribute_value(parameter, stated)
        if stated is None and parameter.optional:
            return None
        assert parameter.on_host is not None
        return list_value(parameter.name, parameter.on_host, stated)
    except ArgumentError as error:
        raise ArgumentError(f"domain: {error}") from None
