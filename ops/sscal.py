"""sscal: x = alpha * x, for a vector of float32."""

import dslc.dsl as dl

from ._blas import scale


@dl.routine("aclblasSscal", reference=scale)
def sscal(
    n: dl.int32, alpha: dl.HostPtr[dl.float32], x: dl.InOut[dl.float32], incx: dl.int32
) -> None:
    if n <= 0:
        return
    dl.require(alpha is not None and x is not None)
    if incx <= 0 or alpha == 1:
        return
    xs = dl.strided(x, n, incx)
    for tile in dl.tiles(xs):
        xs[tile] *= alpha
