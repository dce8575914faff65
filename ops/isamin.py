"""isamin: the first position, from 1, of the least magnitude in a vector."""

from typing import Any

import numpy as np

import dslc.dsl as dl

from ._blas import vector


def least(n: int, x: Any, incx: int, result: Any) -> None:
    result[0] = 0
    if n > 0 and incx > 0:
        result[0] = np.fmin(abs(vector(x, n, incx)), np.inf).argmin() + 1


@dl.routine("aclblasIsamin", reference=least)
def isamin(
    n: dl.int32, x: dl.In[dl.float32], incx: dl.int32, result: dl.Out[dl.int32]
) -> None:
    dl.require(n >= 0)
    if n > 0 and incx > 0:
        xs = dl.strided(x, n, incx)
        found = dl.argmin(dl.where(dl.isnan(xs), dl.inf, dl.abs(xs)))
        result[()] = found.astype(dl.int32) + 1
    elif result is not None:
        result[()] = 0
