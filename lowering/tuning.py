"""Fits the choices that `dslc tune` has saved to the kernels of a program."""

from collections.abc import Iterable

from .chips import Chip
from .interface import Choice
from .ir.kernel import Kernel
from .ir.sweeps import Schedule


def is_for(choice: Choice, key: int, kernel: Kernel, schedule: Schedule) -> bool:
    """Whether the choice was made for this kernel, run in this way.

    How the operands lie is no part of that, since the choice's size says it.
    """
    by_rows = choice.layout.endswith("rows") and schedule.name.endswith("rows")
    if choice.key != key or (by_rows and choice.layout != schedule.name):
        return False
    operands = len(choice.size.operands) == len(kernel.operands)
    return operands and choice.digest in kernel.digests


def figures(chip: Chip) -> tuple[int, int, int]:
    """All that tiling code knows of a chip: its cores, and its bytes of UB and L2."""
    return chip.cores, chip.arch.host_ub_bytes, chip.l2_mib << 20


def by_buffers(choices: Iterable[Choice], chip: Chip) -> dict[int, list[Choice]]:
    """One kernel's choices. Where tiling could not tell two apart, `chip`'s is kept."""
    distinct: dict[object, Choice] = {}
    for choice in sorted(choices, key=lambda choice: choice.chip != chip):
        distinct.setdefault((figures(choice.chip), choice.size), choice)
    groups: dict[int, list[Choice]] = {}
    for choice in distinct.values():
        groups.setdefault(choice.buffers, []).append(choice)
    return dict(sorted(groups.items()))
