"""Whole programs on the simulator: anyone's Ascend C, with our operators if asked."""

from collections.abc import Sequence
from pathlib import Path

import attrs

from dslc.runtime.simulator import Unit, simulator_toolchain

from ..calling.backends import target_of
from .compiling import choose_chip, compile_entry


@attrs.frozen
class Build:
    """What a build has to say."""

    soc: str
    warnings: str


def build_program(
    sources: Sequence[Path],
    output: Path,
    *,
    soc: str | None = None,
    operators: Sequence[str] = (),
    flags: Sequence[str] = (),
    link_arguments: Sequence[str] = (),
    auto_sync: bool = True,
) -> Build:
    """Compiles `sources` with `flags`, and links them and the simulator to `output`."""
    include_dirs = tuple(Path(flag[2:]) for flag in flags if flag.startswith("-I"))
    generated: tuple[Unit, ...] = ()
    if operators:  # a program of plain Ascend C needs none of the language
        from .linking import link
        from .modules import find_entry

        entries = [find_entry(source, compiling_only=True) for source in operators]
        chip = choose_chip(soc, *entries, ask_device=False)
        linked = link([compile_entry(entry, chip) for entry in entries])
        generated, include_dirs = linked.units, (linked.include_dir, *include_dirs)
    else:
        chip = choose_chip(soc, ask_device=False)
    others = tuple(flag for flag in flags if not flag.startswith("-I"))
    units = [Unit(source, others, include_dirs, auto_sync) for source in sources]
    warnings = simulator_toolchain().build_program(
        [*units, *generated], target_of(chip), output, link_arguments
    )
    return Build(chip.name, warnings)
