"""Softmax over the last axis."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.bfloat16, dl.float32)


def normalised(x: Any) -> Any:
    e = np.exp(x - x.max(axis=-1, keepdims=True, initial=-np.inf))
    return e / e.sum(axis=-1, keepdims=True)


@dl.operator("Softmax", reference=normalised)
def softmax(x: dl.In[F], y: dl.Out[F]) -> None:
    for row in dl.rows(x):
        e = dl.exp(x[row] - dl.max(x[row]))
        y[row] = e / dl.sum(e)
