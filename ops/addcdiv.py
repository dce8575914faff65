"""Addcdiv: input_data + value * x1 / x2, broadcast."""

from typing import TypeVar

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.bfloat16, dl.float32)


@dl.operator("Addcdiv", reference=lambda data, x1, x2, value: data + value * (x1 / x2))
def addcdiv(
    input_data: dl.In[F], x1: dl.In[F], x2: dl.In[F], value: dl.In[F], y: dl.Out[F]
) -> None:
    for tile in dl.tiles(y):
        y[tile] = input_data[tile] + value[tile] * (x1[tile] / x2[tile])
