"""caxpy: y = alpha * x + y, for vectors of complex64."""

import dslc.dsl as dl

from ._blas import axpy


@dl.routine("aclblasCaxpy", reference=axpy)
def caxpy(
    n: dl.int64,
    alpha: dl.complex64,
    x: dl.In[dl.complex64],
    incx: dl.int64,
    y: dl.InOut[dl.complex64],
    incy: dl.int64,
) -> None:
    if n <= 0:
        return
    dl.require(x is not None and y is not None and incx != 0 and incy != 0)
    if alpha != 0:  # otherwise not even a NaN in x reaches y
        xs, ys = dl.strided(x, n, incx), dl.strided(y, n, incy)
        for tile in dl.tiles(ys):
            ys[tile] += alpha * xs[tile]
