"""Makes one tiling function of those that differ in a few constants alone."""

from collections.abc import Sequence
from typing import NamedTuple

from ..names import Names

COMMENT = "//"  # the kind of a blank that is filled with all its texts, one to a line


class Blank(NamedTuple):
    """A place in a function's text that might differ from dtype to dtype."""

    kind: str  # its C++ type
    name: str
    text: str


class Blanks:
    """Notes each blank as it is written, and fills it with `texts` if there are any."""

    def __init__(self, texts: Sequence[str] | None = None) -> None:
        self.found: list[Blank] = []
        self._texts = texts

    def __call__(self, kind: str, name: str, text: object) -> str:
        self.found.append(Blank(kind, name, str(text)))
        return "?" if self._texts is None else self._texts[len(self.found) - 1]


class Sharing(NamedTuple):
    texts: list[str]  # for the blanks of the one function
    parameters: list[str]
    arguments: list[list[str]]  # of each call


def shared(functions: Sequence[Sequence[Blank]], names: Names) -> Sharing:
    """For functions that differ in their blanks alone."""
    texts: list[str] = []
    parameters: dict[tuple[Blank, ...], str] = {}
    for column in zip(*functions, strict=True):
        if column[0].kind == COMMENT:
            texts.append("\n".join(dict.fromkeys(each.text for each in column)))
            continue
        if len(set(column)) > 1 and column not in parameters:
            parameters[column] = names.fresh(column[0].name)
        texts.append(parameters.get(column, column[0].text))
    return Sharing(
        texts,
        [f"{column[0].kind} {name}" for column, name in parameters.items()],
        [[column[at].text for column in parameters] for at in range(len(functions))],
    )
