"""Operators that between them have every kind of parameter."""

from typing import TypeVar

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.float32)


@dl.operator("Mix", reference=lambda a, b, scale: (a * scale + b, a - b))
def mix(
    a: dl.In[F], b: dl.In[F], total: dl.Out[F], gap: dl.Out[F], scale: float = 2.0
) -> None:
    for tile in dl.tiles(total):
        total[tile] = a[tile] * scale + b[tile]
        gap[tile] = a[tile] - b[tile]


@dl.operator("Accumulate", reference=lambda total, x: total + x)
def accumulate(total: dl.InOut[F], x: dl.In[dl.float32]) -> None:
    for tile in dl.tiles(total):
        total[tile] = (total[tile].astype(dl.float32) + x[tile]).astype(F)


@dl.operator("Narrow", reference=lambda x, dtype: x.astype(dtype))
def narrow(x: dl.In[dl.float32], y: dl.Out[F]) -> None:
    for tile in dl.tiles(y):
        y[tile] = x[tile].astype(F)
