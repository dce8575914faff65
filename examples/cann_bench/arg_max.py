"""The position of the greatest element along an axis."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

T = TypeVar("T", dl.float16, dl.bfloat16, dl.float32, dl.int32, dl.int64)


def reference(input: Any, dim: int, keepdim: bool) -> Any:
    return np.argmax(input, axis=dim, keepdims=keepdim)


@dl.operator("ArgMax", reference=reference)
def arg_max(
    input: dl.In[T], indices: dl.Out[dl.int64], dim: int, keepdim: bool = False
) -> None:
    indices.assign(dl.argmax(input, axis=dim, keepdims=keepdim))
