"""Exponentials that sum to 1 along an axis."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.bfloat16, dl.float32)


def reference(x: Any, dim: int) -> Any:
    e = np.exp(x - x.max(dim, keepdims=True, initial=-np.inf))
    return e / e.sum(dim, keepdims=True)


@dl.operator("Softmax", reference=reference)
def softmax(x: dl.In[F], y: dl.Out[F], dim: int = -1) -> None:
    e = dl.exp(x - dl.max(x, axis=dim, keepdims=True))
    y.assign(e / dl.sum(e, axis=dim, keepdims=True))
