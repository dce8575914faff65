"""scnrm2: the Euclidean norm of a complex64 vector, without overflow or underflow."""

from typing import Any

import dslc.dsl as dl

from ._blas import vector
from .snrm2 import euclidean


def norm(n: int, x: Any, incx: int, result: Any) -> None:
    result[0] = 0
    if n > 0:
        xs = vector(x, n, incx)
        result[0] = (xs.real**2 + xs.imag**2).sum() ** 0.5


@dl.routine(
    "aclblasScnrm2",
    reference=norm,
    null_handle="NOT_INITIALIZED",
    c_types={"x": "aclblasComplex*"},
)
def scnrm2(
    n: dl.int64, x: dl.In[dl.complex64], incx: dl.int64, result: dl.Out[dl.float32]
) -> None:
    if n <= 0:
        result[()] = 0
    else:
        result[()] = euclidean(dl.strided(x, n, abs(incx)))
