"""Host expressions and views, written back in the language."""

import math

from ..dtypes import DType
from ..ir.kernel import View
from ..ir.operations import OPERATIONS
from ..ir.scalars import ONE, Scalar, constant
from ..limits import MAX_RANK

_CALLS = {
    "int": "int",
    "float": "float",
    "rank": "len",
    "length": "len",
    "to_shape": "tuple",
    "as_list": "list",
    "gcd": "math.gcd",
    "isqrt": "math.isqrt",
    "size": "math.prod",
    "broadcast": "dl.broadcast_shapes",
}
# What has no word of its own. Each {n} is an argument.
_SPELLINGS = {
    "reversed": "{0}[::-1]",
    "item": "{0}[{1}]",
    "contains": "({1} in {0})",
    "sorted": "sorted({0}, reverse={1})",
    "replaced": "({0}[:{1}] + [{2}] + {0}[{1} + 1 :])",
    "clamp": "(dl.maximum({0} + {1}, 0) if {0} < 0 else dl.minimum({0}, {1}))",
    "slice_start": (
        "(dl.maximum({0} + {2}, 0 if {1} > 0 else -1) if {0} < 0"
        " else dl.minimum({0}, {2} if {1} > 0 else {2} - 1))"
    ),
    "range_length": "dl.maximum(-(({0} - {1}) // {2}), 0)",
}
_PREFIX = {"not": "not ", "invert": "~", "negative": "-"}
_INFIX = {"pow": "**", "concatenate": "+", "joined": "+", "repeated": "*"}


class Unsayable(Exception):
    """The staged form has no words for this."""


class PythonNames:
    """The names of one function."""

    def __init__(self, *taken: str) -> None:
        self._taken = {"dl", "math", "len", "int", "float", "key", "T", *taken}
        self._taken |= {"list", "range", "sorted", "tuple"}
        self._given: dict[object, str] = {}
        self.implied: dict[Scalar, Scalar] = (
            {}
        )  # variables that the author did not name
        self.views: dict[Scalar, View] = {}  # by their shapes

    def of(self, thing: object, wanted: str) -> str:
        if thing not in self._given:
            name, number = wanted, 1
            while name in self._taken:
                number += 1
                name = f"{wanted}_{number}"
            self._taken.add(name)
            self._given[thing] = name
        return self._given[thing]


def number(value: complex) -> str:
    if isinstance(value, float) and not math.isfinite(value):
        return "dl.nan" if math.isnan(value) else "-dl.inf" if value < 0 else "dl.inf"
    return repr(value)


def scalar(of: Scalar, names: PythonNames, nested: bool = False) -> str:
    text, is_atom = _scalar(of, names)
    return f"({text})" if nested and not is_atom else text


def _scalar(of: Scalar, names: PythonNames) -> tuple[str, bool]:
    op = of.op
    if op == "constant":
        return number(of.value), not number(of.value).startswith("-")
    is_made = of in names.implied or op in ("expanded", "concatenate")
    if is_made and (shaped := names.views.pop(of, None)):
        text = f"{view(shaped, names)}.shape"
        names.views[of] = shaped
        return text, True
    if of in names.implied:
        return _scalar(names.implied[of], names)
    if op == "variable":
        return names.of(of, of.symbol), True
    if op == "is_null":
        return f"{of.symbol} is None", False
    if op == "is_text":
        return f"{of.symbol} == {of.label!r}", False
    if not of.arguments and op not in ("shape", "list"):
        member = {"attribute": "", "shape_of": ".shape", "length_of": ".length"}.get(
            op, f".{op}"
        )
        return of.symbol + member, True
    written = [_scalar(argument, names) for argument in of.arguments]
    plain = [text for text, _ in written]
    inner = [text if is_atom else f"({text})" for text, is_atom in written]
    first = of.arguments[0] if of.arguments else of
    if op == "size" and first.op == "shape_of":
        return f"{first.symbol}.size", True
    if op == "not" and first.op == "is_null":
        return f"{first.symbol} is not None", False
    if op == "math":
        return f"math.{of.symbol}({', '.join(plain)})", True
    if op == "list":
        return f"[{', '.join(plain)}]", True
    if op in _CALLS:
        return f"{_CALLS[op]}({', '.join(plain)})", True
    if op in _SPELLINGS:
        return _SPELLINGS[op].format(*inner), True
    if op == "reduced" and of.arguments[1] == ONE and of.arguments[2].is_constant:
        return (
            f"(*{inner[0]}[:-1], 1)" if of.arguments[2].value else f"{inner[0]}[:-1]"
        ), True
    if op in OPERATIONS and op not in (*_PREFIX, "and", "or"):
        return f"dl.{op}({', '.join(plain)})", True
    if op == "shape":
        return f"({', '.join(plain)}{',' if len(plain) == 1 else ''})", True
    if op == "extent":
        return f"{inner[0]}[{plain[1]}]", True
    if op == "columns":  # unlike shape[-1], this takes a shape with no axes
        return f"math.prod({inner[0]}[-1:])", True
    if op == "subshape":
        stop = "" if of.arguments[2] == constant(MAX_RANK) else plain[2]
        return f"{inner[0]}[{'' if plain[1] == '0' else plain[1]}:{stop}]", True
    if op == "choose":
        return f"{inner[1]} if {inner[0]} else {inner[2]}", False
    if op in _PREFIX:
        return _PREFIX[op] + inner[0], False
    if op in ("and", "or"):
        inner = [
            (
                plain[at]
                if each.op not in ("or", "and", "choose") or each.op == op
                else inner[at]
            )
            for at, each in enumerate(of.arguments)
        ]
    elif op.isidentifier() and op not in _INFIX:
        raise Unsayable("its host code works out a shape for axes chosen at run time")
    return f" {_INFIX.get(op, op)} ".join(inner), False


def view(of: View, names: PythonNames) -> str:
    """Repeats the steps that made a view from its parameter."""
    text = of.parameter
    for step in of.steps:
        parts = (
            f"dl.{each}" if isinstance(each, DType) else scalar(each, names)
            for each in step.parts
        )
        text = step.text.format(text, *parts)
    return text
