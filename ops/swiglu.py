"""SwiGlu: a * sigmoid(a) * b, where a and b are the halves of the last axis."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.bfloat16, dl.float32)


def gated(x: Any) -> Any:
    a, b = np.split(x, 2, axis=-1)
    return a / (1 + np.exp(-a)) * b


@dl.operator("SwiGlu", reference=gated)
def swiglu(x: dl.In[F], y: dl.Out[F], dim: int = -1) -> None:
    dl.require(dim in (-1, x.ndim - 1), "only the last axis can be split")
    dl.require(x.shape[-1] % 2 == 0, "the last axis must have an even length")
    half = x.shape[-1] // 2
    y.shape = (*x.shape[:-1], half)
    for row in dl.rows(y):
        a, b = x[row, :half], x[row, half:]
        y[row] = a * dl.sigmoid(a) * b
