"""The running sum along an axis that each call chooses."""

from typing import Any

import numpy as np

import dslc.dsl as dl


def reference(x: Any, dim: int) -> Any:
    return np.cumsum(x, axis=dim)


@dl.operator("Cumsum", reference=reference)
def cumsum(x: dl.In[dl.float32], y: dl.Out[dl.float32], dim: int = -1) -> None:
    y.assign(dl.cumsum(x, axis=dim))
