"""Gives every register a place in UB.

Loaded and stored registers live in queues. Temporaries share buffers: one is free
again after the last instruction that reads it.
"""

from collections import Counter
from fractions import Fraction
from typing import Literal

import attrs

from ..chips import A2, Arch
from ..interface import Buffer
from ..ir.instructions import OPCODES
from ..ir.kernel import Extent, Queue
from ..ir.machine import Allocation, Instruction, Machine, Phase, Register, Size

QueueKind = Literal["in", "out", "bound"]

MAX_QUEUE_BUFFERS = 8  # of one position; each takes one of the chip's event ids
LEAST_PITCH = 8  # elements of a padded row, so a tile has at most tile / 8 rows
_REPEAT_BYTES = 256


def allocate(machine: Machine, arch: Arch) -> Machine:
    queues = _queues(machine)
    queued = {register for queue in queues for register in queue.registers}
    temporaries = _temporaries(machine, queued, arch)
    return attrs.evolve(machine, allocations=(*queues, *temporaries))


def may_double(machine: Machine) -> bool:
    """Whether tiling may give the kernel four small buffers in place of two.

    A plain copy loads into the buffer that it stores from, so with two buffers each
    load waits for a store to land.
    """
    buffers = [(each.buffer.kind, each.buffer.copies) for each in machine.allocations]
    return machine.layout.name == "dense" and buffers == [("bound", 2)]


def size_of(register: Register, streams: bool) -> Size:
    if register.form is None:
        return Size(Fraction(0), register.extra_bytes)
    element = Fraction(1, 8) if register.is_mask else Fraction(register.dtype.size)
    index = element * register.form.multiple
    if register.form.extent is not Extent.ROW:
        return Size(index, 0)
    # Compare and Brcb round the number of rows up, to a repeat and to 8 rows.
    slack = (
        -(-max(int(8 * index), _REPEAT_BYTES * (not register.is_mask), 1) // 32) * 32
    )
    return Size(Fraction(0) if streams else index / LEAST_PITCH, slack)


def _queues(machine: Machine) -> list[Allocation]:
    stored = {transfer.register: transfer.queue for transfer in machine.stores}
    found: dict[QueueKind, dict[Register, Queue]] = {"in": {}, "bound": {}, "out": {}}
    for load in machine.loads:
        found["bound" if load.register in stored else "in"][load.register] = load.queue
    found["out"] = {r: queue for r, queue in stored.items() if r not in found["bound"]}
    counts = {kind: sum(q.buffers for q in found[kind].values()) for kind in found}
    crowded = {
        kind: counts[kind] + counts["bound"] > MAX_QUEUE_BUFFERS
        for kind in ("in", "out")
    }
    crowded["bound"] = any(crowded.values())
    allocations = []
    for kind, members in found.items():
        if crowded[kind] and members:
            allocations += _shared_queues(machine, kind, members)
        else:
            allocations += [
                _queue(machine, q.name, kind, q.buffers, [r])
                for r, q in members.items()
            ]
    return allocations


def _shared_queues(
    machine: Machine, kind: QueueKind, members: dict[Register, Queue]
) -> list[Allocation]:
    """Too many queues for the chip become one, whose buffers hold them side by side."""
    buffers = max(queue.buffers for queue in members.values())
    name = {"in": "inputs", "out": "outputs", "bound": "copies"}[kind]
    return [_queue(machine, name, kind, buffers, list(members))]


def _queue(
    machine: Machine,
    name: str,
    kind: QueueKind,
    buffers: int,
    registers: list[Register],
) -> Allocation:
    sizes = [size_of(register, machine.streams) for register in registers]
    per_index = sum((size.per_index for size in sizes), Fraction(0))
    # Side by side, each register starts on a block boundary.
    ragged = sum(
        32
        for r in registers
        if r.form and r.form.extent is Extent.ROW and len(registers) > 1
    )
    fixed = sum(size.fixed for size in sizes) + ragged
    return Allocation(Buffer(name, kind, buffers, per_index, fixed), tuple(registers))


@attrs.define(eq=False)
class _Slot:
    family: object  # only registers of like size share
    size: Size
    registers: list[Register]


def _temporaries(
    machine: Machine, queued: set[Register], arch: Arch
) -> list[Allocation]:
    phases_using = Counter(
        register
        for phase in machine.phases
        for register in dict.fromkeys(
            r for each in phase.instructions for r in (*each.reads, *each.writes)
        )
    )
    kept = [
        r
        for r, count in phases_using.items()
        if (count > 1 or r.is_table) and r not in queued
    ]
    slots: list[_Slot] = []
    for phase in machine.phases:
        _share(phase, slots, queued | set(kept), machine.streams, arch)
    allocations = [
        Allocation(
            Buffer(f"temp{number}", "temporary", 1, *slot.size), tuple(slot.registers)
        )
        for number, slot in enumerate(slots)
    ]
    for number, register in enumerate(kept):
        size = size_of(register, machine.streams)
        if register.is_table:
            buffer = Buffer(f"offsets{number}", "table", 1, *size)
        else:
            buffer = Buffer(
                machine.names.get(register, f"kept{number}"), "temporary", 1, *size
            )
        allocations.append(Allocation(buffer, (register,)))
    return allocations


def _share(
    phase: Phase, slots: list[_Slot], placed: set[Register], streams: bool, arch: Arch
) -> None:
    last_use = {
        r: each for each in phase.instructions for r in (*each.writes, *each.reads)
    }
    free = list(slots)
    held: dict[Register, _Slot] = {}
    for each in phase.instructions:
        ending = [
            r for r in dict.fromkeys((*each.reads, *each.writes)) if last_use[r] is each
        ]
        for register in each.writes:
            if register in placed:
                continue
            size = size_of(register, streams)
            family = (
                register.is_mask,
                register.form and register.form.extent is Extent.ROW,
                register.form is None,
            )
            reusable = [
                r
                for r in ending
                if _works_in_place(each, arch)
                and r in held
                and r in each.reads
                and size_of(r, streams) == size
                and held[r].family == family
            ]
            slot = (
                held.pop(reusable[0])
                if reusable
                else _best_fit(free, slots, family, size)
            )
            slot.size = Size(
                max(slot.size.per_index, size.per_index),
                max(slot.size.fixed, size.fixed),
            )
            slot.registers.append(register)
            held[register] = slot
        free += [held.pop(register) for register in ending if register in held]


def _works_in_place(instruction: Instruction, arch: Arch) -> bool:
    """Whether the result should take the place of an operand that ends there.

    On A2 that makes a repeat wait a cycle for its bank, which halves the speed of the
    quick instructions that have one source. With two sources it is hard to avoid.
    """
    opcode, result = OPCODES[instruction.opcode], instruction.result.register
    is_quick = len(set(instruction.reads)) == 1 and not opcode.keeps_subnormals
    is_long = instruction.form.extent is not Extent.ROW and not result.is_mask
    return opcode.in_place and not (arch is A2 and is_quick and is_long)


def _best_fit(
    free: list[_Slot], slots: list[_Slot], family: object, size: Size
) -> _Slot:
    """The free slot that must grow least, and of those the smallest; or a new one."""
    candidates = [slot for slot in free if slot.family == family]
    if not candidates:
        slots.append(_Slot(family, size, []))
        return slots[-1]
    best = min(
        candidates, key=lambda s: (max(size.per_index - s.size.per_index, 0), s.size)
    )
    free.remove(best)
    return best
