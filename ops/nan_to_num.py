"""NanToNum: replaces NaN and the infinities, by default with 0 and the extremes."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.bfloat16, dl.float32)
LARGEST = 3.4028234663852886e38  # float32's; it stands for that of the tensor's type


def replaced(x: Any, nan: float, posinf: float, neginf: float, dtype: Any) -> Any:
    most = {"float16": 65504.0, "bfloat16": 255 * 2.0**120}.get(dtype.name, LARGEST)
    high = most if posinf == LARGEST else posinf
    low = -most if neginf == -LARGEST else neginf
    return np.nan_to_num(x, nan=nan, posinf=high, neginf=low)


@dl.operator("NanToNum", reference=replaced)
def nan_to_num(
    x: dl.In[F],
    y: dl.Out[F],
    nan: float = 0.0,
    posinf: float = LARGEST,
    neginf: float = -LARGEST,
) -> None:
    high = dl.finfo(F).max if posinf == LARGEST else posinf
    low = dl.finfo(F).min if neginf == -LARGEST else neginf
    for tile in dl.tiles(y):
        v = x[tile]
        bounded = dl.where(v == dl.inf, high, dl.where(v == -dl.inf, low, v))
        y[tile] = dl.where(dl.isnan(v), nan, bounded)
