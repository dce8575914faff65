"""Floor: the greatest whole number that is not above x."""

from typing import TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.bfloat16, dl.float32)


@dl.operator("Floor", reference=lambda x: np.floor(x))
def floor(x: dl.In[F], y: dl.Out[F]) -> None:
    for tile in dl.tiles(y):
        y[tile] = dl.floor(x[tile])
