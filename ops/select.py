"""Select: x1 where the condition holds and x2 elsewhere, broadcast. It keeps bits."""

from typing import TypeVar

import numpy as np

import dslc.dsl as dl

T = TypeVar(
    "T",
    dl.float16,
    dl.bfloat16,
    dl.float32,
    dl.int8,
    dl.uint8,
    dl.int16,
    dl.int32,
    dl.int64,
    dl.bool,
)


@dl.operator("Select", reference=lambda condition, x1, x2: np.where(condition, x1, x2))
def select(condition: dl.In[dl.bool], x1: dl.In[T], x2: dl.In[T], y: dl.Out[T]) -> None:
    for tile in dl.tiles(y):
        y[tile] = dl.where(condition[tile], x1[tile], x2[tile])
