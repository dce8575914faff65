"""Fits the choices that `dslc tune` has saved to the kernels of a program."""

import zlib
from collections.abc import Iterable

import attrs

from .chips import Chip
from .interface import Choice
from .ir.kernel import Kernel
from .ir.machine import Machine


def kernel_digest(machine: Machine) -> str:
    """Changes with what a kernel computes, and with the types that it computes in.

    Names, lines and constants are left out, since they do not change its speed; so is
    all that the passes decide, so that a choice outlives a release of the compiler.
    """
    kernel = machine.kernel
    words = [
        f"{kernel.loop.kind} {bool(machine.layout.broadcasts)}",
        *(access.view.dtype.name for access in kernel.accesses),
        *sorted(f"{v.op} {v.dtype.name}" for v in kernel.values if v.form is not None),
    ]
    return f"{zlib.crc32(','.join(words).encode()):08x}"


def is_for(choice: Choice, key: int, machine: Machine) -> bool:
    """Whether the choice was made for this kernel."""
    named = choice.key == key and choice.layout == machine.layout.name
    operands = len(choice.size.operands) == len(machine.kernel.accesses)
    return named and operands and choice.digest == kernel_digest(machine)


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


def with_buffers(kernel: Kernel, buffers: int) -> Kernel:
    """A staged kernel with that many buffers in every queue."""
    used = [load.queue for load in kernel.loads] + [s.queue for s in kernel.stores]
    queues = {queue: queue and attrs.evolve(queue, buffers=buffers) for queue in used}
    return attrs.evolve(
        kernel,
        loads=tuple(attrs.evolve(e, queue=queues[e.queue]) for e in kernel.loads),
        stores=tuple(attrs.evolve(e, queue=queues[e.queue]) for e in kernel.stores),
    )
