"""A stable sort along an axis that each call chooses."""

from typing import Any

import numpy as np

import dslc.dsl as dl


def reference(x: Any, dim: int) -> Any:
    return np.sort(x, axis=dim, kind="stable")


@dl.operator("Sort", reference=reference)
def sort(x: dl.In[dl.float32], y: dl.Out[dl.float32], dim: int = -1) -> None:
    y.assign(dl.sort(x, axis=dim))
