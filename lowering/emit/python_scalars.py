"""Host expressions and views, written back in the language."""

import math
from collections.abc import Callable

from ..dtypes import DType
from ..ir.kernel import View
from ..ir.scalars import Scalar
from ..limits import MAX_RANK

_CALLS = {
    **{name: name for name in ("int", "float")},
    **{
        name: f"dl.{name}"
        for name in ("abs", "maximum", "minimum", "sqrt", "exp", "log")
    },
    **{name: f"dl.{name}" for name in ("floor", "ceil", "trunc", "rint")},
    "rank": "len",
    "size": "math.prod",
    "broadcast": "dl.broadcast_shapes",
}
_PREFIX = {"not": "not ", "invert": "~", "negative": "-"}
_INFIX = {"pow": "**", "concatenate": "+"}


class PythonNames:
    """The names of one function."""

    def __init__(self, *taken: str) -> None:
        self._taken = {"dl", "math", "len", "int", "float", "key", "T", *taken}
        self._given: dict[object, str] = {}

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
    op, value = of.op, of.value
    if op == "constant":
        return number(value), not number(value).startswith("-")
    if op == "variable":
        return names.of(of, value[0]), True
    if op == "is_null":
        return f"{value} is None", False
    if not of.arguments and op != "shape":
        member = {"attribute": "", "shape_of": ".shape"}.get(op, f".{op}")
        return value + member, True
    plain = [scalar(argument, names) for argument in of.arguments]
    inner = [scalar(argument, names, nested=True) for argument in of.arguments]
    first = of.arguments[0] if of.arguments else of
    if op == "size" and first.op == "shape_of":
        return f"{first.value}.size", True
    if op == "not" and first.op == "is_null":
        return f"{first.value} is not None", False
    if op in _CALLS:
        return f"{_CALLS[op]}({', '.join(plain)})", True
    if op == "shape":
        return f"({', '.join(plain)}{',' * (len(plain) == 1)})", True
    if op == "extent":
        return f"{inner[0]}[{plain[1]}]", True
    if op == "columns":  # unlike shape[-1], this takes a shape with no axes
        return f"math.prod({inner[0]}[-1:])", True
    if op == "subshape":
        stop = "" if of.arguments[2].value >= MAX_RANK else plain[2]
        return f"{inner[0]}[{plain[1].removeprefix('0')}:{stop}]", True
    if op == "clamp":
        bound, length = inner
        below, above = (
            f"dl.maximum({bound} + {length}, 0)",
            f"dl.minimum({bound}, {length})",
        )
        return f"{below} if {bound} < 0 else {above}", False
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
    return f" {_INFIX.get(op, op)} ".join(inner), False


def view(of: View, names: PythonNames, dtype: Callable[[DType], str]) -> str:
    """Repeats the steps that made a view from its parameter."""
    text = of.parameter
    for step, *arguments in of.steps:
        parts = [
            (
                ""
                if each is None
                else dtype(each) if isinstance(each, DType) else scalar(each, names)
            )
            for each in arguments
        ]
        text = {
            "strided": "dl.strided({}, {}, {})",
            "view": "{}.view({})",
            "reshape": "{}.reshape({})",
            "single": "{}[()]",
            "index": "{}[{}]",
            "slice": "{}[{}:{}]",
            "columns": "{}[..., {}:{}]",
        }[step].format(text, *parts)
    return text
