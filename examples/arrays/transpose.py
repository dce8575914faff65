"""The transpose of a matrix."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

T = TypeVar("T", dl.int8, dl.float16, dl.float32, dl.int64)


def reference(x: Any) -> Any:
    return np.transpose(x)


@dl.operator("Transpose", reference=reference)
def transpose(x: dl.In[T], y: dl.Out[T]) -> None:
    dl.require(x.ndim == 2, "x must be a matrix")
    y.assign(x.T)
