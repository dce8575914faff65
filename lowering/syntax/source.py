"""Finds a decorated function's text and parses it.

Python has already accepted the file. Its own syntax tree is used only to find where
a function or a statement ends, and to name what lies outside the subset.
"""

import ast
import sys
import unicodedata
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

from lark import Token
from lark.exceptions import UnexpectedInput

from ...dsl.decorators import Definition
from ..diagnostics import Code, CompileError, Report, Span, error
from ..limits import MAX_NESTING, MAX_SOURCE_CHARACTERS, MAX_SYNTAX_ERRORS
from .parser import parser


class Node(Protocol):
    """A lark tree. Which children a rule has, and of what kind, is in the grammar."""

    data: str
    children: list[Any]
    meta: Any

    def iter_subtrees(self) -> Iterator["Node"]: ...


_BRANCH = "use `if` on the host, and dl.where on values"
_LOOP = "end the loop by the condition of a `while`"
_CHECK = "check arguments with dl.require(condition)"
_MOVE_OUT = "move it to the top level of the module"
_OUTSIDE: dict[type[ast.AST], tuple[str, str]] = {
    ast.Break: ("`break`", _LOOP),
    ast.Continue: ("`continue`", _LOOP),
    ast.Try: ("`try`", _CHECK),
    ast.Raise: ("`raise`", _CHECK),
    ast.Assert: ("`assert`", _CHECK),
    ast.Match: ("`match`", _BRANCH),
    ast.Import: ("`import`", _MOVE_OUT),
    ast.ImportFrom: ("`import`", _MOVE_OUT),
    ast.ClassDef: ("a class", _MOVE_OUT),
    ast.FunctionDef: ("a nested function", _MOVE_OUT + ", as a @dl.function"),
    ast.Lambda: ("`lambda`", "write a @dl.function"),
    ast.Delete: ("`del`", "remove it: the compiler frees what is no longer used"),
    ast.Global: ("`global`", "a module's names can be read without it"),
    ast.Nonlocal: ("`nonlocal`", "outer names can be read without it"),
    ast.SetComp: ("a set", "use a list"),
    ast.DictComp: ("a dict", "use a list"),
    ast.Dict: ("a dict", "use a tuple"),
    ast.Set: ("a set", "use a tuple"),
    ast.JoinedStr: ("an f-string", "use a plain string"),
    ast.NamedExpr: ("`:=`", "assign on a line of its own"),
    ast.Yield: ("`yield`", "write results to an output"),
}


class Source(NamedTuple):
    """A parsed function. Statements that were refused have become `pass`."""

    tree: Node
    file: str
    lines: list[str]
    line_offset: int  # added to the parser's line numbers
    damaged: bool
    lost_names: frozenset[str]  # those that the refused statements would have bound

    def span(self, node: Node | Token) -> Span:
        at: Any = node if isinstance(node, Token) else node.meta
        line = at.line + self.line_offset
        text = self.lines[line - 1].rstrip("\n")
        end = at.end_column if at.end_line == at.line else len(text) + 1
        return Span(self.file, line, at.column, end - at.column, text)


def identifier(token: Token) -> str:
    """A name as Python reads it."""
    return unicodedata.normalize("NFKC", token.value)


def place_name(file: str) -> str:
    """A file's own name; for a notebook's cell, the one that its user sees."""
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    label = getattr(getattr(shell, "compile", None), "format_code_name", None)
    return " ".join((label and label(file)) or [file])


class Sources:
    """Parses each function of one compilation once."""

    def __init__(self, report: Report, cache_dir: str | None) -> None:
        self._report = report
        self._cache_dir = cache_dir
        self._modules: dict[str, ast.Module] = {}  # by their text
        self._parsed: dict[Definition, Source] = {}

    def parse(self, definition: Definition) -> Source:
        if definition not in self._parsed:
            self._parsed[definition] = self._parse(definition)
        return self._parsed[definition]

    def _parse(self, definition: Definition) -> Source:
        file, lines = place_name(definition.body.__code__.co_filename), definition.lines
        function = self._locate(definition, file, lines)
        _check_nesting(function, file, lines)
        text = lines[function.lineno - 1 : function.end_lineno]
        offset = function.lineno - 2
        refused: list[ast.stmt] = []
        while True:
            try:
                tree: Any = parser(self._cache_dir).parse("\n" + "".join(text) + "\n")
            except UnexpectedInput as failure:
                line = min(max(failure.line + offset, 1), len(lines))
                statement = _statement_at(function, lines, line, failure.column)
                culprit = _outside(
                    statement, function, file, lines, line, failure.column
                )
                hopeless = statement is function or statement in refused
                if hopeless or len(refused) == MAX_SYNTAX_ERRORS:
                    raise culprit from None
                self._report.add(culprit)
                refused.append(statement)
                _blank_out(statement, text, function.lineno, lines)
            else:
                lost = frozenset(n for s in refused for n in _bound_names(s))
                return Source(tree, file, lines, offset, bool(refused), lost)

    def _locate(
        self, definition: Definition, file: str, lines: list[str]
    ) -> ast.FunctionDef:
        code, text = definition.body.__code__, "".join(lines)
        if not text:
            message = f"Python has kept no source of `{definition.name}`, from {file}"
            help = (
                "dslc compiles a function's text: define it in a .py file, or in a "
                "cell of IPython or Jupyter with no %% magic at its top"
            )
            raise error(Code.UNREADABLE, None, message, help)
        if len(text) > MAX_SOURCE_CHARACTERS:
            message = f"the file has over {MAX_SOURCE_CHARACTERS} characters"
            span = Span(file, 1, 1, 1, lines[0].rstrip("\n")[:80])
            raise error(Code.TOO_LARGE, span, message, "split it into several files")
        if text not in self._modules:
            try:
                with warnings.catch_warnings(action="ignore"):
                    self._modules[text] = ast.parse(text)
            except SyntaxError:  # it is not the text that Python ran
                self._modules[text] = ast.Module([], [])
        for node in _statements(self._modules[text]):
            if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
                heads: list[ast.expr | ast.stmt] = [*node.decorator_list, node]
                if any(head.lineno == code.co_firstlineno for head in heads):
                    return node
        message = f"cannot find the source of `{definition.name}` in {file}"
        help = "write it with a plain `def`, in a file"
        raise error(Code.UNREADABLE, None, message, help)


def _statements(node: ast.AST) -> Iterator[ast.stmt]:
    """Every statement under `node`, outer ones first."""
    pending = [node]
    for parent in pending:
        for child in ast.iter_child_nodes(parent):
            if isinstance(child, ast.stmt):
                yield child
            if not isinstance(child, ast.expr):
                pending.append(child)


def _column(lines: list[str], line: int, byte: int) -> int:
    return len(lines[line - 1].encode()[:byte].decode(errors="ignore")) + 1


def _extent(node: Any, lines: list[str]) -> tuple[tuple[int, int], tuple[int, int]]:
    first = (getattr(node, "decorator_list", None) or [node])[0].lineno
    return (
        (first, _column(lines, node.lineno, node.col_offset)),
        (node.end_lineno, _column(lines, node.end_lineno, node.end_col_offset)),
    )


def _span(node: Any, file: str, lines: list[str]) -> Span:
    text = lines[node.lineno - 1].rstrip("\n")
    (_, column), (end_line, end) = _extent(node, lines)
    end = end if end_line == node.lineno else len(text) + 1
    return Span(file, node.lineno, column, end - column, text)


def _check_nesting(function: ast.FunctionDef, file: str, lines: list[str]) -> None:
    level: list[ast.AST] = list(function.body)
    for _ in range(MAX_NESTING):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    for node in level:
        if isinstance(node, ast.expr | ast.stmt):
            message = f"this is nested more than {MAX_NESTING} deep"
            help = "give parts of it names of their own"
            raise error(Code.TOO_LARGE, _span(node, file, lines), message, help)


def _statement_at(
    function: ast.FunctionDef, lines: list[str], line: int, column: int
) -> ast.stmt:
    """The innermost statement at a position, or the outermost that is no dslc."""
    found: ast.stmt = function
    for statement in _statements(function):
        start, end = _extent(statement, lines)
        if start <= (line, column) <= end:
            found = statement
            if not isinstance(statement, ast.If | ast.For | ast.While | ast.With):
                break
    return found


def _outside(
    statement: ast.stmt,
    function: ast.FunctionDef,
    file: str,
    lines: list[str],
    line: int,
    column: int,
) -> CompileError:
    for node in ast.walk(statement):
        if node is not function and type(node) in _OUTSIDE:
            start, end = _extent(node, lines)
            if start <= (line, column) <= end:
                what, help = _OUTSIDE[type(node)]
                message = f"{what} is not part of the language"
                return error(
                    Code.OUTSIDE_SUBSET, _span(node, file, lines), message, help
                )
    span = Span(file, line, max(column, 1), 1, lines[line - 1].rstrip("\n"))
    message = "this Python is not part of the language"
    help = "the language has assignments, calls, `if`, loops, `with` and `return`"
    return error(Code.OUTSIDE_SUBSET, span, message, help)


def _blank_out(
    statement: ast.stmt, text: list[str], first_line: int, lines: list[str]
) -> None:
    """Replaces a statement's lines by `pass`, so that parsing can go on."""
    (start, column), (end, _) = _extent(statement, lines)
    before = lines[start - 1][: column - 1].rpartition(";")[0].rstrip()
    head = lines[start - 1][: column - 1] if not before else before + "; "
    is_elif = lines[start - 1][column - 1 :].startswith("elif")
    text[start - first_line : end - first_line + 1] = ["\n"] * (end - start + 1)
    text[start - first_line] = head + ("else: pass\n" if is_elif else "pass\n")


def _bound_names(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.alias):
            yield node.asname or node.name
