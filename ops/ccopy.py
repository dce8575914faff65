"""ccopy: y = x, for vectors of complex64."""

import dslc.dsl as dl

from .scopy import copy, copy_vector


@dl.routine("aclblasCcopy", reference=copy_vector)
def ccopy(
    n: dl.int32,
    x: dl.In[dl.complex64],
    incx: dl.int32,
    y: dl.Out[dl.complex64],
    incy: dl.int32,
) -> None:
    dl.require(n >= 0)
    if n == 0:
        return
    dl.require(x is not None and y is not None)
    dl.require(incx != 0 and incy != 0)
    if incx == 1 and incy == 1:
        copy(x.view(dl.float32)[: 2 * n], y.view(dl.float32)[: 2 * n])
    else:
        copy(dl.strided(x, n, incx), dl.strided(y, n, incy))
