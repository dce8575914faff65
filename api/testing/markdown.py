"""Pieces of Markdown in which text stays text, whatever it holds."""

import re
from collections.abc import Iterable, Sequence

# An underscore inside a word has no meaning, and names are full of them.
_SPECIAL = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


class Markup(str):
    """Markdown that is ready to be written."""


def text(value: object) -> Markup:
    """`value` on one line, with nothing in it that a renderer would act on."""
    if isinstance(value, Markup):
        return value
    line = " ".join(str(value).split())
    return Markup(_SPECIAL.sub(r"\\\g<0>", line).translate(_ENTITIES))


def code(value: str) -> Markup:
    """A code span, for a cell of a table."""
    line, ticks = " ".join(value.splitlines()).replace("|", "\\|"), _ticks(value, 1)
    return Markup(f"{ticks} {line} {ticks}" if "`" in line else f"`{line}`")


def block(value: str) -> Markup:
    """A fenced block."""
    ticks = _ticks(value, 3)
    return Markup(f"{ticks}text\n{value}\n{ticks}")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Each cell is text, unless it is `Markup`."""

    def line(cells: Sequence[object]) -> str:
        return f"| {' | '.join(map(text, cells))} |"

    return "\n".join([line(header), "|---" * len(header) + "|", *map(line, rows)])


def _ticks(value: str, least: int) -> str:
    """More backticks than `value` has in a row."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", value))])
