"""A mirrored border on both ends of the last axis of an (N, C, W) tensor."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

T = TypeVar("T", dl.int8, dl.float16, dl.float32, dl.int64)


def reference(x: Any, left: int, right: int) -> Any:
    return np.pad(x, ((0, 0), (0, 0), (left, right)), "reflect")


@dl.operator("ReflectPad", reference=reference)
def reflect_pad(x: dl.In[T], y: dl.Out[T], left: int = 1, right: int = 1) -> None:
    y.assign(dl.pad(x, ((0, 0), (0, 0), (left, right)), "reflect"))
