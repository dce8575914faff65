"""scopy: y = x, for vectors of float32."""

from typing import Any, TypeVar

import dslc.dsl as dl

T = TypeVar("T")


def copy_vector(n: int, x: Any, incx: int, y: Any, incy: int) -> None:
    y[:: abs(incy)][:n] = x[:: abs(incx)][:n][:: 1 if incx * incy > 0 else -1]


@dl.kernel
def copy(x: dl.In[T], y: dl.Out[T]) -> None:
    values = dl.queue(T)
    for tile in dl.tiles(y):
        with dl.copy_in:
            values[:] = x[tile]
        with dl.copy_out:
            y[tile] = values


@dl.routine("aclblasScopy", reference=copy_vector)
def scopy(
    n: dl.int32,
    x: dl.In[dl.float32],
    incx: dl.int32,
    y: dl.Out[dl.float32],
    incy: dl.int32,
) -> None:
    dl.require(n >= 0)
    if n == 0:
        return
    dl.require(x is not None and y is not None)
    dl.require(incx != 0 and incy != 0)
    copy(dl.strided(x, n, incx), dl.strided(y, n, incy))
