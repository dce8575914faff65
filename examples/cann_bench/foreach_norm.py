"""The vector norm of order `scalar` of each tensor of a list."""

import math
from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.bfloat16, dl.float32)
DOMAIN = {"scalar": [0.0, 1.0, 2.0, 2.5, np.inf]}


def reference(x: Any, scalar: float) -> Any:
    return [np.linalg.norm(each.ravel(), scalar) for each in x]


@dl.function
def norm(size: dl.Value, order: dl.Value) -> dl.Value:
    if math.isinf(order):
        return dl.max(size) if order > 0 else dl.min(size)
    if order == 0:
        return dl.sum((size != 0).astype(size.dtype))
    if order == 2:
        return dl.sqrt(dl.sum(size * size))
    return dl.sum(size) if order == 1 else dl.sum(size**order) ** (1 / order)


@dl.operator("ForeachNorm", reference=reference, domain=DOMAIN)
def foreach_norm(x: list[dl.In[F]], y: list[dl.Out[F]], scalar: float) -> None:
    y.assign([norm(dl.abs(each), scalar) for each in x])
