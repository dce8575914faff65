"""The elements along `dim` that `index` names. Its other axes may be shorter.

Formula: y[i, j, k] = x[i, index[i, j, k], k], for dim = 1

Args:
    x: The tensor that is read.
    index: Positions along `dim`. A negative one counts from the end, and one that is
        out of range gives 0. Along any other axis it is no longer than `x`.
    y: The elements, in the shape of `index`.
    dim: The axis that `index` counts along.
"""

import math
from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

T = TypeVar("T", dl.float16, dl.float32, dl.bfloat16, dl.int8, dl.int32, dl.int64)
N = TypeVar("N", dl.int8, dl.int32, dl.int64)


def reference(x: Any, index: Any, dim: int) -> Any:
    size, index = x.shape[dim], index.astype(np.int64)
    places = list(np.indices(index.shape, sparse=True))
    places[dim] = np.where(
        (-size <= index) & (index < size), index % max(size, 1), size
    )
    return np.insert(x, size, 0, dim)[tuple(places)]


@dl.operator("Gather", reference=reference)
def gather(x: dl.In[T], index: dl.In[N], y: dl.Out[T], dim: int = 0) -> None:
    dl.require(index.ndim == x.ndim and -x.ndim <= dim < x.ndim)
    shape = list(index.shape)
    shape[dim] = x.shape[dim]
    dl.require(all(a <= b for a, b in zip(shape, x.shape)), "`index` must fit in `x`")
    strides = [math.prod(x.shape[axis + 1 :]) for axis in range(x.ndim)]
    y.assign(dl.take_along_axis(dl.as_strided(x, shape, strides), index, dim))
