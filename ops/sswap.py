"""sswap: exchanges two vectors of float32. It keeps bits."""

from typing import Any

import dslc.dsl as dl

from ._blas import vector


def swap(n: int, x: Any, incx: int, y: Any, incy: int) -> None:
    xs, ys = vector(x, n, incx), vector(y, n, incy)
    xs[:], ys[:] = ys.copy(), xs.copy()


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
