"""For each place and column, the greatest of the rows that `index` sends there.

`arg` has the first row that holds it. A place that gets no row has 0 and `len(src)`.
"""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float32, dl.float16)


def reference(src: Any, index: Any, size: int) -> Any:
    out, arg = np.zeros((size, src.shape[1])), np.full((size, src.shape[1]), len(src))
    for place in range(size):
        if len(rows := np.flatnonzero((index == place) | (index == place - size))):
            out[place], arg[place] = src[rows].max(0), rows[src[rows].argmax(0)]
    return out, arg


@dl.operator("ScatterMax", reference=reference)
def scatter_max(
    src: dl.In[F],
    index: dl.In[dl.int64],
    out: dl.Out[F],
    arg: dl.Out[dl.int64],
    size: int,
) -> None:
    dl.require(src.ndim == 2 and index.shape == src.shape[:1])
    shape, count = (size, src.shape[1]), len(src)
    best = dl.maximum_at(dl.full(shape, -dl.inf, F), index, src)
    wins = (src == best[index]) | dl.isnan(src)
    rows = dl.where(wins, dl.arange(count, dtype=dl.int32)[:, None], count)
    first = dl.minimum_at(dl.full(shape, count, dl.int32), index, rows)
    out.assign(dl.where(first == count, 0, best))
    arg.assign(first.astype(dl.int64))
