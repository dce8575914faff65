"""What `dslc cc --with` adds to a program: operators, and their C interfaces."""

from collections.abc import Sequence
from pathlib import Path

import attrs

from dslc.lowering.emit.aclnn import aclnn_files, header_name
from dslc.lowering.emit.files import support_headers
from dslc.lowering.program import Program
from dslc.runtime import cache
from dslc.runtime.simulator import Unit, generated_units

from ..errors import ArgumentError


@attrs.frozen
class Linked:
    """Translation units to build, and the one folder that has all their headers."""

    units: tuple[Unit, ...]
    include_dir: Path


def link(programs: Sequence[Program]) -> Linked:
    """Operators get their aclnn functions; routines share a `cann_ops_blas.h`."""
    units: list[Unit] = []
    headers: dict[str, str] = {}
    routines = []
    for program in _distinct(programs):
        groups = [program.files]
        if program.kind == "operator":
            groups.append(aclnn_files(program))
            name = header_name(program)
            headers[f"aclnnop/{name}"] = _including([f"../{name}"])
        else:
            routines.append(f"{program.stem}_api.h")
        for files in groups:
            units += generated_units(files)
            headers |= {n: text for n, text in files.items() if n.endswith(".h")}
    if routines:
        blas = _including([*routines, "dslc_blas_compatible.h"])
        headers |= {"cann_ops_blas.h": blas, **support_headers([blas])}
        headers["cann_ops_blas_common.h"] = _including(["dslc_blas.h"])
    return Linked(tuple(units), cache.store(headers))


def _distinct(programs: Sequence[Program]) -> list[Program]:
    """One that is named twice is linked once; two that differ share no name."""
    owners: dict[str, Program] = {}
    for program in programs:
        is_operator = program.kind == "operator"
        public = header_name(program) if is_operator else program.public_name
        for name in (f"the function name `{program.stem}`", public):
            if owners.setdefault(name, program).files != program.files:
                raise ArgumentError(
                    f"two different operators claim {name}; a program can hold only "
                    "one of them, so rename the other"
                )
    return list({program.stem: program for program in programs}.values())


def _including(names: Sequence[str]) -> str:
    return "#pragma once\n" + "".join(f'#include "{name}"\n' for name in names)
