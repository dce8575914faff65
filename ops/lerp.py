"""Lerp: start + weight * (end - start), broadcast. Exact at weights 0 and 1."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.bfloat16, dl.float32)


def interpolate(start: Any, end: Any, weight: Any) -> Any:
    gap = end - start
    return np.where(weight < 0.5, start + weight * gap, end - (1 - weight) * gap)


@dl.operator("Lerp", reference=interpolate)
def lerp(start: dl.In[F], end: dl.In[F], weight: dl.In[F], y: dl.Out[F]) -> None:
    for tile in dl.tiles(y):
        a, b, w = start[tile], end[tile], weight[tile]
        near_start = w < 0.5
        # Two half steps, since b - a may overflow.
        step = dl.where(near_start, w, w - 1) * (0.5 * b - 0.5 * a)
        y[tile] = dl.where(near_start, a, b) + step + step
