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


def swap(n: int, x: Any, incx: int, y: Any, incy: int) -> None:
    xs, ys = vector(x, n, incx), vector(y, n, incy)
    xs[:], ys[:] = ys.copy(), xs.copy()


def dot(n: int, x: Any, incx: int, y: Any, incy: int, result: Any) -> None:
    result[0] = (vector(x, n, incx) * vector(y, n, incy)).sum() if n > 0 else 0


def rotate(n: int, x: Any, incx: int, y: Any, incy: int, c: float, s: float) -> None:
    xs, ys = vector(x, n, incx), vector(y, n, incy)
    xs[:], ys[:] = c * xs + s * ys, c * ys - s * xs
