"""Derives what the tiling code needs to know from a kernel's buffers."""

import math
from collections.abc import Iterable
from fractions import Fraction

from ..chips import Arch, Chip
from ..diagnostics import Code, CompileError, error
from ..ir.instructions import OPCODES
from ..ir.kernel import Extent
from ..ir.machine import Budget, Machine, Register
from .allocate import LEAST_PITCH, may_double, size_of
from .costs import costs

UB_MARGIN = 256  # dslc::kUbMargin
_BLOCK, _REPEAT = 32, 256
_GATHER_REACH = 1 << 17  # bytes; the 950's offsets of 16-bit elements end here
_NO_LIMIT = 1 << 20


def budget(machine: Machine, arch: Arch) -> Budget:
    registers = [
        r for each in machine.allocations for r in each.registers if not r.is_mask
    ]
    blocks = _multiple(_BLOCK, _tile_bytes(registers))
    if machine.layout.name == "short rows":
        blocks = math.lcm(blocks, LEAST_PITCH)
    rounded = [
        each.reads[0] if OPCODES[each.opcode].whole_repeats else each.result.register
        for each in machine.instructions
        # How far GatherMask writes past the elements that it keeps is not documented.
        if OPCODES[each.opcode].whole_repeats or each.opcode == "GatherMask"
    ]
    align = math.lcm(
        machine.kernel.loop.align, blocks, _multiple(_REPEAT, _tile_bytes(rounded))
    )
    moved = [
        each.access.view.dtype.size * each.access.form.multiple
        for each in (*machine.loads, *machine.stores)
        if each.access.form.extent is Extent.TILE
    ]
    buffers = [each.buffer for each in machine.allocations]
    selects = any(each.opcode == "Select" for each in machine.instructions)
    return Budget(
        bytes_per_index=sum((b.copies * b.per_index for b in buffers), Fraction(0)),
        fixed_bytes=sum(
            b.copies * (b.fixed + (_BLOCK if b.per_index * align % _BLOCK else 0))
            for b in buffers
        ),
        ub_end=(selects and arch.select_scratch) or arch.host_ub_bytes,
        align=align,
        advised_align=math.lcm(align, _multiple(arch.advised_alignment, moved)),
        tile_limit=min(_gather_limits(machine, arch), default=_NO_LIMIT),
        traffic=max(sum(moved), 1),
        may_double=int(may_double(machine)),
        costs=costs(machine, arch),
        row_align=blocks,
    )


def overflow(
    machine: Machine, needs: Budget, chip: Chip, ub_bytes: int
) -> CompileError | None:
    """The error for a kernel whose smallest tile does not fit."""
    least = math.ceil(needs.align * needs.bytes_per_index) + needs.fixed_bytes
    room = max(min(ub_bytes - UB_MARGIN, needs.ub_end), 0)
    if least <= room and needs.align <= needs.tile_limit:
        return None
    shares = []
    for buffer in (each.buffer for each in machine.allocations):
        copies, size = buffer.copies, buffer.size(needs.align)
        shares.append(
            f"{buffer.name}: {copies} x {size} bytes ({copies * size / least:.0%})"
        )
    message = (
        f"`{machine.kernel.name}` overflows UB: its smallest tile, of {needs.align}, "
        f"needs {least} bytes, and {chip.name} has {room} for it"
    )
    help = (
        "lower `align`, the queues' `buffers`, or the number of values in use at once"
    )
    return error(Code.UB_OVERFLOW, machine.kernel.loop.span, message, help, *shares)


def _tile_bytes(registers: Iterable[Register]) -> list[int]:
    return [
        int(size_of(r, False).per_index)
        for r in registers
        if r.form and r.form.extent is not Extent.ROW
    ]


def _multiple(boundary: int, index_bytes: Iterable[int]) -> int:
    """The fewest indices that end on a boundary at each of these sizes."""
    return math.lcm(*(boundary // math.gcd(boundary, size) for size in index_bytes))


def _gather_limits(machine: Machine, arch: Arch) -> Iterable[int]:
    for each in machine.instructions:
        if each.helper and each.helper.element_bytes <= 2 and arch.number == 3510:
            source = (
                each.scratch[0].register
                if each.opcode == "Interleave"
                else each.reads[0]
            )
            per_index = size_of(source, machine.streams).per_index
            if per_index:
                yield int((_GATHER_REACH - _REPEAT) / per_index)
