"""IsClose: |x1 - x2| <= atol + rtol * |x2|, broadcast; both sides are float32."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

T = TypeVar("T", dl.float16, dl.bfloat16, dl.float32, dl.int32)


def close(x1: Any, x2: Any, rtol: float, atol: float, equal_nan: bool) -> Any:
    gap = np.abs(x1.astype(np.float64) - x2).astype(np.float32)
    near = np.isfinite(gap) & (gap <= atol + rtol * np.abs(x2.astype(np.float32)))
    return near | (x1 == x2) | np.isnan(x1) & np.isnan(x2) & equal_nan


@dl.operator("IsClose", reference=close)
def is_close(
    x1: dl.In[T],
    x2: dl.In[T],
    y: dl.Out[dl.bool],
    rtol: float = 1e-5,
    atol: float = 1e-8,
    equal_nan: bool = False,
) -> None:
    for tile in dl.tiles(y):
        a, b = x1[tile], x2[tile]
        span = dl.maximum(a, b) - dl.minimum(a, b)  # of int32s, it may need all 32 bits
        gap = (span.view(dl.uint32) if a.dtype == dl.int32 else span).astype(dl.float32)
        near = (gap < dl.inf) & (gap <= atol + rtol * dl.abs(b.astype(dl.float32)))
        y[tile] = near | (a == b) | dl.isnan(a) & dl.isnan(b) & equal_nan
