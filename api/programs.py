"""Whole programs on the simulator: anyone's Ascend C, with our operators if asked."""

from collections.abc import Sequence
from pathlib import Path

import attrs

from dslc.runtime.simulator import Unit, simulator_toolchain

from .targets import find_target


@attrs.frozen
class Program:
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
) -> Program:
    """Compiles `sources` with `flags`, and links them and the simulator to `output`."""
    target = find_target(soc)
    include_dirs = tuple(Path(flag[2:]) for flag in flags if flag.startswith("-I"))
    others = tuple(flag for flag in flags if not flag.startswith("-I"))
    units = [Unit(source, others, include_dirs, auto_sync) for source in sources]
    toolchain = simulator_toolchain()
    warnings = toolchain.build_program(units, target, output, link_arguments)
    return Program(target.soc, warnings)
