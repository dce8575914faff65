"""srot: a plane rotation of two vectors of float32."""

import dslc.dsl as dl

from ._blas import rotate


@dl.routine("aclblasSrot", reference=rotate)
def srot(
    n: dl.int32,
    x: dl.InOut[dl.float32],
    incx: dl.int32,
    y: dl.InOut[dl.float32],
    incy: dl.int32,
    c: dl.AnyPtr[dl.float32],
    s: dl.AnyPtr[dl.float32],
) -> None:
    if n <= 0:
        return
    xs, ys = dl.strided(x, n, incx), dl.strided(y, n, incy)
    for tile in dl.tiles(ys):
        xs[tile], ys[tile] = c * xs[tile] + s * ys[tile], c * ys[tile] - s * xs[tile]
