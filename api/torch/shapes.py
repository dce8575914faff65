"""Works out an operator's output shapes from its host function, on symbolic sizes.

A branch on a symbol becomes one of PyTorch's guards, so a compiled graph is used only
for sizes that take the same path.
"""

import contextlib
import functools
import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch.fx.experimental.symbolic_shapes import GuardOnDataDependentSymNode

from dslc.lowering.dtypes import DType
from dslc.lowering.ir import host, scalars
from dslc.lowering.ir.scalars import Scalar
from dslc.lowering.program import Program

from ..calling.abi import MAX_RANK

Shape = tuple[Any, ...]


class Undecided(Exception):
    """The call is refused, or only the generated tiling can tell its shapes."""


def output_shapes(
    program: Program,
    signature: tuple[DType, ...],
    shapes: Mapping[str, Shape],
    attributes: Mapping[str, Any],
) -> Mapping[str, Shape]:
    """The shapes of all tensors, given those of the inputs."""
    specialisation = program.unit.specialisations[program.signatures.index(signature)]
    walk = _Walk(shapes, attributes)
    walk.returns(specialisation.body)
    return walk.shapes


class _Walk:
    """Follows one path. A variable is worked out only once something needs it."""

    def __init__(
        self, shapes: Mapping[str, Shape], attributes: Mapping[str, Any]
    ) -> None:
        self.shapes = dict(shapes)
        self._attributes = attributes
        self._variables: dict[Scalar, Callable[[], Any]] = {}

    def returns(self, block: host.Block) -> bool:
        for statement in block:
            match statement:
                case host.Assign(variable, Scalar() as value):
                    self._variables[variable] = self._deferred(value)
                case host.Require(condition) if not self._may_hold(condition):
                    raise Undecided
                case host.SetShape(parameter, shape):
                    self.shapes[parameter] = self._value(shape)
                case host.If(condition, then, otherwise) if _matters(statement):
                    if self.returns(then if self._value(condition) else otherwise):
                        return True
                case host.Return():
                    return True
        return False

    def _deferred(self, scalar: Scalar) -> Callable[[], Any]:
        now = _Walk(self.shapes, self._attributes)
        now._variables = dict(self._variables)
        return functools.cache(lambda: now._value(scalar))

    def _may_hold(self, condition: Scalar) -> bool:
        """What cannot be decided now is still checked when the operator runs."""
        with contextlib.suppress(Undecided, GuardOnDataDependentSymNode):
            return bool(self._value(condition))
        return True

    def _value(self, scalar: Scalar) -> Any:
        value, arguments = self._value, scalar.arguments
        match scalar.op:
            case "constant":
                return scalar.value
            case "variable":
                return self._variables[scalar]()
            case "attribute":
                return self._attributes[scalar.symbol]
            case "shape_of":
                return self.shapes[scalar.symbol]
            case "fits":  # left to the call, so that it puts no guard on a size
                return True
            case "and":
                return all(map(value, arguments))
            case "or":
                return any(map(value, arguments))
            case "choose":
                return value(arguments[1 if value(arguments[0]) else 2])
        return _apply(scalar, [value(argument) for argument in arguments])


def _matters(branch: host.If) -> bool:
    """Whether it does more than choose a kernel."""
    return not all(
        isinstance(each, host.If | host.Launch)
        or (isinstance(each, host.Assign) and not each.mutable)
        for each in host.statements([branch])
    )


def _apply(scalar: Scalar, values: list[Any]) -> Any:
    """None is the result of an operation on shapes that has none."""
    op, kinds = scalar.op, {argument.kind for argument in scalar.arguments}
    if any(value is None for value in values):
        if op == "is_valid" or scalar.kind == "shape":
            return False if op == "is_valid" else None
        raise Undecided
    try:
        if op in _ON_SYMBOLS and (kinds <= {"int", "shape"} or op == "reduced"):
            return _ON_SYMBOLS[op](*values)
        # Anything else ties the graph to the values that it is worked out from.
        folded = scalars.apply(
            op, scalar.kind, *map(_constant, scalar.arguments, values)
        )
    except (ArithmeticError, ValueError):
        raise Undecided from None
    if not folded.is_constant:
        raise Undecided
    return folded.value


def _constant(scalar: Scalar, value: Any) -> Scalar:
    if scalar.kind == "shape":
        raise Undecided
    return scalars.constant(
        {"bool": bool, "int": int, "float": float}[scalar.kind](value)
    )


def _extent(shape: Shape, axis: int) -> Any:
    return shape[axis] if -len(shape) <= axis < len(shape) else 1


def _clamp(bound: Any, extent: Any) -> Any:
    if bound < 0:
        return torch.sym_max(bound + extent, 0)
    return torch.sym_min(bound, extent)


def _broadcast(left: Shape, right: Shape) -> Shape | None:
    try:
        return tuple(torch.broadcast_shapes(left, right))
    except RuntimeError:
        return None


def _broadcasts_to(shape: Shape, target: Shape) -> bool:
    pairs = zip(reversed(shape), reversed(target), strict=False)
    return len(shape) <= len(target) and all(a == b or a == 1 for a, b in pairs)


def _reduced(shape: Shape, axes: int, keepdims: bool) -> Shape:
    bits = (axes >> back & 1 for back in reversed(range(len(shape))))
    pairs = zip(shape, bits, strict=True)
    return tuple(1 if bit else n for n, bit in pairs if keepdims or not bit)


def _expanded(shape: Shape, axes: int) -> Shape:
    extents, rank = iter(shape), len(shape) + axes.bit_count()
    return tuple(
        1 if axes >> back & 1 else next(extents, 1) for back in range(rank)[::-1]
    )


def _slice_start(bound: Any, step: Any, extent: Any) -> Any:
    if step > 0:
        return _clamp(bound, extent)
    if bound < 0:
        return torch.sym_max(bound + extent, -1)
    return torch.sym_min(bound, extent - 1)


_ON_SYMBOLS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "//": operator.floordiv,
    "%": operator.mod,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "negative": operator.neg,
    "abs": abs,
    "maximum": torch.sym_max,
    "minimum": torch.sym_min,
    "clamp": _clamp,
    "slice_start": _slice_start,
    "range_length": lambda start, stop, step: torch.sym_max(
        -((start - stop) // step), 0
    ),
    "reduced": _reduced,
    "expanded": _expanded,
    "reversed": lambda shape: shape[::-1],
    "shape": lambda *extents: extents,
    "rank": len,
    "size": math.prod,
    "extent": _extent,
    "columns": lambda shape: _extent(shape, -1),
    "subshape": lambda shape, start, stop: shape[start:stop],
    "concatenate": operator.add,
    "broadcast": _broadcast,
    "broadcasts_to": _broadcasts_to,
    "is_valid": lambda shape: len(shape) <= MAX_RANK and all(n >= 0 for n in shape),
}
