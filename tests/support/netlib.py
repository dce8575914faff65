"""Netlib's reference BLAS (Debian's libblas3), as the judge of our BLAS routines."""

import ctypes
import functools
import glob
import warnings

import numpy as np


@functools.cache
def library():
    """The reference library, or None. Not `libblas.so.3`, which may be OpenBLAS."""
    paths = glob.glob("/usr/lib/*/blas/libblas.so.3")
    return ctypes.CDLL(paths[0]) if paths else None


def cblas(name, *arguments, restype=None):
    """Calls `cblas_<name>`. Arrays go by pointer, floats as float, integers as int."""
    function = getattr(library(), f"cblas_{name}")
    function.restype = restype
    return function(*map(_c_value, arguments))


def copy(n, x, incx, y, incy):
    """scopy or ccopy, by the arrays' type. Without Netlib, warns and uses NumPy."""
    if library() is not None:
        cblas("ccopy" if x.dtype == np.complex64 else "scopy", n, x, incx, y, incy)
        return
    warnings.warn("libblas3 is missing: comparing with NumPy slicing", stacklevel=1)
    if n > 0:
        vector(y, n, incy)[:] = vector(x, n, incx)


def span(n, inc):
    """How many elements an array needs to hold a BLAS vector."""
    return 1 + (n - 1) * abs(inc) if n > 0 else 0


def vector(array, n, inc):
    """A BLAS vector as a NumPy view: a negative increment starts at the far end."""
    return array[: span(n, inc)][::inc]


def _c_value(value):
    if isinstance(value, np.ndarray):
        assert value.flags.c_contiguous
        return ctypes.c_void_p(value.ctypes.data)
    if isinstance(value, float | np.floating):
        return ctypes.c_float(value)
    return ctypes.c_int(value)
