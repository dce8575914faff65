"""The sum along an axis that each call chooses."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.bfloat16, dl.float32)


def reference(x: Any, dim: int, keepdim: bool) -> Any:
    return np.sum(x, axis=dim, keepdims=keepdim)


@dl.operator("Sum", reference=reference)
def sum_along(x: dl.In[F], y: dl.Out[F], dim: int = -1, keepdim: bool = False) -> None:
    y.assign(dl.sum(x, axis=dim, keepdims=keepdim))
