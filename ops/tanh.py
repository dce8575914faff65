"""Tanh: the hyperbolic tangent."""

from typing import TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.bfloat16, dl.float32)


@dl.operator("Tanh", reference=lambda x: np.tanh(x))
def tanh(x: dl.In[F], y: dl.Out[F]) -> None:
    for tile in dl.tiles(y):
        y[tile] = dl.tanh(x[tile])
