"""Any order of the axes of a 4-d tensor: axis 0 of the result is axis `a` of `x`."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

T = TypeVar("T", dl.int8, dl.float16, dl.float32, dl.int64)


def reference(x: Any, a: int, b: int, c: int, d: int) -> Any:
    return np.transpose(x, (a, b, c, d))


@dl.operator("Permute", reference=reference)
def permute(
    x: dl.In[T], y: dl.Out[T], a: int = 0, b: int = 2, c: int = 3, d: int = 1
) -> None:
    y.assign(dl.transpose(x, (a, b, c, d)))
