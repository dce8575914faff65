"""Each matrix with zeros below a diagonal: 0 is the main one, and 1 the next above."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

T = TypeVar("T", dl.float16, dl.float32, dl.int16, dl.int32)


def reference(x: Any, diagonal: int) -> Any:
    return np.triu(x, np.clip(diagonal, -x.shape[-2], x.shape[-1]))


@dl.operator("Triu", reference=reference)
def triu(x: dl.In[T], y: dl.Out[T], diagonal: int = 0) -> None:
    rows, columns = x.shape[-2], x.shape[-1]
    right = (
        dl.arange(columns, dtype=dl.int32) - dl.arange(rows, dtype=dl.int32)[:, None]
    )
    y.assign(dl.where(right >= min(max(diagonal, -rows), columns), x, 0))
