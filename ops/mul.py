"""Mul: x1 * x2, broadcast. Integers wrap."""

import dslc.dsl as dl

from ._dtypes import Number


@dl.operator("Mul", reference=lambda x1, x2: x1 * x2)
def mul(x1: dl.In[Number], x2: dl.In[Number], y: dl.Out[Number]) -> None:
    for tile in dl.tiles(y):
        y[tile] = x1[tile] * x2[tile]
