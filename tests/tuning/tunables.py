"""Small operators to tune. Tests work on copies, since tuning writes beside them."""

import dslc.dsl as dl


@dl.operator("Blend", reference=lambda x, y: x * 3 + y)
def blend(x: dl.In[dl.float32], y: dl.In[dl.float32], z: dl.Out[dl.float32]) -> None:
    for tile in dl.tiles(z):
        z[tile] = x[tile] * 3 + y[tile]


@dl.operator("Lower", reference=lambda x: x - x.max(-1, keepdims=True))
def lower(x: dl.In[dl.float32], y: dl.Out[dl.float32]) -> None:
    for row in dl.rows(x):
        y[row] = x[row] - dl.max(x[row])


@dl.kernel
def twice(x: dl.InOut[dl.float32]) -> None:
    values = dl.queue(dl.float32, buffers=1)
    doubled = dl.queue(dl.float32, buffers=1)
    for tile in dl.tiles(x):
        with dl.copy_in:
            values[:] = x[tile]
        with dl.compute:
            doubled[:] = values + values
        with dl.copy_out:
            x[tile] = doubled


@dl.routine("aclblasSdouble")
def sdouble(n: dl.int32, x: dl.InOut[dl.float32], incx: dl.int32) -> None:
    twice(dl.strided(x, n, incx))
