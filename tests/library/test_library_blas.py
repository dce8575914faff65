"""The BLAS routines against Netlib, and their statuses as ops-blas has them."""

import ctypes
import itertools
import re

import numpy as np
import pytest

import dslc
from dslc.arrays import random_array
from dslc.precision import compare
from dslc.runtime.acl import load_library
from support import netlib
from support.data import assert_same_bits, random_bits
from support.operators import load, shrunk

needs_netlib = pytest.mark.skipif(netlib.library() is None, reason="needs libblas3")

SIZES = (-1, 0, 1, 9, 1000, 20001)
INCREMENTS = (1, -1, 2, -3, 17)
PAIRS = list(itertools.product(INCREMENTS, repeat=2))


def vector(n, inc, dtype=np.float32, seed=0):
    size = (netlib.span(n, inc) + 2,)
    return random_array(np.random.default_rng(seed), size, np.dtype(dtype))


def routine(name, soc):
    """On a chip so small that a few thousand elements take several tiles a core."""
    return shrunk(load(name, soc), cores=3, ub_bytes=32768)


def scalar(name, alpha):
    """As cblas takes it: a complex one by pointer."""
    return np.array([alpha], np.complex64) if name[0] == "c" else float(alpha)


def assert_agrees(actual, expected, before):
    assert compare(actual, expected, exact=False).passed
    untouched = expected == before
    assert_same_bits(actual[untouched], before[untouched])


def reduced(name, soc, *arguments):
    result = np.full(1, 7, np.float32)
    routine(name, soc)(*arguments, result)
    return result[0], netlib.cblas(name, *arguments, restype=ctypes.c_float)


@needs_netlib
@pytest.mark.parametrize("n", SIZES)
def test_sswap(n, soc):
    for incx, incy in PAIRS:
        x = random_bits(netlib.span(n, incx) + 2, np.float32)
        y = random_bits(netlib.span(n, incy) + 2, np.float32, seed=1)
        their_x, their_y = x.copy(), y.copy()
        routine("sswap", soc)(n, x, incx, y, incy)
        netlib.cblas("sswap", n, their_x, incx, their_y, incy)
        assert_same_bits(x, their_x)
        assert_same_bits(y, their_y)


@needs_netlib
@pytest.mark.parametrize(
    ("name", "alpha"),
    [("sscal", -2.3), ("sscal", 0), ("cscal", 0.3 - 2j), ("cscal", 0)],
)
def test_scal(name, alpha, soc):
    for n, inc in itertools.product(SIZES, (*INCREMENTS, 0)):
        before = vector(n, inc, np.complex64 if name[0] == "c" else np.float32)
        before[0] = np.inf if n == 9 else before[0]  # 0 times it is NaN
        x, theirs = before.copy(), before.copy()
        routine(name, soc)(n, alpha, x, inc)
        netlib.cblas(name, n, scalar(name, alpha), theirs, inc)
        assert_agrees(x, theirs, before)


@needs_netlib
@pytest.mark.parametrize(
    ("name", "alpha"),
    [("saxpy", -2.3), ("saxpy", 0), ("caxpy", 0.3 - 2j), ("caxpy", 0)],
)
def test_axpy(name, alpha, soc):
    dtype = np.complex64 if name[0] == "c" else np.float32
    for n, (incx, incy) in itertools.product(SIZES, PAIRS):
        x, before = vector(n, incx, dtype), vector(n, incy, dtype, seed=1)
        x[0] = np.nan  # which an alpha of 0 must not spread
        y, theirs = before.copy(), before.copy()
        routine(name, soc)(n, alpha, x, incx, y, incy)
        netlib.cblas(name, n, scalar(name, alpha), x, incx, theirs, incy)
        assert_agrees(y, theirs, before)


@needs_netlib
@pytest.mark.parametrize("n", SIZES)
def test_sdot(n, soc):
    for incx, incy in PAIRS:
        x, y = vector(n, incx) + 1, vector(n, incy, seed=1) + 2
        ours, theirs = reduced("sdot", soc, n, x, incx, y, incy)
        assert ours == pytest.approx(theirs, rel=2**-14, abs=2**-16)


@needs_netlib
@pytest.mark.parametrize("name", ["sasum", "snrm2"])
def test_sasum_and_snrm2(name, soc):
    for n, inc in itertools.product(SIZES, (1, 2, 17)):
        ours, theirs = reduced(name, soc, n, vector(n, inc), inc)
        assert ours == pytest.approx(theirs, rel=2**-14)


@needs_netlib
def test_snrm2_neither_overflows_nor_underflows(soc):
    for n, exponent in itertools.product((1, 3, 3000), range(-149, 122, 3)):
        x = np.ldexp(vector(n, 1), exponent)
        ours, theirs = reduced("snrm2", soc, n, x, 1)
        exact = np.linalg.norm(x[:n].astype(np.float64))
        if exact < np.finfo(np.float32).max:
            assert ours == pytest.approx(exact, rel=2**-21, abs=2**-149)
        assert ours == pytest.approx(theirs, rel=2**-14, abs=2**-149)


@needs_netlib
@pytest.mark.parametrize(
    "values",
    [[3e38, 1e-45, 1], [3e38, 3e38], [1e-45, 0], [1, np.inf], [np.inf, np.nan, 1e-40]],
)
def test_snrm2_of_mixed_extremes(values, soc):
    x = np.array(values, np.float32)
    np.testing.assert_equal(*map(np.float32, reduced("snrm2", soc, x.size, x, 1)))


# What follows the handle in ops-blas. There, the x of an axpy is not const.
PROTOTYPES = {
    "sswap": "int n, float* x, int incx, float* y, int incy",
    "sscal": "int n, const float* alpha, float* x, int incx",
    "cscal": "int64_t n, aclblasComplex alpha, aclblasComplex* x, int64_t incx",
    "saxpy": "int n, const float* alpha, const float* x, int incx, float* y, int incy",
    "caxpy": "int64_t n, aclblasComplex alpha, const aclblasComplex* x, int64_t incx, "
    "aclblasComplex* y, int64_t incy",
    "sdot": "int64_t n, const float* x, int64_t incx, const float* y, int64_t incy, "
    "float* result",
    "sasum": "int n, const float* x, int incx, float* result",
    "snrm2": "int n, const float* x, int incx, float* result",
}


@pytest.mark.parametrize("name", PROTOTYPES)
def test_the_prototype_is_that_of_ops_blas(name):
    program = load(name).program
    text = program.files[program.main_file]
    (listed,) = re.findall(
        rf"aclblasStatus_t aclblas{name.capitalize()}\((.*?)\)", text, re.S
    )
    assert " ".join(listed.split()) == f"aclblasHandle_t handle, {PROTOTYPES[name]}"


@pytest.mark.parametrize("name", PROTOTYPES)
def test_the_status_for_a_null_handle(name):
    function = load_library(load(name).library)[f"aclblas{name.capitalize()}"]
    unread = [ctypes.c_int64(1)] * len(load(name).program.parameters)
    status = function(None, *unread)
    assert status == (1 if name in ("sasum", "snrm2") else 9)


X, Y, R = "x", "y", "result"


def call(name, arguments):
    """Gives the arrays after a call in which a name stands for an array of ones."""
    dtype = np.complex64 if name[0] == "c" else np.float32
    arrays = {key: np.ones(5, dtype) for key in (X, Y, R)}
    load(name)(*(arrays.get(each, each) for each in arguments))
    return arrays


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("sswap", (5, None, 1, Y, 1)),
        ("sswap", (5, X, 1, Y, 0)),
        ("sscal", (5, None, X, 0)),
        ("sscal", (5, 1.0, None, 1)),
        ("cscal", (5, 2j, None, 1)),
        ("saxpy", (5, None, X, 1, Y, 1)),
        ("saxpy", (5, 0.0, X, 0, Y, 1)),
        ("caxpy", (5, 0j, X, 1, None, 1)),
        ("sdot", (5, X, 0, Y, 1, R)),
        ("sdot", (5, X, 1, Y, 1, None)),
        ("sasum", (0, None, 1, None)),
        ("sasum", (5, None, 1, R)),
        ("snrm2", (5, X, 0, None)),
        ("snrm2", (5, None, 1, R)),
    ],
)
def test_invalid_values(name, arguments):
    with pytest.raises(dslc.ArgumentError):
        call(name, arguments)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("sswap", (0, None, 0, None, 0)),
        ("sscal", (-1, None, None, 0)),
        ("saxpy", (0, None, None, 0, None, 0)),
        ("sdot", (0, None, 0, None, 0, None)),
        ("sdot", (-1, None, 0, None, 0, R)),
        ("sasum", (0, None, 1, R)),
        ("sasum", (5, None, 0, R)),
        ("sasum", (5, X, -1, R)),
        ("snrm2", (5, X, -1, R)),
    ],
)
def test_quick_returns_succeed_and_zero_a_result(name, arguments):
    expected = [0 if R in arguments else 1, 1, 1, 1, 1]
    assert call(name, arguments)[R].tolist() == expected
