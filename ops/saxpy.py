"""saxpy: y = alpha * x + y, for vectors of float32."""

import dslc.dsl as dl

from ._blas import axpy


@dl.routine("aclblasSaxpy", reference=axpy)
def saxpy(
    n: dl.int32,
    alpha: dl.HostPtr[dl.float32],
    x: dl.In[dl.float32],
    incx: dl.int32,
    y: dl.InOut[dl.float32],
    incy: dl.int32,
) -> None:
    if n <= 0:
        return
    dl.require(x is not None and y is not None and incx != 0 and incy != 0)
    if alpha != 0:  # otherwise not even a NaN in x reaches y
        xs, ys = dl.strided(x, n, incx), dl.strided(y, n, incy)
        for tile in dl.tiles(ys):
            ys[tile] += alpha * xs[tile]
