"""The LALR parser for grammar.lark, and the indenter that feeds it."""

import contextlib
import functools
import os
import sys
import zlib
from collections.abc import Iterator

import lark
from lark import Lark, Token
from lark.lark import PostLex


class _Indenter(PostLex):
    """Turns line starts into _INDENT and _DEDENT, by Python's rules."""

    always_accept = ("_NEWLINE",)

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        levels: list[int] = []
        brackets = 0
        pending: Token | None = None  # the line end before the next token
        for token in stream:
            if token.type == "_NEWLINE":
                pending = token if brackets == 0 else None
                continue
            if pending is not None:
                width = len(
                    pending.rpartition("\n")[2].rpartition("\f")[2].expandtabs()
                )
                yield from self._start_line(levels, width, pending)
                pending = None
            brackets += (token in ("(", "[")) - (token in (")", "]"))
            yield token
        if pending is not None:
            yield from self._start_line(levels, levels[0], pending)

    @staticmethod
    def _start_line(levels: list[int], width: int, end: Token) -> Iterator[Token]:
        if not levels:  # the `def` itself, which may be nested
            levels.append(width)
            return
        yield end
        if width > levels[-1]:
            levels.append(width)
            yield Token.new_borrow_pos("_INDENT", "", end)
        while width < levels[-1] and len(levels) > 1:
            levels.pop()
            yield Token.new_borrow_pos("_DEDENT", "", end)


@functools.cache
def parser(cache_dir: str | None) -> Lark:
    """The parser. Its input starts with a line end, which gives the first indent.

    Building the tables takes longer than the rest of a compilation, so they are kept
    in `cache_dir`.
    """
    with open(os.path.join(os.path.dirname(__file__), "grammar.lark")) as file:
        grammar = file.read()
    if cache_dir is None:
        return _build(grammar)
    digest = zlib.crc32(f"{grammar}{lark.__version__}{sys.version}".encode())
    path = os.path.join(cache_dir, f"grammar-{digest:08x}")
    # A missing or damaged file fails in any of pickle's many ways, and is rebuilt.
    with contextlib.suppress(Exception), open(path, "rb") as tables:
        return Lark.load(tables)
    built = _build(grammar)
    with contextlib.suppress(OSError):
        os.makedirs(cache_dir, exist_ok=True)
        with open(f"{path}.{os.getpid()}", "wb") as new_tables:
            built.save(new_tables)
        os.replace(f"{path}.{os.getpid()}", path)
    return built


def _build(grammar: str) -> Lark:
    return Lark(
        grammar,
        start="definition",
        parser="lalr",
        lexer="basic",
        postlex=_Indenter(),
        propagate_positions=True,
    )
