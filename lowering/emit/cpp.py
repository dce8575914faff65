"""A small C++ syntax tree, and its printer."""

import math
import os
import re
import struct
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from ..diagnostics import Span

WIDTH = 120
_INDENT = "    "
_STRING = r'"(?:[^"\\]|\\.)*"'
_BREAKS = re.compile(rf"{_STRING}|(, | && | \|\| | \? | : | = )")


class Comment(NamedTuple):
    """One line, cut short if it is too long."""

    text: str


class Block(NamedTuple):
    """`head { body } tail`; a function's brace goes on a line of its own."""

    head: str
    body: Sequence["Node"]
    tail: str = ""
    is_function: bool = False


class Branches(NamedTuple):
    """An `if`, its `else if`s, and an `else`, whose condition is empty."""

    cases: Sequence[tuple[str, Sequence["Node"]]]
    keyword: str = "if"


Node: TypeAlias = str | Comment | Block | Branches


def call(name: str, *arguments: str) -> str:
    return f"{name}({', '.join(arguments)})"


def function(head: str, parameters: Sequence[str], body: Sequence[Node]) -> Block:
    """A definition. Parameters that the body does not use lose their names."""
    code = "\n".join(
        line for line in _lines(body, "") if not line.lstrip().startswith("//")
    )
    used = set(re.findall(r"(?<![\w.>])\w+", re.sub(_STRING, "", code)))
    spelt = []
    for parameter in parameters:
        kind, name = parameter.rsplit(" ", 1)
        spelt.append(parameter if name in used else f"{kind} /* {name} */")
    return Block(call(head, *spelt), body, is_function=True)


def when(condition: str, *body: Node) -> Branches:
    return Branches([(condition, body)])


def first_of(cases: Sequence[tuple[str, Sequence[Node]]]) -> list[Node]:
    """The last case needs no test."""
    *others, (_, last) = cases
    return [Branches([*others, ("", last)])] if others else list(last)


def spaced(groups: Iterable[Sequence[Node]]) -> list[Node]:
    """The groups that are not empty, with a blank line between them."""
    nodes: list[Node] = []
    for group in filter(None, groups):
        nodes += ["", *group] if nodes else group
    return nodes


def place(span: Span) -> str:
    return f"{_printable(os.path.basename(span.file))}:{span.line}"


def origin(span: Span) -> Comment:
    """Points to a source line. The simulator's reports quote these."""
    return Comment(f"{place(span)}: {span.text.strip()}")


def prose(text: str) -> list[Node]:
    """Free text as comments, none of which reads as an `origin`."""
    text = re.sub(r"((?:\.py|\]):\d+):", r"\1,", text)
    lines = (textwrap.wrap(line, WIDTH - 3) or [""] for line in text.splitlines())
    return [Comment(line) for wrapped in lines for line in wrapped]


def string(text: str) -> str:
    """A literal. Escapes are octal, since those end by themselves."""
    data = text.encode(errors="replace")
    return (
        '"'
        + "".join(
            (
                "\\" + chr(byte)
                if chr(byte) in '"\\?'
                else chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}"
            )
            for byte in data
        )
        + '"'
    )


def integer(value: int) -> str:
    if value >= 2**63:
        return f"{value}u"
    return "INT64_MIN" if value == -(2**63) else str(value)


def floating(value: float, suffix: str = "") -> str:
    """The shortest literal of a double, or with the suffix `f` of a float."""
    if math.isnan(value):
        return f'__builtin_nan{suffix}("")'
    if math.isinf(value):
        return f"{'-' if value < 0 else ''}__builtin_inf{suffix}()"
    for digits in range(1, 10) if suffix else ():
        short = float(f"{value:.{digits}g}")
        if abs(short) < 3.4028235677973366e38 and struct.pack(
            "f", short
        ) == struct.pack("f", value):
            return repr(short) + suffix
    return repr(value) + suffix


def render(nodes: Iterable[Node]) -> str:
    return "".join(line.rstrip() + "\n" for line in _lines(nodes, ""))


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text)


def _lines(nodes: Iterable[Node], indent: str) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, Comment):
            line = f"{indent}// {_printable(node.text)}"
            line = line if len(line) <= WIDTH else line[: WIDTH - 3] + "..."
            yield line.rstrip(" \\").replace(
                "??/", "?? /"
            )  # either would join the next line on
        elif isinstance(node, Block):
            yield from _wrap(
                node.head if node.is_function else f"{node.head} {{".lstrip(), indent
            )
            if node.is_function:
                yield f"{indent}{{"
            yield from _lines(node.body, indent + _INDENT)
            yield f"{indent}}}{node.tail}"
        elif isinstance(node, Branches):
            for number, (condition, body) in enumerate(node.cases):
                test = f"{node.keyword} ({condition}) " if condition else ""
                yield from _wrap(f"{'} else ' if number else ''}{test}{{", indent)
                yield from _lines(body, indent + _INDENT)
            yield f"{indent}}}"
        elif node in ("public:", "private:"):
            yield indent.removesuffix(_INDENT) + node
        else:
            yield from _wrap(node, indent)


def _wrap(text: str, indent: str) -> Iterator[str]:
    """Breaks a long line after its last comma or operator that fits."""
    lead = indent
    while len(lead) + len(text) > WIDTH:
        ends = [found.end() for found in _BREAKS.finditer(text) if found[1]]
        if not ends:
            break
        end = max(
            (end for end in ends if len(lead) + end <= WIDTH + 1), default=ends[0]
        )
        yield lead + text[:end]
        lead, text = indent + _INDENT, text[end:]
    yield lead + text
