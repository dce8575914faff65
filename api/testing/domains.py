"""The values that an author allows an input to take in generated cases."""

import math
import numbers
from collections.abc import Mapping
from typing import Any

import attrs

from dslc.lowering.diagnostics import suggest
from dslc.lowering.parameters import Parameter
from dslc.lowering.program import Program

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
    def are(kind: type) -> bool:
        return all(isinstance(value, kind) for value in stated)

    is_list = isinstance(stated, list)
    if is_list and stated and not parameter.is_tensor and are(numbers.Complex):
        return list(stated)
    is_tuple = isinstance(stated, tuple) and len(stated) >= 2 and are(numbers.Real)
    if is_tuple and stated[0] <= stated[1]:
        low, high, *also = (v if isinstance(v, int) else float(v) for v in stated)
        return Domain(low, high, tuple(also))
    forms = "(low, high)" if parameter.is_tensor else "(low, high) or a list of values"
    raise ArgumentError(
        f"domain: `{parameter.name}` needs {forms}, with low <= high, not {stated!r}"
    )
