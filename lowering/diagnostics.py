"""Source positions, the catalogue of error codes, and how an error is shown."""

import enum
import functools
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Code(enum.StrEnum):
    """Stable error codes. docs/diagnostics.md explains each; none is ever reused."""

    SYNTAX = "E001"
    OUTSIDE_SUBSET = "E002"
    TOO_LARGE = "E003"
    UNREADABLE = "E004"
    MODULE_FAILED = "E005"
    NO_ENTRY = "E006"
    UNKNOWN_NAME = "E101"
    BAD_SIGNATURE = "E102"
    BAD_CALL = "E103"
    TYPE_MISMATCH = "E104"
    BAD_INDEX = "E105"
    NOT_CONSTANT = "E106"
    BAD_VALUE = "E107"
    MISPLACED = "E108"
    QUEUE_NOT_FILLED = "E201"
    QUEUE_NOT_DRAINED = "E202"
    WRONG_STAGE = "E203"
    LENGTH_MISMATCH = "E204"
    WRITE_TO_INPUT = "E301"
    READ_OF_OUTPUT = "E302"
    OUTPUT_NOT_WRITTEN = "E303"
    SECOND_LAUNCH = "E304"
    DUPLICATE_KEY = "E305"
    CHIP_LACKS = "E401"
    UB_OVERFLOW = "E402"
    UNKNOWN_SOC = "E403"
    UNSUPPORTED_SOC = "E404"


class Span(NamedTuple):
    """A stretch of one source line. Lines and columns count characters from 1."""

    file: str
    line: int
    column: int
    width: int
    text: str  # the whole line


class Diagnostic(NamedTuple):
    """One mistake: a headline that stands alone, its place, and what to do."""

    code: Code | None  # a warning has none
    message: str
    span: Span | None
    help: str
    notes: tuple[str, ...] = ()

    @property
    def caret(self) -> str:
        """The source line, and under it the marks that point at the span."""
        if self.span is None:
            return ""
        _, _, column, width, text = self.span
        start = _cells(text[: column - 1])
        marks = max(1, _cells(text[: column - 1 + width]) - start)
        return f"{text.expandtabs(4)}\n{' ' * start}{'^' * marks}"

    def __str__(self) -> str:
        label = f"error[{self.code}]" if self.code else "warning"
        lines = [f"{label}: {self.message}"]
        if self.span is not None:
            file, line, column, _, _ = self.span
            source, marks = self.caret.rsplit("\n", 1)
            lines[0] = f"{file}:{line}:{column}: {lines[0]}"
            lines += [f"{line:>5} | {source}", f"{'':>5} | {marks}"]
        lines += [f"  note: {note}" for note in self.notes]
        return "\n".join([*lines, f"  help: {self.help}"])


class CompileError(Exception):
    """The program cannot be compiled.

    `diagnostics` holds every mistake found; the other attributes describe the first.
    """

    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        super().__init__(tuple(diagnostics))
        self.diagnostics = tuple(diagnostics)
        first = self.diagnostics[0]
        self.code = str(first.code)
        self.message = first.message
        self.file = first.span.file if first.span else None
        self.line = first.span.line if first.span else None
        self.column = first.span.column if first.span else None
        self.caret = first.caret
        self.help = first.help

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.diagnostics))

    def _render_traceback_(self) -> list[str]:
        """What IPython shows, in place of the compiler's own frames."""
        return str(self).splitlines()


def error(
    code: Code, span: Span | None, message: str, help: str, *notes: str
) -> CompileError:
    """The exception for a single mistake."""
    return CompileError([Diagnostic(code, message, span, help, notes)])


@functools.cache
def warn(span: Span, message: str, help: str) -> None:
    """Logs a doubt about a program that compiles, once in a process."""
    import logging

    logging.getLogger("dslc").warning("%s", Diagnostic(None, message, span, help))


class Report:
    """Gathers mistakes, so that one run shows them all and shows each once."""

    def __init__(self) -> None:
        self._found: dict[object, Diagnostic] = {}
        self.count = 0  # with repeats, so that a step can tell whether it failed
        self.note = ""  # for each mistake that is found from now on

    def add(self, failure: CompileError) -> None:
        for found in failure.diagnostics:
            self.count += 1
            if self.note:
                found = found._replace(notes=(*found.notes, self.note))
            self._found.setdefault((found.code, found.span or found.message), found)

    def raise_if_any(self) -> None:
        if self._found:
            nowhere = Span("", 0, 0, 0, "")
            found = sorted(self._found.values(), key=lambda d: d.span or nowhere)
            raise CompileError(found) from None


def suggest(name: str, candidates: Iterable[str], otherwise: str) -> str:
    """A help line that names the likeliest intended spelling, if there is one."""
    import difflib

    spellings = {candidate.lower(): candidate for candidate in sorted(candidates)}
    close = difflib.get_close_matches(name.lower(), spellings, n=1)
    return f"did you mean `{spellings[close[0]]}`?" if close else otherwise


def _cells(text: str) -> int:
    """The width of text on a terminal, where CJK characters take two cells."""
    return sum(
        0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF")
        for c in text.expandtabs(4)
    )
