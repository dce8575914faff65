"""The host function: checks, the choice of path, and launches."""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

import attrs

from ..diagnostics import Span
from ..dtypes import DType
from .kernel import Kernel
from .needs import Message
from .scalars import Scalar


@attrs.frozen
class Assign:
    """Defines a variable. One that the branches of an `if` set is declared first."""

    variable: Scalar
    value: Scalar | None
    mutable: bool
    span: Span
    implied: bool = False  # by a view, rather than written by the author


@attrs.frozen
class Require:
    condition: Scalar
    message: str
    span: Span
    implied: Message | None = None  # if an operation needs it, rather than the author


@attrs.frozen
class SetShape:
    parameter: str
    shape: Scalar
    span: Span
    implied: bool = False  # the inputs' broadcast shape


@attrs.frozen
class If:
    condition: Scalar
    then: "Block"
    otherwise: "Block"
    span: Span


@attrs.frozen
class Return:
    span: Span


@attrs.frozen(eq=False)
class Launch:
    kernel: Kernel
    key: int | None
    span: Span


Statement: TypeAlias = Assign | Require | SetShape | If | Return | Launch
Block: TypeAlias = tuple[Statement, ...]


@attrs.frozen
class Specialisation:
    """The host function for one dtype of each tensor parameter."""

    signature: tuple[DType, ...]
    body: Block


def statements(block: Iterable[Statement]) -> Iterator[Statement]:
    """Every statement of a block and of its branches, in the order of the text."""
    for statement in block:
        yield statement
        if isinstance(statement, If):
            yield from statements(statement.then + statement.otherwise)


def launches(block: Iterable[Statement]) -> list[Launch]:
    return [found for found in statements(block) if isinstance(found, Launch)]
