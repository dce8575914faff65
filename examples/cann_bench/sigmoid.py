"""The logistic function."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.bfloat16, dl.float32)


def reference(x: Any) -> Any:
    return 1 / (1 + np.exp(-x))


@dl.operator("Sigmoid", reference=reference)
def sigmoid(x: dl.In[F], y: dl.Out[F]) -> None:
    y.assign(dl.sigmoid(x))
