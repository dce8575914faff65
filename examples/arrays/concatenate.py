"""Two tensors joined along an axis."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

T = TypeVar("T", dl.int8, dl.float16, dl.float32, dl.int64)


def reference(x1: Any, x2: Any, dim: int) -> Any:
    return np.concatenate((x1, x2), axis=dim)


@dl.operator("Concatenate", reference=reference)
def concatenate(x1: dl.In[T], x2: dl.In[T], y: dl.Out[T], dim: int = 0) -> None:
    y.assign(dl.concatenate((x1, x2), axis=dim))
