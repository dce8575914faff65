"""The values that an author allows an input to take in generated cases."""

import math
import numbers
import operator
from collections.abc import Callable, Mapping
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

# An attribute may instead have a list of the values to try, or of recipes for them, and
# a tensor a rule that gives its shape from the leading one.
Stated = Domain | list[Any] | Callable[[tuple[int, ...]], tuple[int, ...]]
Domains = Mapping[str, Stated]


def read_domains(program: Program, stated: Mapping[str, object]) -> Domains:
    """Checks what an author has written as `domain=`."""
    parameters = {p.name: p for p in program.parameters if p.role != "out"}
    if not isinstance(stated, Mapping):
        raise ArgumentError('domain must be a dict, such as {"x": (0, 1)}')
    for name in stated.keys() - parameters.keys():
        advice = suggest(str(name), parameters, f"it has {', '.join(parameters)}")
        raise ArgumentError(f"domain: {program.name} has no input `{name}`; {advice}")
    return {name: _domain(parameters[name], value) for name, value in stated.items()}


def _domain(parameter: Parameter, stated: Any) -> Stated:
    is_number = isinstance(parameter, Tensor) and parameter.is_scalar
    takes_values = isinstance(parameter, Attribute) or parameter.on_host
    is_text = isinstance(parameter, Attribute) and parameter.choices
    if callable(stated) and takes_values:
        value_at = _following(parameter, stated, lambda v: _value(parameter, v))
        return [lambda context: value_at(context.shape)]
    if callable(stated) and not is_number:
        shape_at = _following(parameter, stated, _shape)
        return lambda shape: shape if (own := shape_at(shape)) is None else own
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


def _following(
    parameter: Parameter, function: Callable[[Any], Any], read: Callable[[Any], Any]
) -> Callable[[tuple[int, ...]], Any]:
    """An author's function of the leading shape. It gives None at a rank that it was
    not written for."""

    def result(shape: tuple[int, ...]) -> Any:
        try:
            return read(function(shape))
        except ArgumentError:
            raise
        except (IndexError, ValueError):
            return None
        except Exception as error:
            raise ArgumentError(
                f"domain: the function for `{parameter.name}` failed on the shape "
                f"{shape}: {type(error).__name__}: {error}"
            ) from None

    return result


def _shape(extents: Any) -> tuple[int, ...]:
    return tuple(max(operator.index(extent), 0) for extent in extents)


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
