"""Places the barriers between dependent vector instructions.

Queues order the pipes against each other. Within the vector pipe A2 orders nothing,
and the vendor compiler's auto-sync may be off, so the kernel says it itself. Each
barrier that is placed is needed.
"""

from collections.abc import Iterator, Set

import attrs

from ..chips import Arch
from ..ir.instructions import OPCODES
from ..ir.machine import Instruction, Machine, Phase, Register

# An instruction, or None for what follows a barrier inside one; its reads and writes.
_Step = tuple[Instruction | None, Set[object], Set[object]]


def synchronise(machine: Machine, arch: Arch) -> Machine:
    if arch.orders_vector_pipe:
        return machine
    traces = [list(_steps(machine, order)) for order in _orders(machine)]
    barriers: set[Instruction | None] = {None}
    for trace in traces:
        for hazard in _hazards(trace, barriers):
            barriers.add(hazard)
    # A barrier placed for the next turn of a loop can make a later one needless.
    for barrier in [each for each in machine.instructions if each in barriers]:
        barriers.remove(barrier)
        if any(
            next(_hazards(near, barriers), None)
            for near in _around(barrier, traces, barriers)
        ):
            barriers.add(barrier)
    phases = tuple(
        attrs.evolve(
            phase,
            instructions=tuple(
                attrs.evolve(each, barrier=each in barriers)
                for each in phase.instructions
            ),
        )
        for phase in machine.phases
    )
    return attrs.evolve(machine, phases=phases)


def _orders(machine: Machine) -> list[list[Phase]]:
    """The orders in which phases can follow each other. A loop may not run at all."""
    rows = 2 if machine.layout.name == "long rows" else 1
    return [
        [phase for phase in machine.phases for _ in range(turns if phase.looped else 1)]
        * rows
        for turns in ((2, 0) if machine.streams else (2,))
    ]


def _steps(machine: Machine, order: list[Phase]) -> Iterator[_Step]:
    places = {
        r: allocation
        for allocation in machine.allocations
        for r in allocation.registers
    }

    def at(turn: int, registers: list[Register]) -> Set[object]:
        # A queue's events separate the turns of its buffers, and a table is guarded
        # by the code that builds it.
        return {
            (register, turn) if places[register].is_queue else places[register]
            for register in registers
            if not register.is_table
        }

    for turn, phase in enumerate(order):
        for each in phase.instructions:
            reads, writes = at(turn, each.reads), at(turn, each.writes)
            relay = OPCODES[each.opcode].relay(each.result.dtype)
            if relay == "vector":
                scratch = at(turn, each.writes[1:])
                yield each, reads, scratch
                yield None, scratch, at(turn, each.writes[:1])
            elif relay == "memory":
                yield None, set(), writes
            else:
                yield each, reads, writes


def _hazards(
    trace: list[_Step], barriers: set[Instruction | None]
) -> Iterator[Instruction | None]:
    """The instructions that conflict with one since the last barrier or hazard."""
    read: set[object] = set()
    written: set[object] = set()
    for each, reads, writes in trace:
        if each not in barriers and (written & (reads | writes) or read & writes):
            yield each
        if each in barriers:
            read, written = set(), set()
        read |= reads
        written |= writes


def _around(
    instruction: Instruction,
    traces: list[list[_Step]],
    barriers: set[Instruction | None],
) -> Iterator[list[_Step]]:
    """Each stretch between barriers in which an instruction runs."""
    for trace in traces:
        for at in (at for at, step in enumerate(trace) if step[0] is instruction):
            start, stop = at, at + 1
            while start > 0 and trace[start][0] not in barriers:
                start -= 1
            while stop < len(trace) and trace[stop][0] not in barriers:
                stop += 1
            yield trace[start:stop]
