"""The greater of two, with broadcasting."""

from typing import TypeVar

import numpy as np

import dslc.dsl as dl

T = TypeVar("T", dl.float16, dl.bfloat16, dl.float32, dl.int8, dl.int32, dl.int64)


@dl.operator("Maximum", reference=np.maximum)
def maximum(x1: dl.In[T], x2: dl.In[T], y: dl.Out[T]) -> None:
    y.assign(dl.maximum(x1, x2))
