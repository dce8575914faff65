"""The axes in another order."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

INTEGERS = (dl.int8, dl.int16, dl.int32, dl.int64)
T = TypeVar("T", *INTEGERS, dl.float16, dl.bfloat16, dl.float32)


def reference(x: Any, perm: Any) -> Any:
    return np.transpose(x, perm)


@dl.operator("Transpose", reference=reference)
def transpose(x: dl.In[T], y: dl.Out[T], perm: list[int]) -> None:
    y.assign(dl.transpose(x, perm))
