"""What the references of the BLAS routines share."""

from typing import Any


def vector(array: Any, n: int, inc: int) -> Any:
    """A BLAS vector as a NumPy view. A negative increment starts at the far end."""
    return array[:: abs(inc)][: max(n, 0)][:: 1 if inc > 0 else -1]


def scale(n: int, alpha: complex, x: Any, incx: int) -> None:
    if incx > 0 and alpha != 1:
        vector(x, n, incx)[:] *= alpha


def axpy(n: int, alpha: complex, x: Any, incx: int, y: Any, incy: int) -> None:
    if alpha != 0:
        vector(y, n, incy)[:] += alpha * vector(x, n, incx)
