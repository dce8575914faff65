import ctypes
import itertools
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dslc
from dslc.calling.backends import simulator
from dslc.calling.binding import Placeholder
from dslc.runtime.acl import Stream
from support import A2, A950, ROOT, netlib
from support.data import assert_same_bits, random_bits
from support.guards import Guarded, around, assert_balanced
from support.operators import load, shrunk

CORES = {A2: 40, A950: 56}
INCREMENTS = [inc for inc in range(-5, 6) if inc != 0]
# One pair for each way of moving: dense, a strided side, both, and reversed.
PATHS = [(1, 1), (3, 1), (1, 2), (-2, -3), (1, -1), (2, -3)]
UNSIZED = Placeholder(np.dtype(np.complex64))


@pytest.fixture(scope="module")
def ccopy(soc):
    return load(ROOT / "ops/ccopy.py", soc)


def check(routine, n, incx, incy, offsets=(0, 0), dtype=np.complex64):
    """Against Netlib, on random bits, so that stride gaps and NaN payloads count."""
    x = random_bits(netlib.span(n, incx), dtype, seed=n)
    y = random_bits(netlib.span(n, incy), dtype, seed=n + 1)
    source, target = Guarded(x, offsets[0]), Guarded(y, offsets[1])
    routine(n, source.array, incx, target.array, incy)
    netlib.copy(n, x, incx, y, incy)
    target.assert_holds(y)
    source.assert_holds(x)


def plan(routine, n, incx, incy):
    (launch,) = routine.plan(n, UNSIZED, incx, UNSIZED, incy)
    return launch


def test_largest_tile_on_the_950():
    assert plan(load(ROOT / "ops/ccopy.py", A950), 1000, 1, 1).max_tile == 31712


@pytest.mark.parametrize(("incx", "incy"), PATHS)
def test_one_balanced_launch(ccopy, soc, incx, incy):
    for n in (1, 5, 1_000_000, 2**30, 2**31 - 1):
        total = 2 * n if (incx, incy) == (1, 1) else n
        assert_balanced(plan(ccopy, n, incx, incy), total, CORES[soc])


def test_every_pair_of_increments(ccopy):
    small_chip = shrunk(ccopy, cores=3, ub_bytes=8192)
    for incx, incy in itertools.product(INCREMENTS, repeat=2):
        check(ccopy, 1, incx, incy)
        check(ccopy, 37, incx, incy)
        check(small_chip, 2501, incx, incy)


@pytest.mark.parametrize(("incx", "incy"), PATHS)
def test_block_tile_and_core_boundaries(ccopy, soc, incx, incy):
    per_element = 2 if (incx, incy) == (1, 1) else 1
    launch = plan(ccopy, 1, incx, incy)
    largest, unit = launch.max_tile // per_element, launch.unit // per_element
    for n in around(1, 4, 8, 32, 64):
        check(ccopy, n, incx, incy)
    one_core = ccopy.on_platform(cores=1)
    for routine in (one_core, one_core.on_platform(tile=launch.max_tile)):
        for n in around(4095, largest, 2 * largest, 3 * largest):
            check(routine, n, incx, incy)
    for n in around(*(unit * k for k in (1, 2, CORES[soc] - 1, CORES[soc]))):
        check(ccopy.on_platform(exact_cores=True), n, incx, incy)
    for n in around(CORES[soc] * largest):
        check(ccopy, n, incx, incy)


@pytest.mark.parametrize(("incx", "incy"), [(1, 1), (1, -1)])
def test_2_to_the_24(ccopy, incx, incy):
    x, y = random_bits(2**24, np.complex64), np.zeros(2**24, np.complex64)
    expected = y.copy()
    ccopy(2**24, x, incx, y, incy)
    netlib.copy(2**24, x, incx, expected, incy)
    assert_same_bits(y, expected)


@pytest.mark.parametrize(("incx", "incy"), PATHS)
def test_unaligned_pointers(ccopy, incx, incy):
    for offsets in [(4, 0), (0, 4), (8, 24), (28, 12), (16, 16)]:
        check(ccopy, 131, incx, incy, offsets)


def test_nan_payloads(ccopy):
    bits = [0x7F800001, 0xFFC00001, 0x7FFFFFFF, 0x80000000, 0x00000001, 0xFF800000]
    x = np.array(bits, np.uint32).view(np.complex64)
    for incy in (1, -1):
        y = np.zeros_like(x)
        ccopy(3, x, 1, y, incy)
        assert_same_bits(y, x[::incy])


# Byte gaps just below and above 2^32. Little of the 8 GiB array is touched.
@pytest.mark.parametrize("inc", [2**29, 2**29 + 1, 2**29 + 3, -(2**29 + 3)])
def test_a_byte_gap_past_2_to_the_32(ccopy, inc):
    values, marks = random_bits(3, np.complex64), random_bits(3, np.complex64, seed=1)
    far = dslc.device_empty(netlib.span(3, inc) + 2, np.complex64, "sim")
    places = [1 + abs(inc) * i for i in range(3)][:: 1 if inc > 0 else -1]
    for place in places:
        far[place - 1 : place + 2] = marks
    ccopy(3, values, 1, far[1:], inc)
    for place, value in zip(places, values.reshape(3, 1), strict=True):
        expected = np.concatenate([marks[:1], value, marks[2:]])
        assert_same_bits(far[place - 1 : place + 2].numpy(), expected)
    back = np.zeros(3, np.complex64)
    ccopy(3, far[1:], inc, back, 1)
    assert_same_bits(back, values)


@pytest.mark.parametrize("inc", [2**31 - 1, -(2**31)])
def test_one_element_with_the_largest_increments(ccopy, inc):
    check(ccopy, 1, inc, inc)
    check(ccopy, 1, inc, 1)


@settings(max_examples=100)
@given(
    n=st.integers(1, 6000),
    increments=st.tuples(*[st.integers(-40, 40).filter(bool)] * 2),
    cores=st.integers(1, 40),
    ub_bytes=st.integers(4096, 60_000),
    offsets=st.tuples(*[st.sampled_from(range(0, 32, 4))] * 2),
)
def test_any_size_alignment_and_chip(ccopy, n, increments, cores, ub_bytes, offsets):
    check(shrunk(ccopy, cores, ub_bytes), n, *increments, offsets)


def test_scopy(soc):
    scopy = load(ROOT / "ops/scopy.py", soc)
    for incx, incy in PATHS:
        check(scopy, 70_001, incx, incy, (4, 12), np.float32)
        check(shrunk(scopy, 3, 4096), 2501, incx, incy, dtype=np.float32)


def test_the_two_pass_form_needs_nothing_but_its_own_file(soc):
    two_pass = load(Path(__file__).with_name("two_pass_ccopy.py"), soc)
    assert len(two_pass.plan(9, UNSIZED, 2, UNSIZED, -3)) == 2
    for incx, incy in PATHS:
        check(two_pass, 10_001, incx, incy, (8, 4))
        check(shrunk(two_pass, 3, 4096), 1501, incx, incy)


class TestCInterface:
    @pytest.fixture
    def library(self, ccopy):
        library = ctypes.CDLL(str(ccopy.library))
        pointer, integer = ctypes.c_void_p, ctypes.c_int
        library.aclblasCcopy.argtypes = [pointer, integer] * 3
        return library

    @pytest.fixture
    def stream(self):
        with Stream(simulator().acl) as stream:
            yield stream

    @pytest.fixture
    def handle(self, library, stream):
        handle = ctypes.c_void_p()
        assert library.aclblasCreate(ctypes.byref(handle)) == 0
        assert library.aclblasSetStream(handle, ctypes.c_void_p(stream.handle)) == 0
        yield handle
        assert library.aclblasDestroy(handle) == 0

    def test_statuses_in_their_order(self, library, handle, stream):
        x, y = (Guarded(random_bits(4, np.complex64, seed)) for seed in (0, 1))
        px, py, ccopy = x.array.pointer, y.array.pointer, library.aclblasCcopy
        assert ccopy(None, -1, None, 0, None, 0) == 9
        assert ccopy(None, 0, px, 1, py, 1) == 9
        assert ccopy(handle, -1, px, 1, py, 1) == 3
        assert ccopy(handle, 0, None, 0, None, 0) == 0
        assert ccopy(handle, 0, px, 1, py, 1) == 0
        assert ccopy(handle, 4, None, 1, py, 1) == 3
        assert ccopy(handle, 4, px, 1, None, 1) == 3
        assert ccopy(handle, 4, px, 0, py, 1) == 3
        assert ccopy(handle, 4, px, 1, py, 0) == 3
        stream.synchronize()
        y.assert_holds(random_bits(4, np.complex64, 1))

    def test_asynchronous_on_the_stream_of_the_handle(self, library, handle, stream):
        values, old = (random_bits(100, np.complex64, seed) for seed in (0, 1))
        x, y = Guarded(values), Guarded(old)
        told = ctypes.c_void_p()
        assert library.aclblasGetStream(handle, ctypes.byref(told)) == 0
        assert told.value == stream.handle
        px, py = x.array.pointer, y.array.pointer
        assert library.aclblasCcopy(handle, 100, px, 1, py, -1) == 0
        y.assert_holds(old)
        stream.synchronize()
        y.assert_holds(values[::-1])
