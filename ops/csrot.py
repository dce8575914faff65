"""csrot: a real plane rotation of two vectors of complex64."""

from typing import Any

import dslc.dsl as dl

from ._blas import rotate


def rotate_parts(
    n: int, x: Any, incx: int, y: Any, incy: int, c: float, s: float
) -> None:
    rotate(n, x.real, incx, y.real, incy, c, s)
    rotate(n, x.imag, incx, y.imag, incy, c, s)


@dl.routine("aclblasCsrot", reference=rotate_parts)
def csrot(
    n: dl.int64,
    x: dl.InOut[dl.complex64],
    incx: dl.int64,
    y: dl.InOut[dl.complex64],
    incy: dl.int64,
    c: dl.float32,
    s: dl.float32,
) -> None:
    if n <= 0:
        return
    xs, ys = dl.strided(x, n, incx), dl.strided(y, n, incy)
    for tile in dl.tiles(ys):
        xs[tile], ys[tile] = c * xs[tile] + s * ys[tile], c * ys[tile] - s * xs[tile]
