"""Pure expressions that the host evaluates: numbers, conditions, shapes and lists.

The constructors fold constants, so that a branch on a dtype or a literal is decided
while compiling.
"""

import math
import operator
from collections.abc import Callable, Iterator
from typing import Literal

import attrs

from ..limits import MAX_RANK
from .operations import by_host_name

Kind = Literal[
    "bool", "int", "float", "shape", "view", "list[bool]", "list[int]", "list[float]"
]
ITEM_KINDS: dict[Kind, Kind] = {  # of each kind of list
    "list[bool]": "bool",
    "list[int]": "int",
    "list[float]": "float",
}
LIST_KINDS = {item: kind for kind, item in ITEM_KINDS.items()}

ALL_AXES = 255  # as `reduced` takes them


def _slice_start(bound: int, step: int, extent: int) -> int:
    return slice(bound, None, step).indices(extent)[0]


def _range_length(start: int, stop: int, step: int) -> int:
    return max(0, -((start - stop) // step))


def _axis_bit(axis: int, rank: int) -> int:
    return 1 << (-1 - axis) % rank if -rank <= axis < rank else 0


# What only the host does. The rest is in the table of operations.
_FOLD: dict[str, Callable[..., float]] = {
    "//": operator.floordiv,
    "%": operator.mod,
    "not": operator.not_,
    "pow": math.pow,
    "int": int,
    "float": float,
    "clamp": lambda bound, extent: _slice_start(bound, 1, extent),
    "slice_start": _slice_start,
    "range_length": _range_length,
    "axis_bit": _axis_bit,
}
_PYTHON_TYPE: dict[Kind, Callable[[float], float]] = {
    "bool": bool,
    "int": int,
    "float": float,
}


@attrs.frozen(cache_hash=True)
class Scalar:
    """`op` applied to `arguments`. Integers are 64-bit and floats are doubles.

    A "constant" has a `number`. Any other leaf has a `symbol`, the name of its variable
    or parameter, and a `serial` tells variables of one name apart.
    """

    op: str
    kind: Kind
    arguments: tuple["Scalar", ...] = ()
    symbol: str = ""
    serial: int = 0
    number: float | None = attrs.field(default=None, eq=repr)  # so -0.0 is not 0.0
    label: str = attrs.field(default="", eq=False)  # the author's name for a constant

    @property
    def is_constant(self) -> bool:
        return self.op == "constant"

    @property
    def value(self) -> float:
        """The number of a constant: a bool, an int or a float, as `kind` says."""
        assert self.number is not None, f"`{self.op}` is not a constant"
        return self.number

    @property
    def whole(self) -> int:
        """The number of a constant that is an int or a bool."""
        assert isinstance(self.number, int), f"`{self.op}` is not a constant integer"
        return self.number

    @property
    def name(self) -> str:
        """A name for the expression, after the first attribute or variable in it."""
        for leaf in self.walk():
            if leaf.op in ("attribute", "variable", "real", "imag"):
                is_part = leaf.op in ("real", "imag")
                name = f"{leaf.symbol}_{leaf.op}" if is_part else leaf.symbol
                return name if leaf is self else f"from_{name}"
        return "scalar"

    def labelled(self, label: str) -> "Scalar":
        return attrs.evolve(self, label=label) if self.is_constant else self

    def walk(self) -> Iterator["Scalar"]:
        yield self
        for argument in self.arguments:
            yield from argument.walk()


def constant(value: bool | int | float) -> Scalar:
    kind: Kind = "float"
    if isinstance(value, int):
        kind = "bool" if isinstance(value, bool) else "int"
    return Scalar("constant", kind, number=_PYTHON_TYPE[kind](value))


def variable(name: str, kind: Kind, serial: int) -> Scalar:
    return Scalar("variable", kind, symbol=name, serial=serial)


TRUE, FALSE, ZERO, ONE = constant(True), constant(False), constant(0), constant(1)


def apply(op: str, kind: Kind, *arguments: Scalar) -> Scalar:
    """Raises ArithmeticError or ValueError where Python would on the constants."""
    if all(argument.is_constant for argument in arguments):
        operation = by_host_name(op)
        if fold := operation.fold if operation else _FOLD.get(op):
            result = fold(*(argument.value for argument in arguments))
            return constant(_PYTHON_TYPE[kind](result))
    if kind == "int" and all(argument.kind == "int" for argument in arguments):
        if op in ("+", "-", "|") and arguments[1] == ZERO:
            return arguments[0]
        if op in ("*", "//") and arguments[1] == ONE:
            return arguments[0]
        if (op, arguments[0]) in (("+", ZERO), ("|", ZERO), ("*", ONE)):
            return arguments[1]
        if op == "*" and ZERO in arguments:
            return ZERO
    return Scalar(op, kind, arguments)


def integer(op: str, *arguments: Scalar | int) -> Scalar:
    return apply(op, "int", *map(_lift, arguments))


def compare(op: str, left: Scalar | float, right: Scalar | float) -> Scalar:
    left, right = _lift(left), _lift(right)
    if left == right and left.kind != "float":
        return constant(op in ("==", "<=", ">="))
    return apply(op, "bool", left, right)


def negation(condition: Scalar) -> Scalar:
    if condition.op == "not":
        return condition.arguments[0]
    return apply("not", "bool", condition)


def both(left: Scalar, right: Scalar) -> Scalar:
    if left.is_constant:
        return right if left.value else FALSE
    if right.is_constant:
        return left if right.value else FALSE
    return Scalar("and", "bool", (left, right))


def either(left: Scalar, right: Scalar) -> Scalar:
    if left.is_constant:
        return TRUE if left.value else right
    if right.is_constant:
        return TRUE if right.value else left
    return Scalar("or", "bool", (left, right))


def choose(condition: Scalar, then: Scalar, otherwise: Scalar) -> Scalar:
    if condition.is_constant:
        return then if condition.value else otherwise
    return Scalar("choose", then.kind, (condition, then, otherwise))


def shape(*extents: Scalar) -> Scalar:
    return Scalar("shape", "shape", extents)


def concatenate(left: Scalar, right: Scalar) -> Scalar:
    if left.op == right.op == "shape":
        return shape(*left.arguments, *right.arguments)
    if shape() in (left, right):
        return right if left == shape() else left
    return Scalar("concatenate", "shape", (left, right))


def subshape(of: Scalar, start: Scalar | int, stop: Scalar | int) -> Scalar:
    start, stop = _lift(start), _lift(stop)
    if start.is_constant and stop.is_constant:
        if of.op == "shape":
            return shape(*of.arguments[start.whole : stop.whole])
        if start == stop:
            return shape()
        if start == ZERO and stop.value >= MAX_RANK:
            return of
        if of.op == "concatenate" and start == ZERO:
            front, back = of.arguments
            if back.op == "shape" and 0 < -stop.value <= len(back.arguments):
                return concatenate(front, subshape(back, 0, stop))
    return Scalar("subshape", "shape", (of, start, stop))


def spliced(of: Scalar, at: Scalar, removed: int, *inserted: Scalar) -> Scalar:
    """A shape, or strides, with so many items from `at` on replaced by others."""
    front = concatenate(subshape(of, 0, at), shape(*inserted))
    return concatenate(front, subshape(of, integer("+", at, removed), MAX_RANK))


def with_columns(of: Scalar, length: Scalar) -> Scalar:
    return concatenate(subshape(of, 0, -1), shape(length))


def reversal(of: Scalar) -> Scalar:
    if of.op == "shape":
        return shape(*reversed(of.arguments))
    return Scalar("reversed", "shape", (of,))


def reduced(of: Scalar, axes: Scalar, keepdims: Scalar) -> Scalar:
    """What a reduction leaves. `axes` has a bit for each, the last axis first."""
    if of == shape() or (axes == constant(ALL_AXES) and keepdims == FALSE):
        return shape()
    return Scalar("reduced", "shape", (of, axes, keepdims))


def dense_strides(of: Scalar) -> Scalar:
    if of.op == "shape" and len(of.arguments) <= 1:
        return shape(*(ONE for _ in of.arguments))
    return Scalar("dense_strides", "shape", (of,))


def rank(of: Scalar) -> Scalar:
    return constant(len(of.arguments)) if of.op == "shape" else integer("rank", of)


def extent(of: Scalar, axis: Scalar | int) -> Scalar:
    """The extent of an axis; 1 if the shape lacks it."""
    axis, count = _lift(axis), len(of.arguments)
    if of.op == "shape" and axis.is_constant:
        return of.arguments[axis.whole] if -count <= axis.value < count else ONE
    return integer("extent", of, axis)


def columns(of: Scalar) -> Scalar:
    """The extent of the last axis; 1 for a shape with none."""
    if of.op == "shape":
        return of.arguments[-1] if of.arguments else ONE
    if of.op == "concatenate" and of.arguments[1].op == "shape":
        return columns(of.arguments[1])
    return integer("columns", of)


def size(of: Scalar) -> Scalar:
    if of.op == "shape" and len(of.arguments) <= 1:
        return columns(of)
    return integer("size", of)


def broadcast(left: Scalar, right: Scalar) -> Scalar:
    """NumPy's broadcast of two shapes; an invalid shape if they have none."""
    if right == left or right == shape():
        return left
    return right if left == shape() else Scalar("broadcast", "shape", (left, right))


def is_valid(of: Scalar) -> Scalar:
    """Whether a shape has at most 8 axes, none negative, and a size that fits."""
    if of.op == "shape_of" or of == shape():
        return TRUE
    return Scalar("is_valid", "bool", (of,))


def length(of: Scalar) -> Scalar:
    """Of a list or a shape."""
    if of.op == "list":
        return constant(len(of.arguments))
    return rank(of) if of.kind == "shape" else integer("length", of)


def item(of: Scalar, index: Scalar | int) -> Scalar:
    """Of a list or a shape. A negative index counts from the end."""
    if of.kind == "shape":
        return extent(of, index)
    return Scalar("item", ITEM_KINDS[of.kind], (of, _lift(index)))


def conjuncts(condition: Scalar) -> Iterator[Scalar]:
    """Conditions that hold exactly if this one does."""
    inner = condition.arguments[0] if condition.op == "not" else None
    if condition.op == "and":
        for argument in condition.arguments:
            yield from conjuncts(argument)
    elif inner and inner.op == "or":
        for argument in inner.arguments:
            yield from conjuncts(negation(argument))
    else:
        yield condition


def _lift(value: Scalar | float) -> Scalar:
    return value if isinstance(value, Scalar) else constant(value)
