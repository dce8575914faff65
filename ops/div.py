"""Div: x1 / x2, broadcast."""

from typing import TypeVar

import dslc.dsl as dl

T = TypeVar("T", dl.float16, dl.bfloat16, dl.float32, dl.complex32, dl.complex64)


@dl.operator("Div", reference=lambda x1, x2: x1 / x2)
def div(x1: dl.In[T], x2: dl.In[T], y: dl.Out[T]) -> None:
    for tile in dl.tiles(y):
        y[tile] = x1[tile] / x2[tile]
