"""Estimates a kernel's time on one core, for the choice of cores and tile.

The figures are the timing model's, rounded. An estimate that is off by half moves the
choice little, and changes no result.
"""

from typing import NamedTuple

from ..chips import A2, Arch
from ..ir.kernel import Extent
from ..ir.machine import Costs, Instruction, Machine, Transfer
from .allocate import may_double, size_of


class _Speeds(NamedTuple):
    """Nanoseconds."""

    byte: float  # through one copy pipe
    burst: float
    repeat: float  # of a vector instruction: 256 bytes
    gathered_repeat: float
    call: float
    core: float  # a launch on n cores takes n * core + n * n * crowding, and a constant
    crowding: float


_A2 = _Speeds(1 / 125, 4.6, 1.0, 7.0, 12, 30, 1.7)
_A950 = _Speeds(1 / 84, 5.3, 1.3, 3.0, 20, 15, 0)
_STORE_LATENCY = 94
_REPEAT_BYTES = 256


def costs(machine: Machine, arch: Arch) -> Costs:
    speeds = _A2 if arch is A2 else _A950
    looped = [phase for phase in machine.phases if phase.looped]
    loads = [each for phase in looped for each in phase.loads]
    stores = [each for phase in looped for each in phase.stores]
    instructions = [each for phase in looped for each in phase.instructions]
    pipes = (
        sum(_copy_time(each, speeds) for each in loads),
        sum(_vector_time(each, speeds) for each in instructions),
        sum(_copy_time(each, speeds) for each in stores),
    )
    calls = speeds.call * max(len(loads), len(instructions), len(stores), 1)
    # A buffer that is both loaded and stored is not free until its store has landed.
    bound = any(each.buffer.kind == "bound" for each in machine.allocations)
    return Costs(
        pace=max(*pipes, speeds.byte),
        others=sum(pipes) - max(pipes),
        burst=speeds.burst,
        tile=calls + _STORE_LATENCY * (bound and not may_double(machine)),
        core=speeds.core,
        crowding=speeds.crowding,
    )


def _copy_time(transfer: Transfer, speeds: _Speeds) -> float:
    """If contiguous. Tiling knows the increments, and adds the bursts."""
    access = transfer.access
    if access.form.extent is not Extent.TILE:
        return 0
    return access.view.dtype.size * access.form.multiple * speeds.byte


def _vector_time(instruction: Instruction, speeds: _Speeds) -> float:
    repeat = speeds.gathered_repeat if instruction.helper else speeds.repeat
    registers = (*instruction.reads, instruction.result.register)
    widest = max(size_of(register, True).per_index for register in registers)
    return float(widest) / _REPEAT_BYTES * repeat
