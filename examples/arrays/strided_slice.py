"""`start:stop:step` along an axis, by Python's rules for a slice."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

T = TypeVar("T", dl.int8, dl.float16, dl.float32, dl.int64)


def reference(x: Any, dim: int, start: int, stop: int, step: int) -> Any:
    return np.take(x, np.arange(x.shape[dim])[start:stop:step], axis=dim)


@dl.operator("StridedSlice", reference=reference)
def strided_slice(
    x: dl.In[T], y: dl.Out[T], dim: int, start: int, stop: int, step: int = 1
) -> None:
    y.assign(dl.slice_axis(x, dim, start, stop, step))
