"""Orders A2's buffers so that an instruction's operands lie in different banks of UB.

Consecutive blocks lie in 16 bank groups, so a repeat of 8 blocks takes one half of
them. Two operands in the same half cost a second cycle a repeat. Buffers whose sizes
are multiples of 512 bytes all start in the first half, and after a gap of 256 bytes
all in the second. So the choice is which buffers come after the gap.
"""

import itertools
from collections import Counter
from fractions import Fraction

import attrs

from ..chips import A2, Arch
from ..interface import Buffer
from ..ir.instructions import OPCODES
from ..ir.kernel import Axes
from ..ir.tile import Allocation, Nest

_HALF_BYTES = 256
_Clashes = Counter[frozenset[Allocation]]


def separate_banks(nest: Nest, arch: Arch) -> Nest:
    if arch is not A2:
        return nest
    regular = _regular(nest)
    later = _second_half(regular, _clashes(nest, regular))
    if not later:
        return nest
    gap = Allocation(Buffer("bankGap", "temporary", 1, Fraction(0), _HALF_BYTES), ())
    allocations = (
        *(each for each in regular if each not in later),
        gap,
        *(each for each in regular if each in later),
        *(each for each in nest.allocations if each not in regular),
    )
    return attrs.evolve(nest, allocations=allocations)


def _regular(nest: Nest) -> list[Allocation]:
    """The buffers that are multiples of 512 bytes when a tile is aligned as advised."""
    moved = [
        each.access.width
        for each in (*nest.loads, *nest.stores)
        if each.access.form.axes is Axes.ALL
    ]
    return [
        each
        for each in nest.allocations
        if each.buffer.fixed == each.buffer.per_kept == 0
        and any(each.buffer.per_index % size == 0 for size in moved)
    ]


def _clashes(nest: Nest, regular: list[Allocation]) -> _Clashes:
    """For each pair of buffers, how many instructions gain if they lie apart.

    An instruction that writes over an operand waits for that bank anyway, and one that
    gathers is slower than its banks.
    """
    homes = {register: each for each in regular for register in each.registers}
    clashes: _Clashes = Counter()
    for each in nest.instructions:
        result = homes.get(each.result.register)
        sources = {homes[register] for register in each.reads if register in homes}
        if result in sources or each.helper or each.opcode is OPCODES["GatherMask"]:
            continue
        operands = sources if len(sources) > 1 or not result else {*sources, result}
        clashes.update(map(frozenset, itertools.combinations(operands, 2)))
    return clashes


def _second_half(regular: list[Allocation], clashes: _Clashes) -> set[Allocation]:
    """Moves buffers across the gap, one at a time, for as long as that parts more."""

    def parted(later: set[Allocation]) -> int:
        return sum(count for pair, count in clashes.items() if len(pair & later) == 1)

    later: set[Allocation] = set()
    while True:
        best = max([later, *(later ^ {each} for each in reversed(regular))], key=parted)
        if best is later:
            return later
        later = best
