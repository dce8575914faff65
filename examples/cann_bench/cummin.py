"""The least element so far along an axis, and the last position at which it stood."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

T = TypeVar("T", dl.float16, dl.bfloat16, dl.float32, dl.int32)


def reference(input: Any, dim: int) -> Any:
    values = np.minimum.accumulate(input, dim)
    places = np.indices(input.shape)[dim] * ((input == values) | (input != input))
    return values, np.maximum.accumulate(places, dim)


@dl.operator("Cummin", reference=reference)
def cummin(
    input: dl.In[T], values: dl.Out[T], indices: dl.Out[dl.int64], dim: int
) -> None:
    least = dl.cummin(input, dim)
    along = dl.arange(input.shape[dim], dtype=dl.int32)
    places = along.reshape([-1] + [1] * (input.ndim - 1 - dim % input.ndim))
    is_new = (input == least) | (input != input)
    values.assign(least)
    indices.assign(dl.cummax(dl.where(is_new, places, 0), dim).astype(dl.int64))
