"""AsinGrad: dy / sqrt(1 - y * y), the gradient of the arcsine at y."""

from typing import TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.bfloat16, dl.float32)


@dl.operator("AsinGrad", reference=lambda y, dy: dy / np.sqrt(1 - y * y))
def asin_grad(y: dl.In[F], dy: dl.In[F], z: dl.Out[F]) -> None:
    for tile in dl.tiles(z):
        # Factored, since 1 - y * y would cancel near 1.
        z[tile] = dy[tile] / dl.sqrt((1 - y[tile]) * (1 + y[tile]))
