"""snrm2: the Euclidean norm of a vector of float32, without overflow or underflow."""

from typing import Any

import dslc.dsl as dl

from ._blas import vector

# One pass sums the squares at three scales. With this factor the least subnormal has a
# normal square, and 2 ** 31 squares of the largest float have a finite sum.
SCALE = 2.0**86


def norm(n: int, x: Any, incx: int, result: Any) -> None:
    result[0] = (vector(x, n, incx) ** 2).sum() ** 0.5 if n > 0 and incx > 0 else 0


@dl.function
def root_of_squares(xs: dl.Value) -> dl.Value:
    if xs.dtype == dl.complex64:
        return dl.sqrt(dl.sum(dl.real(xs) ** 2 + dl.imag(xs) ** 2))
    return dl.sqrt(dl.sum(xs * xs))


@dl.function
def euclidean(xs: dl.Value) -> dl.Value:
    plain = root_of_squares(xs)
    large = root_of_squares(xs / SCALE) * SCALE
    small = root_of_squares(xs * SCALE) / SCALE
    return dl.where(plain == dl.inf, large, dl.where(plain < 2**-30, small, plain))


@dl.routine("aclblasSnrm2", reference=norm, null_handle="NOT_INITIALIZED")
def snrm2(
    n: dl.int32, x: dl.In[dl.float32], incx: dl.int32, result: dl.Out[dl.float32]
) -> None:
    if n <= 0 or incx <= 0:
        result[()] = 0
    else:
        result[()] = euclidean(dl.strided(x, n, incx))
