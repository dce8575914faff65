"""sdot: the dot product of two vectors of float32."""

from typing import Any

import dslc.dsl as dl

from ._blas import vector


def dot(n: int, x: Any, incx: int, y: Any, incy: int, result: Any) -> None:
    result[0] = (vector(x, n, incx) * vector(y, n, incy)).sum() if n > 0 else 0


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
