"""Right operators that, between them, have every layout of an operator's kernels."""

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
