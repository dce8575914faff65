"""Reads a CSV table however an editor or a spreadsheet has saved it."""

import codecs
import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path

import attrs

from ..errors import ArgumentError

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 200  # lines
_TOTALS = re.compile(r"((grand )?totals?|sum|合计|总计):?", re.IGNORECASE)
_MARKS = (  # UTF-32's begin with UTF-16's
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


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
    header, *rows = _rows(path, lines, start, delimiter)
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
    return Table("\n".join(lines[:start]), header, kept)


def _decode(path: Path) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise ArgumentError(f"cannot read {path}: {error.strerror}") from None
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise ArgumentError(f"{path} is a workbook or an archive; save it as CSV")
    encodings = [encoding for mark, encoding in _MARKS if data.startswith(mark)][:1]
    if not encodings and b"\0" in data:
        little = data[1::2].count(0) > data[::2].count(0)
        encodings = ["utf-16-le" if little else "utf-16-be"]
    # All that decides a case is ASCII, so a wrong guess only garbles a description.
    for encoding in encodings or ["utf-8", "gb18030", "cp1252", "latin-1"]:
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return re.sub("[\ufeff\u200b\x1a]", "", text)
    raise ArgumentError(f"{path} is not text, or is cut short; save it as UTF-8 CSV")


def _is_comment(line: str) -> bool:
    return line.lstrip().lstrip('"').startswith(("#", "```"))


def _is_totals(row: Row) -> bool:
    """A label such as Total, and otherwise only numbers."""
    words = [plain(cell) for cell in row.cells if re.search(r"[^-+.,\d\seE]", cell)]
    return len(words) == 1 and bool(_TOTALS.fullmatch(words[0]))


def _rows(path: Path, lines: list[str], start: int, delimiter: str) -> Iterator[Row]:
    # A comment goes first, since it may hold an odd quote.
    text = "\n".join("" if _is_comment(line) else line for line in lines[start:])
    if delimiter != "\t":
        text = re.sub(rf'"[ \t]+(?=[{delimiter}\n]|\Z)', '"', text)
    reader = csv.reader(
        io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    line = start + 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield Row(line, tuple(cell.strip() for cell in cells))
            line = start + 1 + reader.line_num
    except csv.Error as error:
        message = f"{path}:{line}: a quote is not closed, or is misplaced ({error})"
        raise ArgumentError(message) from None


def plain(text: str) -> str:
    """Full-width characters and typographic minus signs as ASCII."""
    return unicodedata.normalize("NFKC", text).translate({0x2212: "-", 0x2013: "-"})
