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
from dslc.testing import check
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


def element(name):
    return np.complex64 if name.startswith(("c", "scn")) else np.float32


def scalar(name, alpha):
    """As cblas takes it: a complex one by pointer."""
    is_complex = name in ("cscal", "caxpy")
    return np.array([alpha], np.complex64) if is_complex else float(alpha)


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
@pytest.mark.parametrize("name", ["sswap", "cswap"])
def test_swap(name, n, soc):
    for incx, incy in PAIRS:
        x = random_bits(netlib.span(n, incx) + 2, element(name))
        y = random_bits(netlib.span(n, incy) + 2, element(name), seed=1)
        their_x, their_y = x.copy(), y.copy()
        routine(name, soc)(n, x, incx, y, incy)
        netlib.cblas(name, n, their_x, incx, their_y, incy)
        assert_same_bits(x, their_x)
        assert_same_bits(y, their_y)


@needs_netlib
@pytest.mark.parametrize(
    ("name", "alpha"),
    [
        ("sscal", -2.3),
        ("sscal", 0),
        ("cscal", 0.3 - 2j),
        ("cscal", 0),
        ("csscal", -2.3),
        ("csscal", 0),
    ],
)
def test_scal(name, alpha, soc):
    for n, inc in itertools.product(SIZES, (*INCREMENTS, 0)):
        before = vector(n, inc, element(name))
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
    dtype = element(name)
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
@pytest.mark.parametrize("name", ["cdotc", "cdotu"])
def test_cdot(name, soc):
    for n, (incx, incy) in itertools.product(SIZES, PAIRS[::2]):
        x = vector(n, incx, np.complex64) + (1 + 3j)
        y = vector(n, incy, np.complex64, seed=1) + (2 - 1j)
        ours, theirs = np.full((2, 1), 7, np.complex64)
        routine(name, soc)(n, x, incx, y, incy, ours)
        netlib.cblas(f"{name}_sub", n, x, incx, y, incy, theirs)
        assert ours == pytest.approx(theirs, rel=2**-14)


@needs_netlib
@pytest.mark.parametrize("name", ["srot", "csrot"])
@pytest.mark.parametrize(("c", "s"), [(0.6, -0.8), (1.0, 0.0)])
def test_rot(name, c, s, soc):
    for n, (incx, incy) in itertools.product(SIZES, PAIRS[::2]):
        before = vector(n, incx, element(name)), vector(n, incy, element(name), seed=1)
        if name == "srot":
            before[0][0] = np.inf  # 0 times it is NaN
        x, y, their_x, their_y = (each.copy() for each in before * 2)
        routine(name, soc)(n, x, incx, y, incy, c, s)
        netlib.cblas(name, n, their_x, incx, their_y, incy, c, s)
        assert_agrees(x, their_x, before[0])
        assert_agrees(y, their_y, before[1])


def test_csrot_keeps_an_infinity_to_its_own_part(soc):
    x, y = np.complex64([complex(np.inf, 1)]), np.complex64([2 + 3j])
    routine("csrot", soc)(1, x, 1, y, 1, 2.0, 10.0)
    assert (x[0], y[0]) == (complex(np.inf, 32), complex(-np.inf, -4))


def test_srot_reads_a_device_scalar_after_the_work_that_writes_it():
    x, y, c = (dslc.to_device(np.float32([v]), backend="sim") for v in (3, 5, 2))
    sscal, srot = (load_library(load(name).library) for name in ("sscal", "srot"))
    at_x, at_y, at_c = (ctypes.c_void_p(each.pointer) for each in (x, y, c))
    handle, ten = ctypes.c_void_p(), ctypes.byref(ctypes.c_float(10))
    with load("srot").machine.backend.acl.on_device():
        assert srot.aclblasCreate(ctypes.byref(handle)) == 0
        assert sscal.aclblasSscal(handle, 1, ten, at_c, 1) == 0  # only queued
        assert srot.aclblasSrot(handle, 1, at_x, 1, at_y, 1, at_c, ten) == 0
        assert srot.aclblasDestroy(handle) == 0
    assert (x.numpy(), y.numpy()) == (20 * 3 + 10 * 5, 20 * 5 - 10 * 3)


def test_a_case_file_says_where_the_scalars_lie(tmp_path, monkeypatch):
    sent, upload = [], dslc.testing.blas.upload

    def noting(backend, host):
        sent.append(host.item())
        return upload(backend, host)

    monkeypatch.setattr(dslc.testing.blas, "upload", noting)
    path = tmp_path / "srot.csv"
    rows = "9,1,1,1,2,host\n9,1,1,3,4,Device\n9,1,1,5,6,mixed\n"
    path.write_text(f"n,incx,incy,c,s,cs_ptr_mode\n{rows}")
    check(load("srot"), path)
    assert sent == [3, 4, 6]
    path.write_text(path.read_text().replace("mixed", "npu"))
    with pytest.raises(dslc.ArgumentError, match="`npu` is none of host, device"):
        check(load("srot"), path)


def position(name, soc, *arguments):
    result = np.full(1, 7, np.int32)
    routine(name, soc)(*arguments, result)
    return result[0]


@needs_netlib
def test_isamax_and_isamin_take_the_first_of_a_tie(soc):
    for n, inc in itertools.product(SIZES[2:], (1, 2, 17)):
        x = np.rint(vector(n, inc) * 40)  # ties, and of both signs
        theirs = netlib.cblas("isamax", n, x, inc, restype=ctypes.c_size_t)
        assert position("isamax", soc, n, x, inc) == theirs + 1
        sizes = abs(netlib.vector(x, n, inc)).tolist()
        assert position("isamin", soc, n, x, inc) == sizes.index(min(sizes)) + 1


@needs_netlib
def test_isamax_of_special_values(soc):
    for values in itertools.product((np.nan, -np.inf, 0, -1e-45), repeat=3):
        x = np.array(values, np.float32)
        theirs = netlib.cblas("isamax", 3, x, 1, restype=ctypes.c_size_t)
        assert position("isamax", soc, 3, x, 1) == theirs + 1, values


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([np.nan, 3, -2], 3),
        ([3, np.nan, 4], 1),
        ([np.nan, np.nan], 1),
        ([np.inf, np.nan, -np.inf], 1),
        ([1e-45, -0.0, 0.0], 2),
        ([3e-45, -1e-45], 2),
    ],
)
def test_isamin_of_special_values(values, expected, soc):
    assert position("isamin", soc, len(values), np.float32(values), 1) == expected


@needs_netlib
def test_scnrm2(soc):
    for n, inc in itertools.product(SIZES, INCREMENTS):
        ours, theirs = reduced("scnrm2", soc, n, vector(n, inc, np.complex64), inc)
        assert ours == pytest.approx(theirs, rel=2**-14)


@needs_netlib
@pytest.mark.parametrize("name", ["sasum", "snrm2"])
def test_sasum_and_snrm2(name, soc):
    for n, inc in itertools.product(SIZES, (1, 2, 17)):
        ours, theirs = reduced(name, soc, n, vector(n, inc), inc)
        assert ours == pytest.approx(theirs, rel=2**-14)


@needs_netlib
@pytest.mark.parametrize("name", ["snrm2", "scnrm2"])
def test_a_norm_neither_overflows_nor_underflows(name, soc):
    for n, exponent in itertools.product((1, 3, 3000), range(-149, 122, 3)):
        parts = vector(n, 1, element(name))[:n].view(np.float32)
        parts = np.ldexp(parts, exponent)
        ours, theirs = reduced(name, soc, n, parts.view(element(name)), 1)
        exact = np.linalg.norm(parts.astype(np.float64))
        if exact < np.finfo(np.float32).max:
            assert ours == pytest.approx(exact, rel=2**-21, abs=2**-149)
        assert ours == pytest.approx(theirs, rel=2**-14, abs=2**-149)


@needs_netlib
@pytest.mark.parametrize(
    "values",
    [[3e38, 1e-45, 1], [3e38, 3e38], [1e-45, 0], [1, np.inf], [np.inf, np.nan, 1e-40]],
)
def test_a_norm_of_mixed_extremes(values, soc):
    x = np.array(values, np.float32)
    np.testing.assert_equal(*map(np.float32, reduced("snrm2", soc, x.size, x, 1)))
    z = np.pad(x, (0, x.size % 2)).view(np.complex64)
    np.testing.assert_equal(*map(np.float32, reduced("scnrm2", soc, z.size, z, 1)))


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
    "scnrm2": "int64_t n, aclblasComplex* x, int64_t incx, float* result",
    "isamax": "int n, const float* x, int incx, int* result",
    "isamin": "int n, const float* x, int incx, int* result",
    "srot": "int n, float* x, int incx, float* y, int incy, const float* c, "
    "const float* s",
    "csrot": "int64_t n, aclblasComplex* x, int64_t incx, aclblasComplex* y, "
    "int64_t incy, float c, float s",
    "cdotc": "int64_t n, uint8_t* x, int64_t incx, uint8_t* y, int64_t incy, "
    "uint8_t* result",
    "cdotu": "int64_t n, uint8_t* x, int64_t incx, uint8_t* y, int64_t incy, "
    "uint8_t* result",
    "cswap": "int64_t n, aclblasComplex* x, int64_t incx, aclblasComplex* y, "
    "int64_t incy",
    "csscal": "int64_t n, float alpha, aclblasComplex* x, int64_t incx",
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
    assert status == (
        1 if name in ("sasum", "snrm2", "scnrm2", "cdotc", "cdotu") else 9
    )


X, Y, R = "x", "y", "result"


def call(name, arguments):
    """Gives the arrays after a call in which a name stands for an array of ones."""
    arrays = {key: np.ones(5, element(name)) for key in (X, Y)}
    result = {"i": np.int32, "s": np.float32, "c": np.complex64}[name[0]]
    arrays[R] = np.ones(5, result)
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
        ("scnrm2", (0, X, 1, None)),
        ("scnrm2", (5, X, 0, R)),
        ("isamax", (-1, X, 0, R)),
        ("isamax", (5, X, 1, None)),
        ("isamin", (-1, X, 1, R)),
        ("isamin", (5, None, 1, R)),
        ("srot", (5, X, 1, Y, 1, 1.0, None)),
        ("srot", (5, X, 0, Y, 1, 1.0, 0.0)),
        ("csrot", (5, X, 1, None, 1, 1.0, 0.0)),
        ("cdotc", (0, X, 1, Y, 1, None)),
        ("cdotu", (0, X, 1, Y, 1, None)),
        ("cdotu", (5, X, 1, Y, 0, R)),
        ("cswap", (5, X, 0, Y, 1)),
        ("csscal", (5, 1.0, None, 0)),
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
        ("scnrm2", (-1, None, 0, R)),
        ("isamax", (0, None, 1, R)),
        ("isamax", (5, None, -1, R)),
        ("isamax", (5, None, 0, None)),
        ("isamin", (5, X, 0, R)),
        ("isamin", (0, None, 1, None)),
        ("srot", (-1, None, 0, None, 0, None, None)),
        ("cdotc", (-1, None, 0, None, 0, R)),
        ("cdotu", (0, None, 0, None, 0, R)),
    ],
)
def test_quick_returns_succeed_and_zero_a_result(name, arguments):
    expected = [0 if R in arguments else 1, 1, 1, 1, 1]
    assert call(name, arguments)[R].tolist() == expected
