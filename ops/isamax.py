"""isamax: the first position, from 1, of the greatest magnitude in a vector."""

from typing import Any

import numpy as np

import dslc.dsl as dl

from ._blas import vector


def greatest(n: int, x: Any, incx: int, result: Any) -> None:
    result[0] = 0
    if n > 0 and incx > 0:
        result[0] = 1 if np.isnan(x[0]) else np.nanargmax(abs(vector(x, n, incx))) + 1


@dl.routine("aclblasIsamax", reference=greatest)
def isamax(
    n: dl.int32, x: dl.In[dl.float32], incx: dl.int32, result: dl.Out[dl.int32]
) -> None:
    dl.require(n >= 0)
    if n > 0 and incx > 0:
        # As in Netlib, a NaN wins only in the first place, where nothing exceeds it.
        xs = dl.strided(x, n, incx)
        found = dl.argmax(dl.where(dl.isnan(xs), 0, dl.abs(xs))).astype(dl.int32)
        result[()] = dl.where(dl.isnan(x[0]), 1, found + 1)
    elif result is not None:
        result[()] = 0
