"""Reads a CSV table however an editor or a spreadsheet has saved it."""

import csv
import math
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path

import attrs
import charset_normalizer

from ..errors import ArgumentError

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 200  # lines
_TOTALS = re.compile(r"((grand )?totals?|sum|合计|总计):?", re.IGNORECASE)
# Short files fit several of these, and then the first is the likeliest.
_BYTE_ENCODINGS = ["utf_8", "gb18030", "cp1252", "latin_1"]
_WIDE_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
# What makes a cell a formula to a spreadsheet, or a row a comment to us.
_NOT_TEXT = re.compile(r"'*([-=+@#\uff0b\uff0d\uff1d\uff20]|```)")


@attrs.frozen
class Row:
    """The cells, without the spaces around them, that start on `line`."""

    line: int
    cells: tuple[str, ...]


@attrs.frozen
class Table:
    """`preamble` is the text above the header. Comment and empty rows are left out."""

    preamble: str
    header: Row
    rows: tuple[Row, ...]
    commented: int  # how many rows below the header start with #


def read_table(path: Path, is_column: Callable[[str], bool]) -> Table:
    """The header is the first of the lines that name the most columns."""
    lines = re.split(r"\r*\n|\r", _decode(path))
    best, start, delimiter = 0, 0, ","
    for number, line in enumerate(lines[:_HEADER_WITHIN]):
        for candidate in _DELIMITERS if not _is_comment(line) else ():
            cells = (cell.strip().strip("\"'") for cell in line.split(candidate))
            if (known := sum(map(is_column, cells))) > best:
                best, start, delimiter = known, number, candidate
    if best == 0:
        raise ArgumentError(
            f"{path} has no header: no line names a column such as case_name, "
            "with commas, semicolons or tabs between the names"
        )
    (header, *rows), commented = _rows(path, lines, start, delimiter)
    width = sum(map(bool, header.cells))
    for number, line in enumerate(lines[:start], 1):
        filled = sum(bool(cell.strip()) for cell in line.split(delimiter))
        if filled >= max(width, 3) and not _is_comment(line):
            raise ArgumentError(
                f"{path}:{number}: this looks like a case, but the header is below it, "
                f"on line {header.line}; move it, or start it with #"
            )
    kept = tuple(row for row in rows if row.cells != header.cells)  # of joined files
    if kept and _is_totals(kept[-1]):
        raise ArgumentError(
            f"{path}:{kept[-1].line}: this looks like a row of totals, not a case; "
            "delete it, or start it with #"
        )
    return Table("\n".join(lines[:start]), header, kept, commented)


def _decode(path: Path) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise ArgumentError(f"cannot read {path}: {error.strerror}") from None
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise ArgumentError(f"{path} is a workbook or an archive; save it as CSV")
    readings = charset_normalizer.from_bytes(
        data,
        cp_isolation=_BYTE_ENCODINGS + _WIDE_ENCODINGS,
        threshold=math.inf,  # a table of numbers and symbols does not look like prose
        preemptive_behaviour=False,
    )
    texts = {each.encoding: str(each) for each in readings if "\0" not in str(each)}
    for encoding in (*_BYTE_ENCODINGS, *texts):
        if encoding in texts:
            return re.sub("[\ufeff\u200b\x1a]", "", texts[encoding])
    raise ArgumentError(f"{path} is not text, or is cut short; save it as UTF-8 CSV")


def _is_comment(line: str) -> bool:
    return line.lstrip().lstrip('"').startswith(("#", "```"))


def _is_totals(row: Row) -> bool:
    """A label such as Total, and otherwise only numbers."""
    words = [plain(cell) for cell in row.cells if re.search(r"[^-+.,\d\seE]", cell)]
    return len(words) == 1 and bool(_TOTALS.fullmatch(words[0]))


def _rows(
    path: Path, lines: list[str], start: int, delimiter: str
) -> tuple[list[Row], int]:
    """The rows from line `start` on, and how many others start with #."""
    text = "\n".join(lines[start:]) + "\n"
    gap = " " if delimiter == "\t" else " \t"
    quoted = '"(?:[^"]|"")*+"'
    cell = rf' *+(?:{quoted}[{gap}]*+|(?!")[^{delimiter}\n]*+)'
    whole_row = re.compile(rf"{cell}(?:[{delimiter}]{cell})*+\n")
    # The csv module refuses spaces after a closing quote unless it is lenient, and
    # then it also takes a quote that is never closed. So the pattern finds each row.
    rows, commented, at, line = [], 0, 0, start + 1
    while at < len(text):
        first, found = text[at : text.index("\n", at) + 1], whole_row.match(text, at)
        if _is_comment(first):  # unless it is in quotes, it may hold an odd one
            record = found[0] if found and first.lstrip().startswith('"') else first
            commented += first.lstrip().lstrip('"').startswith("#")
        elif found:
            record = found[0]
            if any(cells := _cells(f"{path}:{line}", record, delimiter)):
                rows.append(Row(line, cells))
        else:
            raise ArgumentError(
                f"{path}:{line}: a quote is not closed, or is misplaced"
            )
        at, line = at + len(record), line + record.count("\n")
    return rows, commented


def _cells(place: str, record: str, delimiter: str) -> tuple[str, ...]:
    try:
        cells = next(csv.reader([record], delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise ArgumentError(f"{place}: {error}") from None
    return tuple(cell.strip() for cell in cells)


def mark_as_text(cell: str) -> str:
    """Puts an apostrophe before what would be taken for a formula or a comment."""
    return f"'{cell}" if _NOT_TEXT.match(cell) else cell


def unmark(cell: str) -> str:
    """Undoes `mark_as_text`."""
    return cell.removeprefix("'") if _NOT_TEXT.match(cell) else cell


def plain(text: str) -> str:
    """Full-width characters and typographic minus signs as ASCII."""
    return unicodedata.normalize("NFKC", text).translate({0x2212: "-", 0x2013: "-"})
