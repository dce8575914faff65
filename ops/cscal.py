"""cscal: x = alpha * x, for a vector of complex64."""

import dslc.dsl as dl

from ._blas import scale


@dl.routine("aclblasCscal", reference=scale)
def cscal(
    n: dl.int64, alpha: dl.complex64, x: dl.InOut[dl.complex64], incx: dl.int64
) -> None:
    if n <= 0:
        return
    dl.require(x is not None)
    if incx <= 0 or alpha == 1:
        return
    xs = dl.strided(x, n, incx)
    for tile in dl.tiles(xs):
        xs[tile] *= alpha
