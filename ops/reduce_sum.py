"""ReduceSum: the sum of the whole tensor, or of each row."""

from typing import Any, TypeVar

import dslc.dsl as dl

from ._shapes import reduced_shape

T = TypeVar("T", dl.float16, dl.bfloat16, dl.float32, dl.int32)


def reduced(x: Any, last_axis: bool, keep_dims: bool) -> Any:
    axis = -1 if last_axis else None
    return x.sum(axis, x.dtype, keepdims=keep_dims)


@dl.operator("ReduceSum", reference=reduced)
def reduce_sum(
    x: dl.In[T], y: dl.Out[T], last_axis: bool = False, keep_dims: bool = False
) -> None:
    y.shape = reduced_shape(x, last_axis, keep_dims)
    if last_axis:
        for row in dl.rows(x):
            y[row] = dl.sum(x[row])
    else:
        y[()] = dl.sum(x)
