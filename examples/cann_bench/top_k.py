"""The k largest or smallest elements along an axis, and their positions."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

T = TypeVar(
    "T", dl.int8, dl.uint8, dl.int32, dl.int64, dl.float16, dl.float32, dl.bfloat16
)


def reference(x: Any, k: int, dim: int, largest: bool) -> Any:
    order = np.argsort(x, dim, kind="stable")
    if largest:  # the earlier of equal elements still comes first
        backwards = np.argsort(np.flip(x, dim), dim, kind="stable")
        order = x.shape[dim] - 1 - np.flip(backwards, dim)
    best = np.take(order, np.arange(k), dim)
    return np.take_along_axis(x, best, dim), best


@dl.operator("TopK", reference=reference, domain={"k": (1, 8)})
def top_k(
    x: dl.In[T],
    y: dl.Out[T],
    idx: dl.Out[dl.int64],
    k: int,
    dim: int,
    largest: bool = True,
) -> None:
    values, positions = dl.topk(x, k, dim, largest)
    y.assign(values)
    idx.assign(positions)
