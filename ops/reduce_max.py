"""ReduceMax: the greatest element of the whole tensor, or of each row."""

from typing import Any

import dslc.dsl as dl

from ._dtypes import Real
from ._shapes import reduced_shape


def reduced(x: Any, last_axis: bool, keep_dims: bool) -> Any:
    axis = -1 if last_axis else None
    return x.max(axis, keepdims=keep_dims)


@dl.operator("ReduceMax", reference=reduced)
def reduce_max(
    x: dl.In[Real], y: dl.Out[Real], last_axis: bool = False, keep_dims: bool = False
) -> None:
    y.shape = reduced_shape(x, last_axis, keep_dims)
    if last_axis:
        for row in dl.rows(x):
            y[row] = dl.max(x[row])
    else:
        y[()] = dl.max(x)
