"""Where the first greatest element lies along an axis. A NaN counts as the greatest."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.bfloat16, dl.float32)


def reference(x: Any, dim: int) -> Any:
    return np.argmax(x, axis=dim)


@dl.operator("ArgMax", reference=reference)
def argmax(x: dl.In[F], y: dl.Out[dl.int64], dim: int = -1) -> None:
    y.assign(dl.argmax(x, axis=dim))
