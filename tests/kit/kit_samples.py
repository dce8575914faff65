"""Right operators. The first two have every layout of an operator's kernels."""

import numpy as np

import dslc.dsl as dl

f32 = dl.float32


@dl.operator("Difference", reference=lambda a, b: a - b)
def difference(a: dl.In[f32], b: dl.In[f32], y: dl.Out[f32]) -> None:
    for tile in dl.tiles(y):
        y[tile] = a[tile] - b[tile]


@dl.operator("BelowMax", reference=lambda x: x - x.max(-1, keepdims=True))
def below_max(x: dl.In[f32], y: dl.Out[f32]) -> None:
    dl.require(x.ndim >= 1 and x.shape[-1] > 0)
    for row in dl.rows(x):
        y[row] = x[row] - dl.max(x[row])


@dl.operator("SqrtGrad", reference=lambda y, dy: np.where(dy != 0, 0.5 * dy / y, 0))
def sqrt_grad(y: dl.In[f32], dy: dl.In[f32], z: dl.Out[f32]) -> None:
    dl.require(y.shape == dy.shape)
    z[...] = dl.where(dy != 0, 0.5 * dy / y, 0)


@dl.operator("Tiny", reference=np.negative)
def tiny(x: dl.In[f32], y: dl.Out[f32]) -> None:
    dl.require(x.size <= 4)
    y[...] = -x
