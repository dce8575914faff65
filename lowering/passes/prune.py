"""Drops the instructions and the loads whose results never reach a store."""

import attrs

from ..ir.tile import For, Nest, Phase, Statement


def prune(nest: Nest) -> Nest:
    needed = {each.register for each in nest.stores}
    for each in reversed(nest.instructions):
        if each.result.register in needed:
            needed.update(each.reads)

    def pruned(statement: Statement) -> Statement:
        if not isinstance(statement, Phase):
            return For(statement.walk, tuple(map(pruned, statement.body)))
        loads = (each for each in statement.loads if each.register in needed)
        made = (i for i in statement.instructions if i.result.register in needed)
        return attrs.evolve(statement, loads=tuple(loads), instructions=tuple(made))

    return attrs.evolve(nest, body=tuple(map(pruned, nest.body)))
