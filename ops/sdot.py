"""sdot: the dot product of two vectors of float32."""

import dslc.dsl as dl

from ._blas import dot


@dl.routine("aclblasSdot", reference=dot)
def sdot(
    n: dl.int64,
    x: dl.In[dl.float32],
    incx: dl.int64,
    y: dl.In[dl.float32],
    incy: dl.int64,
    result: dl.Out[dl.float32],
) -> None:
    if n > 0:
        result[()] = dl.sum(dl.strided(x, n, incx) * dl.strided(y, n, incy))
    elif result is not None:
        result[()] = 0
