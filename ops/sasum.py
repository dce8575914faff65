"""sasum: the sum of the magnitudes of a vector of float32."""

from typing import Any

import dslc.dsl as dl

from ._blas import vector


def asum(n: int, x: Any, incx: int, result: Any) -> None:
    result[0] = abs(vector(x, n, incx)).sum() if n > 0 and incx > 0 else 0


@dl.routine("aclblasSasum", reference=asum, null_handle="NOT_INITIALIZED")
def sasum(
    n: dl.int32, x: dl.In[dl.float32], incx: dl.int32, result: dl.Out[dl.float32]
) -> None:
    if n > 0 and incx > 0:
        result[()] = dl.sum(dl.abs(dl.strided(x, n, incx)))
    else:
        result[()] = 0
