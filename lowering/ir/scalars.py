"""Pure expressions that the host evaluates: numbers, conditions and shapes.

The constructors fold constants, so that a branch on a dtype or a literal is decided
while compiling.
"""

import math
import operator
from collections.abc import Callable, Iterator
from typing import Any, Literal

import attrs

Kind = Literal["bool", "int", "float", "shape"]

_FOLD: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "negative": operator.neg,
    "invert": operator.invert,
    "not": operator.not_,
    "abs": abs,
    "maximum": lambda a, b: a if a > b or a != a else b,
    "minimum": lambda a, b: a if a < b or a != a else b,
    "sqrt": math.sqrt,
    "exp": math.exp,
    "log": math.log,
    "pow": math.pow,
    "floor": math.floor,
    "ceil": math.ceil,
    "trunc": math.trunc,
    "rint": round,
    "int": int,
    "float": float,
}
_PYTHON_TYPE: dict[Kind, Callable[[Any], Any]] = {
    "bool": bool,
    "int": int,
    "float": float,
}


@attrs.frozen(cache_hash=True)
class Scalar:
    """`op` applied to `arguments`. Integers are 64-bit and floats are doubles.

    Leaves keep what they are in `value`: a "constant" its number; a "variable", an
    "attribute", a "shape_of" or an "is_null" a name.
    """

    op: str
    kind: Kind
    arguments: tuple["Scalar", ...] = ()
    value: Any = attrs.field(default=None, eq=repr)  # by repr, so -0.0 is not 0.0

    @property
    def is_constant(self) -> bool:
        return self.op == "constant"

    @property
    def name(self) -> str:
        """A name for the expression, after the first attribute or variable in it."""
        for leaf in self.walk():
            if leaf.op in ("attribute", "variable", "real", "imag"):
                name = leaf.value[0] if leaf.op == "variable" else leaf.value
                name += f"_{leaf.op}" * (leaf.op in ("real", "imag"))
                return str(name if leaf is self else f"from_{name}")
        return "scalar"

    def walk(self) -> Iterator["Scalar"]:
        yield self
        for argument in self.arguments:
            yield from argument.walk()


def constant(value: bool | int | float) -> Scalar:
    kind: Kind = "float"
    if isinstance(value, int):
        kind = "bool" if isinstance(value, bool) else "int"
    return Scalar("constant", kind, (), _PYTHON_TYPE[kind](value))


TRUE, FALSE, ZERO, ONE = constant(True), constant(False), constant(0), constant(1)


def apply(op: str, kind: Kind, *arguments: Scalar) -> Scalar:
    """Raises ArithmeticError or ValueError where Python would on the constants."""
    if op in _FOLD and all(argument.is_constant for argument in arguments):
        result = _FOLD[op](*(argument.value for argument in arguments))
        return constant(_PYTHON_TYPE[kind](result))
    if kind == "int" and all(argument.kind == "int" for argument in arguments):
        if op in ("+", "-") and arguments[1] == ZERO:
            return arguments[0]
        if op in ("*", "//") and arguments[1] == ONE:
            return arguments[0]
        if (op, arguments[0]) in (("+", ZERO), ("*", ONE)):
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


def subshape(of: Scalar, start: int, stop: int) -> Scalar:
    if of.op == "shape":
        return shape(*of.arguments[start:stop])
    return Scalar("subshape", "shape", (of, constant(start), constant(stop)))


def rank(of: Scalar) -> Scalar:
    return constant(len(of.arguments)) if of.op == "shape" else integer("rank", of)


def extent(of: Scalar, axis: int) -> Scalar:
    """The extent of an axis that the shape is known to have."""
    if of.op == "shape":
        return of.arguments[axis]
    return integer("extent", of, axis)


def columns(of: Scalar) -> Scalar:
    """The extent of the last axis; 1 for a shape with none."""
    if of.op == "shape":
        return of.arguments[-1] if of.arguments else ONE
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


def _lift(value: Scalar | float) -> Scalar:
    return value if isinstance(value, Scalar) else constant(value)
