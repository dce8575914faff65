"""cdotc: the dot product of two vectors of complex64, with the first conjugated."""

from typing import Any

import dslc.dsl as dl

from ._blas import dot


def inner(n: int, x: Any, incx: int, y: Any, incy: int, result: Any) -> None:
    dot(n, x.conj() if n > 0 else x, incx, y, incy, result)


@dl.routine(
    "aclblasCdotc",
    reference=inner,
    null_handle="NOT_INITIALIZED",
    c_types={"x": "uint8_t*", "y": "uint8_t*", "result": "uint8_t*"},
)
def cdotc(
    n: dl.int64,
    x: dl.In[dl.complex64],
    incx: dl.int64,
    y: dl.In[dl.complex64],
    incy: dl.int64,
    result: dl.Out[dl.complex64],
) -> None:
    if n > 0:
        result[()] = dl.sum(dl.conj(dl.strided(x, n, incx)) * dl.strided(y, n, incy))
    else:
        result[()] = 0
