"""Rewrites Ascend C as standard C++ for the simulator, keeping every line in place.

Three things change. A launch, `name<targs><<<blocks, l2, stream>>>(args)`, becomes a
call of `dslc_sim::Launch`. In generated kernels, a comment that points to a line of
Python becomes a call of `dslc_sim::Origin`, so that a fault report can name that line.
Vector functions get marks that tell the simulator where they, and their loops, begin.
"""

import functools
import os
import re
from collections.abc import Container, Iterator, Sequence
from pathlib import Path

import attrs

from .cache import decode
from .errors import ToolchainError

_TOKEN = re.compile(
    r"""
      (?P<include> ^[ \t]* \#[ \t]* include\b [ \t]*
        (?P<header> "[^"\n]*" | <[^>\n]*> )? )
    | (?P<comment> //(?:\\\r?\n|[^\n])* | /\*.*?\*/ )
    | (?:u8|[uUL])? R"(?P<fence>[^\s()\\]{0,16})\( .*? \)(?P=fence)"
    | (?:u8|[uUL])? (?: "(?:\\\r\n|\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*' )
    | \.?\d (?:'?\w|\.)*
    | (?P<name> \w+ )
    | <<< | :: | \#\# | -> | [^\s\\]
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_ORIGIN = re.compile(r"// (?P<file>[^:\n]+\.py|Cell In\[\d+\]):(?P<line>\d+):")
_REGISTERS = re.compile(r"(?:Reg|MicroAPI)\b")
_KEYWORDS_BEFORE_A_CALL = {"return", "else", "do"}
# With this, g++ leaves a header's inline functions to the unit that has the matching
# `#pragma implementation`. Clang has no such pair, and compiles them in every unit.
_PRAGMA = "#ifndef __clang__\n#pragma {}\n#endif\n"
_SCOPE = " const ::dslc_sim::reg::Scope dslcScope;"
_LOOP = "DSLC_SIM_LOOP "
_VECTOR_CODE = {"__simd_vf__", "__simd_callee__", "__VEC_SCOPE__"}

_Token = re.Match[str]
_Edit = tuple[int, int, str]  # replaces text[start:end]


@attrs.frozen
class Translation:
    """A translation unit and its local headers, ready for the host compiler."""

    main: str
    files: dict[str, str]
    # False if a macro names a header, so that `files` may not hold all that is read.
    complete: bool
    # Whether any of `files` names the namespace of the register API.
    names_registers: bool


def translate_unit(
    source: Path,
    *,
    include_dirs: Sequence[Path] = (),
    first_dirs: Sequence[Path] = (),
    provided: Container[str] = (),
    origins: bool = False,
    interfaces: Container[str] = (),
) -> Translation:
    """Translates `source` and the headers that it includes, into one flat folder.

    A header in `provided` is the simulator's, and hides any in `include_dirs`, but
    none in `first_dirs`. With `origins`, the source comments of `*_kernel.h` files are
    translated too. The inline functions of the headers in `interfaces` are left to
    their `implementation`.
    """
    names: dict[Path, str] = {}
    pending: list[Path] = []
    files: dict[str, str] = {}
    complete = True

    def name_of(path: Path) -> str:
        identity = path.resolve()
        if identity not in names:
            plain = re.sub(r"[^\w.]", "_", path.name, flags=re.ASCII)
            names[identity] = f"{len(names)}_{plain}"
            pending.append(path)
        return names[identity]

    def locate(header: str, includer: Path) -> Path | None:
        folders = [includer.parent] if header.startswith('"') else []
        folders += first_dirs
        if header[1:-1] not in provided:
            folders += include_dirs
        candidates = (folder / header[1:-1] for folder in folders)
        return next(filter(os.path.isfile, candidates), None)

    main = name_of(source)
    while pending:
        path = pending.pop()
        text = _read(path)
        fixed, includes = _scan(text, origins and path.name.endswith("_kernel.h"))
        edits = list(fixed)
        for token in includes:
            if not token["header"]:
                complete = False
            elif found := locate(token["header"], path):
                edits.append((*token.span("header"), f'"{name_of(found)}"'))
        head = _line_directive(path)
        # An implementation lacks the defaulted functions that it does not use itself.
        if path.name in interfaces and not re.search(r"=\s*default\b", text):
            head += _PRAGMA.format("interface") + head
        files[name_of(path)] = head + _apply(text, edits)
    registers = any(map(_REGISTERS.search, files.values()))
    return Translation(main, files, complete, registers)


def implementation(headers: Sequence[str]) -> str:
    """A source with the inline functions that `interfaces=headers` leaves out."""
    pragmas = (_PRAGMA.format(f'implementation "{name}"') for name in headers)
    return "".join([*pragmas, *(f'#include "{name}"\n' for name in headers)])


@functools.lru_cache(maxsize=128)  # operators have most of their headers in common
def _scan(text: str, origins: bool) -> tuple[Sequence[_Edit], Sequence[_Token]]:
    """The edits that the text alone decides, and its `#include` lines."""
    tokens = list(_TOKEN.finditer(text))
    edits = (
        *_launches(tokens),
        *_vector_functions(tokens),
        *(_origins(tokens) if origins else ()),
    )
    return edits, tuple(token for token in tokens if token["include"])


def _line_directive(path: Path) -> str:
    """The first line of a copy, which makes messages name the original."""
    return f"#line 1 {_quoted(str(path.absolute()))}\n"


def _read(path: Path) -> str:
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise ToolchainError(f"cannot read {path}: {error.strerror}") from None


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text).replace("\n", r"\n") + '"'


def _apply(text: str, edits: list[_Edit]) -> str:
    pieces, position = [], 0
    for start, end, replacement in sorted(edits):
        pieces += [text[position:start], replacement]
        position = end
    return "".join(pieces) + text[position:]


def _origins(tokens: list[_Token]) -> Iterator[_Edit]:
    for token in tokens:
        if token["comment"] and (origin := _ORIGIN.match(token[0])):
            text, start = token.string, token.start()
            if not text[text.rfind("\n", 0, start) + 1 : start].strip():
                where = f"{_quoted(origin['file'])}, {origin['line']}"
                yield start, start, f"::dslc_sim::Origin({where}); "


def _vector_functions(tokens: list[_Token]) -> Iterator[_Edit]:
    done = 0
    for index, token in enumerate(tokens):
        if (
            index >= done
            and token[0] in _VECTOR_CODE
            and (body := _body(tokens, index))
        ):
            done = body.stop
            if token[0] == "__simd_vf__":
                yield tokens[body.start].end(), tokens[body.start].end(), _SCOPE
            for at in body:
                if tokens[at][0] == "for" and not _follows_pragma(tokens, at):
                    yield tokens[at].start(), tokens[at].start(), _LOOP


def _body(tokens: list[_Token], keyword: int) -> range | None:
    """The braces that follow a keyword, and what they hold; None for a declaration."""
    parentheses = braces = start = 0
    for index in range(keyword + 1, len(tokens)):
        word = tokens[index][0]
        if start:
            braces += (word == "{") - (word == "}")
            if braces == 0:
                return range(start, index)
            continue
        parentheses += (word == "(") - (word == ")")
        if parentheses == 0 and word in ("{", ";", "#"):
            if word != "{" or _leaves_directive(tokens[keyword], tokens[index]):
                return None
            start, braces = index, 1
    # Alternatives under #if can leave the braces unbalanced.
    return range(start, start + 1) if start else None


def _follows_pragma(tokens: list[_Token], index: int) -> bool:
    """A pragma that unrolls a loop must stand right before it."""
    before = next(
        tokens[at] for at in reversed(range(index)) if not tokens[at]["comment"]
    )
    return _line_up_to(before, before).lstrip(" \t#").startswith("pragma")


def _line_up_to(first: _Token, last: _Token) -> str:
    """The text from the start of the line of `first` to the end of `last`."""
    return first.string[first.string.rfind("\n", 0, first.start()) + 1 : last.end()]


def _leaves_directive(first: _Token, last: _Token) -> bool:
    """Whether `first` stands in a preprocessor line that has ended before `last`."""
    line = _line_up_to(first, last)
    return line.lstrip().startswith("#") and bool(re.search(r"[^\\\r]\r?\n", line))


def _launches(tokens: list[_Token]) -> Iterator[_Edit]:
    code = [token for token in tokens if not token["comment"]]
    for index, token in enumerate(code):
        if token[0] != "<<<" or index == 0 or code[index - 1][0] == "operator":
            continue
        callee = _callee(code, index)
        closer = _closer(code, index)
        if callee is None or closer is None:
            continue  # not a launch: the compiler objects, unless #if hides it
        name = _quoted("".join(part[0] for part in callee))
        start = callee[0].start()
        yield start, start, f" ::dslc_sim::Launch({name}, [=](auto... dslcArgs) {{ "
        yield *token.span(), "(dslcArgs...); }, "
        yield closer, closer + 3, ")"


def _callee(code: list[_Token], launch: int) -> list[_Token] | None:
    """The qualified name before `<<<`, without its template arguments."""
    last = launch - 1
    if code[last][0] == ">":
        last = _template_opener(code, last) - 1
    if last < 0 or not code[last]["name"]:
        return None
    first = last
    while first > 0 and code[first - 1][0] in ("::", "##"):
        first -= 1
        before = code[first - 1]
        if first == 0 or not before["name"] or before[0] in _KEYWORDS_BEFORE_A_CALL:
            break
        first -= 1
    return code[first : last + 1]


def _template_opener(code: list[_Token], closer: int) -> int:
    """The index of the `<` that `code[closer]` closes, or 0."""
    angles = brackets = 0
    for index in range(closer, 0, -1):
        word = code[index][0]
        brackets += (word in (")", "]", "}")) - (word in ("(", "[", "{"))
        if word == ";" or brackets < 0:
            break
        if brackets == 0 and not _in_operator(code[index]):
            angles += (word == ">") - (word == "<")
            if angles == 0:
                return index
    return 0


def _in_operator(token: _Token) -> bool:
    """Whether a `<` or `>` is part of `<<`, `<=` or `>=`, and so no bracket."""
    text, start = token.string, token.start()
    return text.startswith(("<<", "<=", ">="), start) or (
        token[0] == "<" and text[start - 1] == "<"
    )


def _closer(code: list[_Token], launch: int) -> int | None:
    """The position of the `>>>` that ends a launch's configuration."""
    brackets = 0
    for index in range(launch + 1, len(code)):
        token = code[index]
        if token[0] == "(" and brackets == 0:
            end = code[index - 1].end()
            if token.string.endswith(">>>", 0, end):
                return end - 3
        brackets += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
        if token[0] == ";" or brackets < 0:
            break
    return None
