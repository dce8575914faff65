"""Works out an operator's output shapes from its host function, on symbolic sizes.

A branch on a symbol becomes one of PyTorch's guards, so a compiled graph is used only
for sizes that take the same path.
"""

import contextlib
import functools
import itertools
import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch.fx.experimental.symbolic_shapes import GuardOnDataDependentSymNode

from dslc.lowering.dtypes import DType
from dslc.lowering.ir import host, scalars
from dslc.lowering.ir.scalars import Scalar
from dslc.lowering.limits import MAX_ITEMS
from dslc.lowering.parameters import element_name
from dslc.lowering.program import Program

from ..calling.abi import MAX_RANK

Shape = tuple[Any, ...]

_MOST_TURNS = 4096  # that are followed here; longer loops are left to the tiling


class Undecided(Exception):
    """The call is refused, or only the generated tiling can tell its shapes."""


def output_shapes(
    program: Program,
    signature: tuple[DType, ...],
    shapes: Mapping[str, Shape],
    lengths: Mapping[str, int],
    attributes: Mapping[str, Any],
) -> tuple[Mapping[str, Shape], Mapping[str, int]]:
    """The shapes of all tensors and the lengths of their lists, given the inputs'."""
    specialisation = program.unit.specialisations[program.signatures.index(signature)]
    walk = _Walk(shapes, lengths, attributes)
    walk.returns(specialisation.body)
    return walk.shapes, walk.lengths


class _Walk:
    """Follows one path. A variable is worked out only once something needs it."""

    def __init__(
        self,
        shapes: Mapping[str, Shape],
        lengths: Mapping[str, int],
        attributes: Mapping[str, Any],
    ) -> None:
        self.shapes, self.lengths = dict(shapes), dict(lengths)
        self._attributes = attributes
        self._variables: dict[Scalar, Callable[[], Any]] = {}
        self._elements: dict[str, str] = {}  # the tensor that each name now stands for
        self._turns = itertools.count()

    def returns(self, block: host.Block, in_loop: bool = False) -> bool:
        for statement in block:
            match statement:
                case host.Assign(variable, Scalar() as value, mutable):
                    self._variables[variable] = self._deferred(value)
                    if in_loop and mutable:  # or it would recurse through every turn
                        self._settle(variable)
                case host.Require(condition) if not self._may_hold(condition):
                    raise Undecided
                case host.SetShape(name, shape) | host.Temporary(name, _, shape):
                    self.shapes[self._elements.get(name, name)] = self._value(shape)
                case host.SetLength(name, length):
                    self._resize(name, int(self._value(length)))
                case host.Element(name, parameter, index):
                    at = int(self._value(index))
                    self._elements[name] = element_name(parameter, at)
                case host.If(condition, then, otherwise) if _matters(statement):
                    taken = then if self._value(condition) else otherwise
                    if self.returns(taken, in_loop):
                        return True
                case host.For() | host.While() if not (in_loop or _shapes(statement)):
                    self._defer(statement)
                case host.For() | host.While() if _matters(statement):
                    if self._loop_returns(statement):
                        return True
                case host.Return():
                    return True
        return False

    def _resize(self, name: str, length: int) -> None:
        if not 0 <= length <= MAX_ITEMS:
            raise Undecided
        for at in range(self.lengths.get(name, 0)):
            self.shapes.pop(element_name(name, at), None)
        self.lengths[name] = length

    def _loop_returns(self, loop: host.For | host.While) -> bool:
        for turn in itertools.count():
            if next(self._turns) > _MOST_TURNS:
                raise Undecided
            if isinstance(loop, host.For):
                self._variables[loop.index] = functools.partial(int, turn)
                goes_on = turn < int(self._value(loop.count))
            elif self.returns(loop.head, in_loop=True):
                return True
            else:
                goes_on = self._value(loop.condition)
            if not goes_on:
                break
            if self.returns(loop.body, in_loop=True):
                return True
        return False

    def _defer(self, loop: host.For | host.While) -> None:
        """A loop that only sets variables runs once one of them is needed."""
        before = self._copy()

        @functools.cache
        def finished() -> _Walk:
            walk = before._copy()
            walk._loop_returns(loop)
            return walk

        def after(variable: Scalar) -> Any:
            return finished()._variables[variable]()

        for each in host.statements([loop]):
            if isinstance(each, host.Assign) and each.mutable:
                self._variables[each.variable] = functools.partial(after, each.variable)

    def _settle(self, variable: Scalar) -> None:
        try:
            self._variables[variable]()
        except (Undecided, GuardOnDataDependentSymNode):
            self._variables[variable] = _undecided

    def _deferred(self, scalar: Scalar) -> Callable[[], Any]:
        now = self._copy()
        return functools.cache(lambda: now._value(scalar))

    def _copy(self) -> "_Walk":
        now = _Walk(self.shapes, self.lengths, self._attributes)
        now._variables, now._elements = dict(self._variables), dict(self._elements)
        return now

    def _may_hold(self, condition: Scalar) -> bool:
        """What cannot be decided now is still checked when the operator runs."""
        with contextlib.suppress(Undecided, GuardOnDataDependentSymNode):
            return bool(self._value(condition))
        return True

    def _value(self, scalar: Scalar) -> Any:
        value, arguments, name = self._value, scalar.arguments, scalar.symbol
        match scalar.op:
            case "constant":
                return scalar.value
            case "variable":
                return self._variables[scalar]()
            case "attribute" if self._attributes[name] is None:
                return () if scalar.kind in scalars.ITEM_KINDS else 0
            case "attribute":
                return self._attributes[name]
            case "is_null":
                return name not in self.shapes and self._attributes.get(name) is None
            case "is_text":
                return self._attributes[name] == scalar.label
            case "shape_of":
                return self.shapes.get(self._elements.get(name, name))
            case "length_of":
                return self.lengths[name]
            case "all_shaped":
                places = range(self.lengths[name])
                return all(element_name(name, at) in self.shapes for at in places)
            case "fits":  # left to the call, so that it puts no guard on a size
                return True
            case "and":
                return all(map(value, arguments))
            case "or":
                return any(map(value, arguments))
            case "choose":
                return value(arguments[1 if value(arguments[0]) else 2])
        return _apply(scalar, [value(argument) for argument in arguments])


def _undecided() -> Any:
    raise Undecided


def _matters(statement: host.Statement) -> bool:
    """Whether it does more than choose kernels."""
    return _shapes(statement) or any(
        isinstance(each, host.Require)
        or (isinstance(each, host.Assign) and each.mutable)
        for each in host.statements([statement])
    )


def _shapes(statement: host.Statement) -> bool:
    """Whether it has a say in the outputs' shapes, other than through variables."""
    return any(
        isinstance(each, host.SetShape | host.SetLength | host.Return)
        for each in host.statements([statement])
    )


def _apply(scalar: Scalar, values: list[Any]) -> Any:
    """None is the result of an operation on shapes that has none."""
    op, kinds = scalar.op, {argument.kind for argument in scalar.arguments}
    if any(value is None for value in values):
        if op == "is_valid" or scalar.kind == "shape":
            return False if op == "is_valid" else None
        if op == "rank":
            return -1
        raise Undecided
    try:
        if op == "as_list":
            is_int = scalar.kind == "list[int]" and kinds == {"shape"}
            item = _PYTHON_TYPES[scalars.ITEM_KINDS[scalar.kind]]
            return values[0] if is_int else tuple(map(item, values[0]))
        if op in _ON_ANY_KINDS:
            return _ON_ANY_KINDS[op](*values)
        if op in _ON_SYMBOLS and not kinds & {"bool", "float"}:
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
    if scalar.kind not in _PYTHON_TYPES:
        raise Undecided
    return scalars.constant(_PYTHON_TYPES[scalar.kind](value))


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


def _item(items: tuple[Any, ...], index: Any) -> Any:
    return items[index] if 0 <= index < len(items) else 0


def _replaced(items: tuple[Any, ...], index: Any, new: Any) -> tuple[Any, ...]:
    return tuple(new if at == index else item for at, item in enumerate(items))


def _axis_bits(axes: tuple[Any, ...], rank: int) -> int:
    return sum({1 << (-1 - int(axis)) % rank for axis in axes if -rank <= axis < rank})


def _with_free_extent(shape: Shape, size: Any) -> Shape:
    for axis, extent in enumerate(shape):
        if extent == -1:
            others = math.prod(_replaced(shape, axis, 1))
            return _replaced(shape, axis, size // others if others > 0 else -1)
    return shape


_PYTHON_TYPES: dict[str, Callable[[Any], Any]] = {
    "bool": bool,
    "int": int,
    "float": float,
}
_ON_ANY_KINDS: dict[str, Callable[..., Any]] = {
    "reduced": _reduced,
    "list": lambda *items: items,
    "replaced": _replaced,
    "contains": operator.contains,
    "sorted": lambda items, reverse: tuple(sorted(items, reverse=bool(reverse))),
}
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
    "length": len,
    "item": _item,
    "joined": operator.add,
    "repeated": lambda items, times: items * min(int(times), MAX_ITEMS + 1),
    "to_shape": lambda items: items if len(items) <= MAX_RANK else None,
    "with_free_extent": _with_free_extent,
    "axis_bits": _axis_bits,
    "has_axes": lambda axes, rank: _axis_bits(axes, rank).bit_count() == len(axes),
    "permuted": lambda shape, order: tuple(
        _extent(shape, _item(order, axis)) for axis in range(len(shape))
    ),
    "is_valid": lambda shape: len(shape) <= MAX_RANK and all(n >= 0 for n in shape),
}
