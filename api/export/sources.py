"""The Python that goes into an export, whose messages and comments cite its lines."""

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from dslc.dsl.decorators import Entry
from dslc.lowering.diagnostics import Span
from dslc.lowering.ir import host
from dslc.lowering.program import Program

from ..errors import ArgumentError
from ..loading.tracebacks import PACKAGE_PREFIX


class Sources(NamedTuple):
    """Paths are POSIX ones, within the folder for the sources."""

    main: str
    files: dict[str, Path]


def sources_of(entry: Entry, programs: Iterable[Program]) -> Sources:
    """The operator's file, with those that it imports from beside it, laid out as they
    are; its tuning file; and any other that the generated code cites."""
    programs = list(programs)
    main = Path(os.path.abspath(programs[0].unit.source_file))
    own = {main, *_imported(entry)}
    own |= {Path(os.path.abspath(p.tuning_file)) for p in programs if p.tuning_file}
    root = os.path.commonpath([path.parent for path in own])
    files = {path.relative_to(root).as_posix(): path for path in sorted(own)}
    cited = {span.file for program in programs for span in _spans(program)}
    for path in sorted({Path(os.path.abspath(file)) for file in cited} - own):
        name = path.name
        while name in files:
            name = f"imported/{name}"
        files[name] = path
    return Sources(main.relative_to(root).as_posix(), files)


def read_exactly(path: Path) -> str:
    """Bytes that are no UTF-8 come back when the text is written."""
    try:
        return path.read_bytes().decode(errors="surrogateescape")
    except OSError as error:
        raise ArgumentError(f"cannot read {path}: {error.strerror}") from None


def _imported(entry: Entry) -> Iterator[Path]:
    """Each load of a file has a package of its own, with its relative imports."""
    package = entry.body.__module__.partition(".")[0]
    if package.startswith(PACKAGE_PREFIX):
        for name, module in list(sys.modules.items()):
            if name.startswith(f"{package}.") and getattr(module, "__file__", None):
                yield Path(str(module.__file__))


def _spans(program: Program) -> Iterator[Span]:
    for specialisation in program.unit.specialisations:
        yield from (each.span for each in host.statements(specialisation.body))
    for variant in program.unit.variants:
        yield variant.launch.kernel.span
        for phase in (phase for nest in variant.nests for phase in nest.phases):
            yield from (each.span for each in (*phase.loads, *phase.stores))
            yield from (each.span for each in phase.instructions)
