"""From an operator's source to generated text. Imports nothing that runs a kernel."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dslc.lowering.chips import DEFAULT_SOC, Chip, find_chip
from dslc.lowering.interface import Options, Program
from dslc.runtime.places import cache_root, cann_home

if TYPE_CHECKING:
    from dslc.dsl.decorators import Entry


def choose_chip(soc: str | None, *entries: Entry, ask_device: bool = True) -> Chip:
    """`soc`; else the attached device; else the chip that an entry names; else A2."""
    if soc is None and ask_device and cann_home() is not None:
        from .backends import attached_soc

        soc = attached_soc()
    if soc is None:
        soc = next((entry.soc for entry in entries if entry.soc), DEFAULT_SOC)
    return find_chip(soc)


def compile_entry(entry: Entry, chip: Chip, ub_bytes: int | None = None) -> Program:
    """Compiles an operator or a routine for one chip."""
    from dslc.lowering.pipeline import compile_entry as run_compiler

    options = Options(ub_bytes=ub_bytes, cache_dir=str(cache_root() / "parser"))
    return run_compiler(entry, chip, options)
