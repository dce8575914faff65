"""Cases as CSV, in the columns of ops-blas and some that it does not have."""

import csv
import functools
import io
import math
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from dslc.lowering.diagnostics import suggest
from dslc.lowering.limits import MAX_ITEMS
from dslc.lowering.parameters import Attribute, AttributeValue, Parameter
from dslc.lowering.program import Program

from ..calling.binding import matching_signatures
from ..errors import ArgumentError
from . import cells
from .cases import Case, Shape, Status, Tensor
from .fills import NULL, UNIFORM, parse_fill
from .in_place import may_share
from .tables import Row, Table, mark_as_text, plain, read_table, unmark

_VERSION = 1
_VERSION_LINE = "# dslc case file version"  # a comment to the reader of ops-blas
_MARKS_LINE = "# an apostrophe before = + - @ or # is not part of the text"
_MOST_ERRORS = 20
_MOST_ELEMENTS = 1 << 40


@attrs.frozen
class _Column:
    """A field of the case, or of one of its parameters."""

    field: str
    read: Callable[[str], Any] = attrs.field(eq=False)
    owner: str | None = None


@attrs.frozen
class Cases:
    """Cases, and if a file held them, how many of its rows start with #."""

    cases: list[Case]
    commented: int = 0


class CaseFormat:
    """The columns of one operator's cases."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._columns = _shared_columns(program)
        for parameter in program.parameters:
            self._columns |= _columns_of(program, parameter)
        self._loosely = {_loose(name): c for name, c in self._columns.items()}

    def read_file(self, path: Path) -> list[Case]:
        return self.read(path).cases

    def read(self, path: Path) -> Cases:
        """One `ArgumentError` names every row that is wrong."""
        table = read_table(path, lambda name: self._find(name) is not None)
        _check_version(path, table)
        try:
            columns = self._header(table.header.cells)
        except ArgumentError as error:
            raise ArgumentError(f"{path}:{table.header.line}: {error}") from None
        cases, errors = [], []
        for row in table.rows:
            try:
                case = self._case(self._cells_of(row, table, columns))
            except ArgumentError as error:
                errors.append(f"{path}:{row.line}: {error}")
            else:
                name, about = case.name or f"line_{row.line}", case.description
                if _MARKS_LINE in table.preamble:
                    name, about = unmark(name), unmark(about)
                cases.append(attrs.evolve(case, name=name, description=about))
        if len(errors) > _MOST_ERRORS:
            errors[_MOST_ERRORS:] = [f"and {len(errors) - _MOST_ERRORS} more rows"]
        if errors or not cases:
            skipped = " that does not start with #" if table.commented else ""
            raise ArgumentError(
                "\n".join(errors) or f"{path} has a header, but no case{skipped}"
            )
        return Cases(cases, table.commented)

    def read_row(self, text: str) -> Case:
        """A case on one line: `n=5 incx=2 x_fill=INDEX`."""
        pairs = [word.partition("=") for word in text.split()]
        for name, _, value in pairs:
            if not value:
                raise ArgumentError(f"`{name}` is not COLUMN=VALUE")
        columns = self._header([name for name, _, _ in pairs])
        given = zip(pairs, columns, strict=True)
        case = self._case([(name, c, value) for (name, _, value), c in given if c])
        return attrs.evolve(case, name=case.name or "row")

    def as_row(self, case: Case) -> str:
        """What `read_row` reads."""
        return " ".join(f"{name}={text}" for name, text in self.texts(case).items())

    @staticmethod
    def writable(cases: Sequence[Case]) -> list[Case]:
        """All but the null handle, which ops-blas tests outside its files."""
        return [case for case in cases if not case.has_null_handle]

    def as_file(self, cases: Sequence[Case]) -> str:
        """The text that `read_file` reads, and for a routine, ops-blas too."""
        is_routine = self._program.kind == "routine"
        prefix = "ACLBLAS_STATUS_" if is_routine else ""
        rows, has_marks = [], False
        for case in self.writable(cases):
            name, about = mark_as_text(case.name), mark_as_text(case.description)
            has_marks |= (name, about) != (case.name, case.description)
            texts = {"case_name": name, "description": about}
            texts |= self.texts(case) | {"expect_result": prefix + case.expect.name}
            for name, tensor in case.tensors.items() if is_routine else ():
                # Its routines differ in which of the two columns they read.
                theirs = tensor.fill.for_upstream()
                texts[name] = texts[f"{name}_fill"] = str(theirs)
                if theirs != tensor.fill:
                    texts[f"{name}_data"] = str(tensor.fill)
            rows.append(texts)
        used = {name for row in rows for name in row}
        text = io.StringIO()
        text.write(f"{_VERSION_LINE} {_VERSION}\n")
        if has_marks:
            text.write(f"{_MARKS_LINE}\n")
        names = [name for name in self._columns if name in used]
        names.sort(key=lambda name: name not in ("case_name", "description"))
        writer = csv.DictWriter(text, names, lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
        return text.getvalue()

    def texts(self, case: Case) -> dict[str, str]:
        """The cells that decide a case, but for those that hold a default."""
        texts = {name: cells.value_text(value) for name, value in case.scalars.items()}
        is_operator = self._program.kind == "operator"
        for parameter in self._program.tensors:
            name, tensor = parameter.name, case.tensors[parameter.name]
            if is_operator:
                texts[f"{name}_dtype"] = tensor.dtype
            if parameter.on_host:
                continue
            if tensor.shapes is not None:
                texts |= _list_texts(name, tensor.shapes)
            elif tensor.shape is not None and not parameter.is_scalar:
                texts[f"{name}_shape"] = "x".join(map(str, tensor.shape)) or "[]"
            if not (is_operator and parameter.role == "out"):
                texts[f"{name}_fill"] = str(tensor.fill)
            if tensor.offset:
                texts[f"{name}_align_offset"] = str(tensor.offset)
            if tensor.in_place:
                texts[f"{name}_in_place"] = tensor.in_place
        others = {
            "random_seed": case.seed,
            "chip_cores": case.cores,
            "chip_ub_bytes": case.ub_bytes,
            "ptr_mode": case.pointer_mode != "host" and case.pointer_mode,
            "mere_threshold": case.mere_threshold,
            "mare_multiplier": case.mare_multiplier,
            "expect_result": case.expect and case.expect.name,
        }
        return texts | {name: str(value) for name, value in others.items() if value}

    def _find(self, name: str) -> _Column | None:
        return self._columns.get(name) or self._loosely.get(_loose(name))

    def _header(self, names: Sequence[str]) -> list[_Column | None]:
        """None stands for a column with no name."""
        for number, name in enumerate(names):
            if name and self._find(name) is None:
                listed = f"the columns are {', '.join(self._columns)}"
                advice = suggest(name, self._columns, listed)
                owner = self._program.name
                raise ArgumentError(f"unknown column `{name}` for {owner}; {advice}")
            if name and name in names[:number]:
                raise ArgumentError(f"the column `{name}` is there twice")
        return [self._find(name) for name in names]

    def _cells_of(
        self, row: Row, table: Table, columns: Sequence[_Column | None]
    ) -> list[tuple[str, _Column, str]]:
        names = table.header.cells
        found = []
        for number, text in enumerate(row.cells):
            column = columns[number] if number < len(columns) else None
            if text and column is None:
                raise ArgumentError(
                    f"`{text}`, in cell {number + 1}, is under no column; "
                    "put a cell that holds a delimiter in quotes"
                )
            if text and column:
                found.append((names[number], column, text))
        # Some programs leave out the empty cells at the end of a row.
        for number in range(len(row.cells), len(columns)):
            if (column := columns[number]) and not self._is_often_empty(column):
                raise ArgumentError(f"the row ends before the column `{names[number]}`")
        return found

    def _is_often_empty(self, column: _Column) -> bool:
        outputs = [p.name for p in self._program.tensors if p.role == "out"]
        rare = ("description", "data", "offset", "in_place", "cores", "ub_bytes")
        last = ("length", "mere_threshold", "mare_multiplier", "pointer_mode")
        return column.owner in outputs or column.field in (*rare, *last)

    def _case(self, given: Sequence[tuple[str, _Column, str]]) -> Case:
        values: dict[str | None, dict[str, Any]] = {None: {}}
        values |= {parameter.name: {} for parameter in self._program.parameters}
        for name, column, text in given:
            try:
                value = column.read(text if column.read is str else plain(text))
            except ArgumentError as error:
                raise ArgumentError(f"{name}: {error}") from None
            if str(values[column.owner].setdefault(column.field, value)) != str(value):
                raise ArgumentError(f"{name}: `{text}` contradicts an earlier column")
        scalars = {
            p.name: _scalar(p, values[p.name])
            for p in self._program.parameters
            if isinstance(p, Attribute) or p.on_host
        }
        is_valid = values[None].get("expect", Status.SUCCESS) == Status.SUCCESS
        tensors = self._tensors(values, is_valid)
        return Case(scalars=scalars, tensors=tensors, **values[None])

    def _tensors(
        self, values: Mapping[str | None, Mapping[str, Any]], is_valid: bool
    ) -> dict[str, Tensor]:
        program = self._program
        stated = {p.name: values[p.name] for p in program.tensors}
        known = {name: s["dtype"].name for name, s in stated.items() if "dtype" in s}
        try:
            signatures = matching_signatures(program, known)
        except ArgumentError:
            if is_valid:
                raise
            signatures = matching_signatures(program, {})[:1]
        first: dict[str, Any] = {}  # what an input takes if it has none of its own
        for own in reversed(stated.values()):
            first |= {key: own[key] for key in ("shape", "shapes") if key in own}
            if "shapes" in own or "length" in own:
                first["length"] = own.get("length", len(own.get("shapes", ())))
        tensors = {}
        for parameter in program.tensors:
            name, own = parameter.name, stated[parameter.name]
            dtypes = dict.fromkeys(s[name].name for s in signatures)
            if len(dtypes) > 1 and not (parameter.is_scalar or parameter.on_host):
                raise ArgumentError(
                    f"{name}_dtype must choose from {', '.join(dtypes)}"
                )
            is_absent = parameter.optional and not own.keys() - {"dtype"}
            fill = own.get(
                "fill", NULL if is_absent and not parameter.on_host else UNIFORM
            )
            is_needed = program.kind == "operator" and parameter.role != "out"
            is_needed &= fill != NULL
            shape, shapes = () if parameter.is_scalar else own.get("shape"), None
            if parameter.is_list:
                shapes = _list_shapes(name, own, first if is_needed else None)
            elif parameter.is_array and shape is None and is_needed:
                given = [first["shape"]] if "shape" in first else first.get("shapes")
                if not given:
                    raise ArgumentError(f"there is no value for {name}_shape")
                shape = given[0]
            for each in (shape or (), *(shapes or ())):
                if math.prod(extent or 1 for extent in each) > _MOST_ELEMENTS:
                    message = f"{name}_shape: no memory holds so many elements"
                    raise ArgumentError(message)
            if fill == NULL and program.kind == "operator" and parameter.role == "out":
                raise ArgumentError(
                    f"an operator's output, `{name}`, cannot be NULLPTR"
                )
            fill = fill if fill == NULL else own.get("data", fill)
            dtype = known.get(name, signatures[0][name].name)
            offset, in_place = own.get("offset", 0), own.get("in_place")
            tensors[name] = Tensor(dtype, fill, shape, offset, in_place, shapes)
        return tensors


def _list_shapes(
    name: str, own: Mapping[str, Any], first: Mapping[str, Any] | None
) -> tuple[Shape, ...] | None:
    """The stated shapes repeat up to the length. With no `first`, none are needed."""
    if "shapes" in own:
        shapes, length = own["shapes"], own.get("length", len(own["shapes"]))
        if length < len(shapes):
            raise ArgumentError(f"{name}_shape has more shapes than {name}_length")
    elif first is None:
        return None
    else:
        shapes = first.get("shapes", [first["shape"]] if "shape" in first else [])
        length = own.get("length", first.get("length", 1))
    if length and not shapes:
        raise ArgumentError(f"there is no value for {name}_shape")
    return tuple(shapes[at % len(shapes)] for at in range(length))


def _list_texts(name: str, shapes: Sequence[Shape]) -> dict[str, str]:
    periods = (n for n in range(1, len(shapes)) if shapes[n:] == shapes[:-n])
    period = next(periods, len(shapes))
    texts = {f"{name}_shape": f"[{','.join(map(cells.value_text, shapes[:period]))}]"}
    return texts | ({f"{name}_length": str(len(shapes))} if shapes[period:] else {})


def _loose(name: str) -> str:
    return re.sub(r"[\s_-]+", "", plain(name).lower())


def _between(least: int, most: int) -> Callable[[str], int]:
    return lambda text: cells.read_integer(text, least, most)


def _threshold(text: str) -> float:
    if not 0 <= (value := cells.read_float(text)) < math.inf:
        raise ArgumentError(f"`{text}` is not a finite number of at least 0")
    return value


def _shared_columns(program: Program) -> dict[str, _Column]:
    chip = program.chip
    columns = {
        "case_name": _Column("name", str),
        "description": _Column("description", str),
        "expect_result": _Column("expect", cells.read_status),
        "random_seed": _Column("seed", _between(0, 2**32 - 1)),
        "mere_threshold": _Column("mere_threshold", _threshold),
        "mare_multiplier": _Column("mare_multiplier", _threshold),
        "chip_cores": _Column("cores", _between(1, chip.cores)),
        "chip_ub_bytes": _Column("ub_bytes", _between(1, chip.arch.host_ub_bytes)),
    }
    if names := "".join(p.name for p in program.unit.any_pointers):
        mode = _Column("pointer_mode", cells.read_pointer_mode)
        columns |= {"ptr_mode": mode, f"{names}_ptr_mode": mode}
    return columns


def _columns_of(program: Program, parameter: Parameter) -> dict[str, _Column]:
    name = parameter.name
    value = _Column("value", functools.partial(cells.read_value, parameter), name)
    if isinstance(parameter, Attribute):
        columns = {name: value}
        for part in ("real", "imag") if parameter.kind == "complex" else ():
            columns[f"{name}_{part}"] = _Column(part, cells.read_float, name)
        return columns
    dtype = _Column("dtype", cells.read_dtype, name)
    fill = _Column("fill", parse_fill, name)
    columns = {f"{name}_dtype": dtype, f"{name}_type": dtype}
    if parameter.on_host:
        return columns | {name: value}
    if parameter.is_scalar:
        fill = _Column("fill", cells.read_number_or_fill, name)
    elif parameter.is_list:
        columns[f"{name}_shape"] = _Column("shapes", cells.read_shapes, name)
        columns[f"{name}_length"] = _Column("length", _between(0, 4 * MAX_ITEMS), name)
    elif program.kind == "operator":
        columns[f"{name}_shape"] = _Column("shape", cells.read_shape, name)
    if parameter.role != "in":
        inputs = [
            p.name
            for p in program.tensors
            if p.role == "in" and may_share(parameter, p)
        ]
        read_input = functools.partial(cells.read_input, inputs)
        columns[f"{name}_in_place"] = _Column("in_place", read_input, name)
    return columns | {
        name: fill,
        f"{name}_fill": fill,
        f"{name}_data": _Column("data", parse_fill, name),
        f"{name}_align_offset": _Column("offset", _between(0, 1 << 20), name),
    }


def _scalar(parameter: Parameter, stated: Mapping[str, Any]) -> AttributeValue:
    name = parameter.name
    if stated.keys() == {"real", "imag"}:
        return complex(stated["real"], stated["imag"])
    if stated.keys() & {"real", "imag"}:
        raise ArgumentError(f"give either {name}, or both {name}_real and {name}_imag")
    default = parameter.default if isinstance(parameter, Attribute) else None
    if "value" not in stated and default is None and not parameter.optional:
        raise ArgumentError(f"there is no value for {name}")
    value: AttributeValue = stated.get("value", default)
    return value


def _check_version(path: Path, table: Table) -> None:
    stated = re.search(rf"{_VERSION_LINE} (\d{{1,9}})", table.preamble, re.IGNORECASE)
    if stated and int(stated[1]) > _VERSION:
        raise ArgumentError(
            f"{path} is a case file of version {stated[1]}, and this dslc reads up to "
            f"version {_VERSION}; upgrade dslc"
        )
