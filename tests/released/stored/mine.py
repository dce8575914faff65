"""A user's operators, as they were when the files beside this one were written."""

import numpy as np

import dslc.dsl as dl


@dl.operator("Blend", reference=lambda x, y, weight: x * weight + y)
def blend(
    x: dl.In[dl.float32],
    y: dl.In[dl.float32],
    z: dl.Out[dl.float32],
    weight: float = 3.0,
) -> None:
    for tile in dl.tiles(z):
        z[tile] = x[tile] * weight + y[tile]


@dl.operator("Squash", reference=lambda x: np.where(x > 0, np.tanh(x), np.exp(x) - 1))
def squash(x: dl.In[dl.float16], y: dl.Out[dl.float16]) -> None:
    for tile in dl.tiles(y):
        y[tile] = dl.where(x[tile] > 0, dl.tanh(x[tile]), dl.exp(x[tile]) - 1)


@dl.operator("Lower", reference=lambda x, w: (x - x.max(-1, keepdims=True)) * w)
def lower(x: dl.In[dl.float32], w: dl.In[dl.float32], y: dl.Out[dl.float32]) -> None:
    for row in dl.rows(x):
        y[row] = (x[row] - dl.max(x[row])) * w[row]


@dl.operator("Energy", reference=lambda x: (x * x).sum())
def energy(x: dl.In[dl.float32], y: dl.Out[dl.float32]) -> None:
    y.shape = ()
    y[()] = dl.sum(x * x)


@dl.kernel
def twice(x: dl.InOut[dl.float32]) -> None:
    values = dl.queue(dl.float32, buffers=1)
    doubled = dl.queue(dl.float32, buffers=3)
    for tile in dl.tiles(x):
        with dl.copy_in:
            values[:] = x[tile]
        with dl.compute:
            doubled[:] = values + values
        with dl.copy_out:
            x[tile] = doubled


@dl.operator("Double", reference=lambda x: x + x)
def double(x: dl.InOut[dl.float32]) -> None:
    twice(x)


@dl.operator("Wrong", reference=lambda x: x + 1)
def wrong(x: dl.In[dl.float32], y: dl.Out[dl.float32]) -> None:
    for tile in dl.tiles(y):
        y[tile] = x[tile] + 2
