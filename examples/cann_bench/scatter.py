"""`data`, with `updates` stored or combined at `indices` along `dim`.

The other axes of `indices` may be shorter than those of `data` and of `updates`.
"""

import math
from typing import Any, Literal, TypeVar

import numpy as np

import dslc.dsl as dl

T = TypeVar("T", dl.float16, dl.float32, dl.bfloat16, dl.int32, dl.int64)
N = TypeVar("N", dl.int32, dl.int64)


def reference(data: Any, indices: Any, updates: Any, dim: int, reduce: Any) -> Any:
    size, places = data.shape[dim], list(np.indices(indices.shape, sparse=True))
    inside = (-size <= indices) & (indices < size)
    places[dim] = np.where(inside, indices % max(size, 1), size)
    y, updates = np.insert(data, size, 0, dim), updates[tuple(map(slice, inside.shape))]
    ways = {
        "add": np.add,
        "multiply": np.multiply,
        "amin": np.minimum,
        "amax": np.maximum,
    }
    if reduce in ways:
        ways[reduce].at(y, tuple(places), updates)
    else:
        y[tuple(places)] = updates
    return np.delete(y, size, dim)


@dl.function
def corner(x: Any, shape: Any) -> Any:
    dl.require(len(shape) == x.ndim and all(a <= b for a, b in zip(shape, x.shape)))
    return dl.as_strided(x, shape, [math.prod(x.shape[a + 1 :]) for a in range(x.ndim)])


@dl.operator("Scatter", reference=reference)
def scatter(
    data: dl.In[T],
    indices: dl.In[N],
    updates: dl.In[T],
    y: dl.Out[T],
    dim: int,
    reduce: Literal["update", "add", "multiply", "amin", "amax"] | None = None,
) -> None:
    y.assign(data)
    shape = list(indices.shape)
    shape[dim] = data.shape[dim]
    how = None if reduce == "update" else reduce
    how = dl.minimum if how == "amin" else dl.maximum if how == "amax" else how
    dl.put_along_axis(
        corner(y, shape), indices, corner(updates, indices.shape), dim, how
    )
