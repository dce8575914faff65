"""What a name can stand for while a function is checked, besides IR nodes."""

import types
import typing
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias, TypeVar

from ...dsl import dtypes as words
from ...dsl.decorators import Definition
from ...dsl.primitives import Stage
from .. import dtypes
from ..diagnostics import Code, CompileError, Span, error
from ..dtypes import DType
from ..ir import scalars
from ..ir.kernel import Queue, Value, View
from ..ir.scalars import Scalar
from ..limits import MAX_UNROLL

#: A Scalar, Value, View, Queue, DType, one of the classes below, a tuple of things, a
#: string, None, or one of Python's modules and functions.
Thing: TypeAlias = Any
Bindings: TypeAlias = dict[TypeVar, DType]

SELECTION_HELP = (
    "it takes elementwise work, `.size`, `x[it]` and `y.assign(it)`; "
    "for the rest keep every element, as in `dl.sum(dl.where(mask, x, 0))`"
)


class AlreadyReported(Exception):
    """Abandons a statement that depends on one that was refused."""


class Unusable:
    """Stands in for a name with no single meaning; using it is the error."""

    def __init__(
        self, reason: str | None = None, help: str = "", set_if: Scalar | None = None
    ) -> None:
        self.reason = reason
        self.help = help
        self.set_if = set_if  # the condition on which its meaning depends

    def refuse(self, name: str, span: Span) -> Exception:
        if self.reason is None:
            return AlreadyReported()
        return error(Code.MISPLACED, span, f"`{name}` {self.reason}", self.help)


class ComplexScalar:
    def __init__(self, real: Scalar, imag: Scalar) -> None:
        self.real = real
        self.imag = imag


class HostPointer:
    """A dl.HostPtr parameter, until it is used as a number."""

    def __init__(self, name: str, number: Scalar | ComplexScalar) -> None:
        self.name = name
        self.number = number


class MayBeNone:
    """An optional parameter, until it is known whether the call has it."""

    def __init__(self, name: str, thing: Thing) -> None:
        self.name = name
        self.thing = thing


class Text:
    """A string attribute, until it is known which of its choices it is."""

    def __init__(self, name: str, choices: tuple[str, ...]) -> None:
        self.name = name
        self.choices = choices

    def test(self, choice: str) -> Scalar:
        return Scalar(
            "is_text", "bool", (), self.name, self.choices.index(choice), label=choice
        )


class Sequence:
    """Items whose number a call decides. `at` makes one, for an index inside."""

    def __init__(
        self,
        length: Scalar,
        at: Callable[[Scalar, Span], Thing],
        name: str = "the list",  # for messages
        is_parameter: bool = False,
    ) -> None:
        self.length = length
        self.at = at
        self.name = name
        self.is_parameter = is_parameter


class Choice:
    """dl.where of two scalars, which takes its type from what it meets."""

    def __init__(self, condition: Value, then: Thing, otherwise: Thing) -> None:
        self.condition = condition
        self.then = then
        self.otherwise = otherwise


class Selection:
    """`whole[mask]`, whose length depends on the data; see selections.py."""

    def __init__(self, whole: Value | Choice, mask: Value) -> None:
        self.whole = whole
        self.mask = mask


class Index:
    """The variable of a kernel's loop."""


class Slice:
    def __init__(self, start: Thing, stop: Thing, step: Thing = None) -> None:
        self.start = start
        self.stop = stop
        self.step = None if step == scalars.ONE else step

    @property
    def is_full(self) -> bool:
        return self.start is None and self.stop is None and self.step is None


class Method:
    def __init__(self, name: str, receiver: Thing) -> None:
        self.name = name
        self.receiver = receiver


class Iteration:
    """The result of dl.tiles, dl.rows or dl.whole."""

    def __init__(self, word: str, views: tuple[View, ...], align: int = 1) -> None:
        self.word = word
        self.views = views
        self.align = align


class Argument(NamedTuple):
    thing: Thing
    span: Span


def is_tuple(thing: Thing) -> bool:
    """Tells a tuple of things from the records that are tuples too."""
    return type(thing) is tuple


def is_number(thing: Thing) -> bool:
    return isinstance(thing, Scalar) and thing.kind in ("bool", "int", "float")


def is_list(thing: Thing) -> bool:
    return isinstance(thing, Scalar) and thing.kind in scalars.ITEM_KINDS


def is_constant(thing: Thing) -> bool:
    return isinstance(thing, Scalar) and thing.is_constant


def describe(thing: Thing) -> str:
    """A noun phrase for messages."""
    if isinstance(thing, Scalar):
        return "an int" if thing.kind == "int" else f"a {thing.kind}"
    if isinstance(thing, Sequence):
        return "a sequence of run-time length"
    if isinstance(thing, Value):
        return f"a {thing.dtype} value"
    if isinstance(thing, View):
        return f"the {thing.dtype} tensor `{thing.name}`"
    if isinstance(thing, Queue):
        return f"the queue `{thing.name}`"
    if isinstance(thing, DType):
        return f"the dtype {thing}"
    if isinstance(thing, Definition):
        return f"the {type(thing).__name__.lower()} `{thing.name}`"
    nouns = {
        ComplexScalar: "a complex number",
        HostPointer: "a host pointer",
        Choice: "a value",
        Selection: "an array whose length depends on the data",
        Index: "the loop's index",
        Slice: "a slice",
        Method: "a method",
        Iteration: "a loop",
        Stage: "a stage",
        tuple: "a tuple",
        str: "a string",
        Text: "a string",
        types.NoneType: "None",
        types.EllipsisType: "`...`",
        types.ModuleType: "a module",
    }
    return nouns.get(type(thing), f"a Python {type(thing).__name__}")


def mismatch(span: Span, wanted: str, found: Thing, help: str) -> CompileError:
    message = f"expected {wanted}, found {describe(found)}"
    help = SELECTION_HELP if isinstance(found, Selection) else help
    if found is None:
        help += "; an optional parameter needs an `if ... is not None:` around its use"
    return error(Code.TYPE_MISMATCH, span, message, help)


def number(value: bool | int | float | complex, span: Span) -> Thing:
    if isinstance(value, complex):
        return ComplexScalar(scalars.constant(value.real), scalars.constant(value.imag))
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        message = "this integer does not fit in 64 bits"
        raise error(Code.BAD_VALUE, span, message, "write it as a float")
    return scalars.constant(value)


def from_python(found: object, bindings: Bindings, span: Span, depth: int = 0) -> Thing:
    """The thing for an object of the module that holds a function."""
    if type(found).__module__ == "numpy" and hasattr(found, "tolist"):
        found = found.tolist()
    if isinstance(found, int | float | complex):
        return number(found, span)
    if isinstance(found, tuple | list | range):
        if depth > 4 or len(found[: MAX_UNROLL + 1]) > MAX_UNROLL:
            raise _too_large(span)
        items, count = [], 0
        for item in found:
            items.append(from_python(item, bindings, span, depth + 1))
            count += 1 + count_items(items[-1])
            if count > MAX_UNROLL:
                raise _too_large(span)
        return tuple(items)
    return dtype_of(found, bindings, span) or found


def count_items(thing: Thing) -> int:
    """The items of a tuple and of the tuples in it. Anything else has none."""
    return len(thing) + sum(map(count_items, thing)) if is_tuple(thing) else 0


def _too_large(span: Span) -> CompileError:
    message = f"a constant tuple has at most {MAX_UNROLL} items in all, and 4 levels"
    return error(Code.TOO_LARGE, span, message, "pass a large table as a tensor")


def dtype_of(found: object, bindings: Bindings, span: Span) -> DType | None:
    """The dtype that a word of the language names, if it names one."""
    if type(found) is TypeVar:
        if found not in bindings:
            message = f"no parameter of this function gives `{found.__name__}` a dtype"
            help = "use it in a parameter's annotation, or take a tensor's `.dtype`"
            raise error(Code.BAD_SIGNATURE, span, message, help)
        return bindings[found]
    if type(found) is type and issubclass(found, words.DType):
        return dtypes.BY_NAME.get(getattr(found, "__name__", ""))
    if type(found).__module__ == "typing" and typing.get_origin(found) is words.Complex:
        return complex_of(dtype_of(typing.get_args(found)[0], bindings, span), span)
    return None


def as_dtype(argument: Argument) -> DType:
    if not isinstance(argument.thing, DType):
        raise mismatch(
            argument.span, "a dtype", argument.thing, "write dl.float32 or x.dtype"
        )
    if argument.thing == dtypes.COMPLEX128:
        message = "no vector core has complex128: CANN runs it on the AI CPU"
        raise error(Code.CHIP_LACKS, argument.span, message, "use complex64")
    return argument.thing


def complex_of(part: Thing, span: Span) -> DType:
    if not isinstance(part, DType) or part not in dtypes.COMPLEX_OF:
        name = part if isinstance(part, DType) else "that kind"
        message = f"there is no complex type with parts of {name}"
        raise error(Code.TYPE_MISMATCH, span, message, "use float16 or float32 parts")
    return dtypes.COMPLEX_OF[part]
