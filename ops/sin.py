"""Sin: the sine of x radians, for every finite x."""

from typing import TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.bfloat16, dl.float32)


@dl.operator("Sin", reference=lambda x: np.sin(x))
def sin(x: dl.In[F], y: dl.Out[F]) -> None:
    for tile in dl.tiles(y):
        y[tile] = dl.sin(x[tile])
