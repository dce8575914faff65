"""Which saved choices a program has taken, and which launch follows one."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from dslc.lowering.interface import Choice, LaunchSize
from dslc.lowering.program import Program
from dslc.lowering.tuning import figures

if TYPE_CHECKING:
    from .abi import Launch


def size_of(launch: Launch) -> LaunchSize:
    """As `dslc::Choice` holds it."""
    operands = (
        (each.count * each.width, 0 if each.step == each.width else each.step)
        for each in launch.operands
    )
    return LaunchSize(launch.size, tuple(operands))


def with_source(program: Program, choices: Sequence[Choice], path: Path) -> Program:
    """Names the file if the program has taken any of its choices; warns of the rest."""

    def identity(choice: Choice) -> object:
        launch = (choice.key, choice.layout, choice.digest, choice.size)
        return figures(choice.chip), launch

    taken = {identity(c) for kernel in program.kernels for c in kernel.choices}
    stale = (choice for choice in choices if identity(choice) not in taken)
    if calls := dict.fromkeys(f"{c.call} --soc {c.chip.name}" for c in stale):
        _warn_of_stale(str(path), program.name, tuple(calls))
    return program._replace(tuning_file=str(path)) if taken else program


@functools.cache
def _warn_of_stale(path: str, name: str, calls: tuple[str, ...]) -> None:
    import logging

    logging.getLogger("dslc").warning(
        "dslc: %s is stale: the kernels of %s have changed, so these calls go "
        "untuned.\nRun `dslc tune` on each again, or delete its table:%s",
        path,
        name,
        "".join(f"\n  {call}" for call in calls),
    )
