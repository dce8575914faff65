"""From an operator's source to generated text. Imports nothing that runs a kernel."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from dslc.lowering.chips import DEFAULT_SOC, Chip, find_chip
from dslc.lowering.interface import Options
from dslc.lowering.program import Program
from dslc.runtime.places import cache_root, cann_home

from ..errors import ArgumentError
from . import tuning_file

if TYPE_CHECKING:
    from dslc.dsl.decorators import Entry


def choose_chip(soc: str | None, *entries: Entry, ask_device: bool = True) -> Chip:
    """`soc`; else the attached device; else the chip that an entry names; else A2."""
    if soc is None and ask_device and cann_home() is not None:
        from ..calling.backends import attached_soc

        soc = attached_soc()
    if soc is None:
        soc = next((entry.soc for entry in entries if entry.soc), DEFAULT_SOC)
    return find_chip(soc)


def compile_entry(entry: Entry, chip: Chip, ub_bytes: int | None = None) -> Program:
    """Compiles an operator or a routine for one chip, with its tuning file if any.

    The text serves the whole architecture, so it takes the choices for all its chips.
    """
    path = tuning_file.path_to_read(entry)
    records = tuning_file.read(path)
    tuning_file.warn_of_unused(path, records, entry)
    choices = tuple(
        choice
        for name, _, choice in records
        if name == entry.name and choice.chip.arch == chip.arch
    )
    program = compile_with(entry, chip, ub_bytes=ub_bytes, choices=choices)
    if not choices:
        return program
    from ..calling.choices import with_source

    return with_source(program, choices, path)


def compile_with(entry: Entry, chip: Chip, **options: Any) -> Program:
    """Compiles with these fields of `Options`, and reads no tuning file."""
    from dslc.lowering.pipeline import compile_entry as run_compiler

    cache_dir = str(cache_root() / "parser")
    chosen = Options(cache_dir=cache_dir, registers=_wants_registers(), **options)
    return run_compiler(entry, chip, chosen)


def _wants_registers() -> bool:
    given = os.environ.get("DSLC_VECTOR_API", "").strip().lower() or "auto"
    if given not in ("auto", "memory"):
        raise ArgumentError(f"DSLC_VECTOR_API must be auto or memory, not {given!r}")
    return given == "auto"
