"""sscal: x = alpha * x, for a vector of float32."""

from typing import Any

import dslc.dsl as dl

from ._blas import vector


def scale(n: int, alpha: float, x: Any, incx: int) -> None:
    if incx > 0 and alpha != 1:
        vector(x, n, incx)[:] *= alpha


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
