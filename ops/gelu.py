"""Gelu: x times the normal distribution function of x, without approximation."""

import math
from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.bfloat16, dl.float32)


def gated(x: Any) -> Any:
    return 0.5 * x * np.vectorize(math.erfc, otypes=[float])(-x / math.sqrt(2))


@dl.operator("Gelu", reference=gated)
def gelu(x: dl.In[F], y: dl.Out[F]) -> None:
    for tile in dl.tiles(y):
        # erfc, since 1 + erf would cancel for negative x.
        y[tile] = 0.5 * x[tile] * dl.erfc(x[tile] * -math.sqrt(0.5))
