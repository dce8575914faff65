"""csscal: x = alpha * x, for a real alpha and a vector of complex64."""

from typing import Any

import dslc.dsl as dl

from ._blas import scale


def scale_parts(n: int, alpha: float, x: Any, incx: int) -> None:
    for part in (x.real, x.imag):
        scale(n, alpha, part, incx)


@dl.routine("aclblasCsscal", reference=scale_parts)
def csscal(
    n: dl.int64, alpha: dl.float32, x: dl.InOut[dl.complex64], incx: dl.int64
) -> None:
    if n <= 0:
        return
    dl.require(x is not None)
    if incx <= 0 or alpha == 1:
        return
    xs = dl.strided(x, n, incx)
    for tile in dl.tiles(xs):
        xs[tile] *= alpha
