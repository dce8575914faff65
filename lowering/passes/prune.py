"""Drops the instructions and the loads whose results never reach a store."""

import attrs

from ..ir.tile import Nest, Phase


def prune(nest: Nest) -> Nest:
    needed = {each.register for each in nest.stores}
    for each in reversed(nest.instructions):
        if needed.intersection(each.results):
            needed.update(each.reads)

    def pruned(phase: Phase) -> Phase:
        loads = (each for each in phase.loads if each.register in needed)
        made = (i for i in phase.instructions if needed.intersection(i.results))
        return attrs.evolve(phase, loads=tuple(loads), instructions=tuple(made))

    return nest.with_phases(pruned)
