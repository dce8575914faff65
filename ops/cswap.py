"""cswap: exchanges two vectors of complex64. It keeps bits."""

import dslc.dsl as dl

from ._blas import swap


@dl.routine("aclblasCswap", reference=swap)
def cswap(
    n: dl.int64,
    x: dl.InOut[dl.complex64],
    incx: dl.int64,
    y: dl.InOut[dl.complex64],
    incy: dl.int64,
) -> None:
    if n <= 0:
        return
    xs, ys = dl.strided(x, n, incx), dl.strided(y, n, incy)
    for tile in dl.tiles(ys):
        xs[tile], ys[tile] = ys[tile], xs[tile]
