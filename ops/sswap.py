"""sswap: exchanges two vectors of float32. It keeps bits."""

import dslc.dsl as dl

from ._blas import swap


@dl.routine("aclblasSswap", reference=swap)
def sswap(
    n: dl.int32,
    x: dl.InOut[dl.float32],
    incx: dl.int32,
    y: dl.InOut[dl.float32],
    incy: dl.int32,
) -> None:
    if n <= 0:
        return
    xs, ys = dl.strided(x, n, incx), dl.strided(y, n, incy)
    for tile in dl.tiles(ys):
        xs[tile], ys[tile] = ys[tile], xs[tile]
