"""ccopy as its design has it: one pass over the real parts, one over the imaginary."""

import dslc.dsl as dl
from dslc.ops.scopy import copy, copy_vector


@dl.routine("aclblasCcopyTwoPass", reference=copy_vector)
def two_pass_ccopy(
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
    source = x.view(dl.float32)
    target = y.view(dl.float32)
    if incx == 1 and incy == 1:
        copy(source[: 2 * n], target[: 2 * n])
    else:
        copy(dl.strided(source, n, 2 * incx), dl.strided(target, n, 2 * incy))
        copy(dl.strided(source[1:], n, 2 * incx), dl.strided(target[1:], n, 2 * incy))
