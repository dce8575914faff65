"""cdotu: the dot product of two vectors of complex64, with neither conjugated."""

import dslc.dsl as dl

from ._blas import dot


@dl.routine(
    "aclblasCdotu",
    reference=dot,
    null_handle="NOT_INITIALIZED",
    c_types={"x": "uint8_t*", "y": "uint8_t*", "result": "uint8_t*"},
)
def cdotu(
    n: dl.int64,
    x: dl.In[dl.complex64],
    incx: dl.int64,
    y: dl.In[dl.complex64],
    incy: dl.int64,
    result: dl.Out[dl.complex64],
) -> None:
    if n > 0:
        result[()] = dl.sum(dl.strided(x, n, incx) * dl.strided(y, n, incy))
    else:
        result[()] = 0
