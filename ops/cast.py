"""Cast: x as the type of y. Casts to integers truncate and saturate; NaN gives 0."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

T = TypeVar(
    "T",
    dl.float16,
    dl.bfloat16,
    dl.float32,
    dl.float64,
    dl.int8,
    dl.uint8,
    dl.int16,
    dl.int32,
    dl.int64,
    dl.bool,
)
U = TypeVar(
    "U",
    dl.float16,
    dl.bfloat16,
    dl.float32,
    dl.float64,
    dl.int8,
    dl.uint8,
    dl.int16,
    dl.int32,
    dl.int64,
    dl.bool,
)


def converted(x: Any, dtype: Any) -> Any:
    if x.dtype.kind in "iu" and dtype.kind in "iu":
        return np.clip(x.astype(np.int64), np.iinfo(dtype).min, np.iinfo(dtype).max)
    if x.dtype.kind in "iu" and dtype.name == "bfloat16":
        return x.astype(np.float32)  # as ml_dtypes and PyTorch do
    return x  # a reference's result is rounded, or truncated, to the output's type


@dl.operator("Cast", reference=converted)
def cast(x: dl.In[T], y: dl.Out[U], dst_type: dl.GraphOnly[int] = 0) -> None:
    for tile in dl.tiles(y):
        y[tile] = x[tile].astype(U)
