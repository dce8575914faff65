import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dslc
from dslc.arrays import numpy_dtype
from dslc.calling.binding import Placeholder
from support import A2, A950, ROOT
from support.data import assert_same_bits, random_bits
from support.guards import Guarded, around, assert_balanced
from support.operators import load, shrunk

PART = {
    "complex32": "float16",
    "complex64": "float32",
    "float16": "float16",
    "float32": "float32",
}
KEYS = {"complex32": 1, "complex64": 2, "float16": 4, "float32": 5}
CORES = {A2: 40, A950: 56}
every_dtype = pytest.mark.parametrize("dtype", PART)


@pytest.fixture(scope="module")
def real(soc):
    return load(ROOT / "ops/real.py", soc)


def part(x, which=0):
    """The real (0) or imaginary (1) parts, with their bits as they are."""
    return x.reshape(-1, 1).view(PART[x.dtype.name])[:, which].reshape(x.shape)


def check(operator, n, dtype, offsets=(0, 0), which=0):
    x = random_bits(n, numpy_dtype(dtype), seed=n)
    source = Guarded(x, offsets[0] * x.itemsize)
    old = random_bits(n, PART[dtype], seed=n + 1)
    target = Guarded(old, offsets[1] * old.itemsize)
    operator(source.array, out=target.array)
    target.assert_holds(part(x, which))
    source.assert_holds(x)


def plan(operator, n, dtype):
    (launch,) = operator.plan(Placeholder(numpy_dtype(dtype), (n,)))
    return launch


@pytest.mark.parametrize(
    ("dtype", "largest"),
    [("complex32", 16256), ("complex64", 8064), ("float16", 49024), ("float32", 24448)],
)
def test_keys_and_largest_tiles_on_a2(dtype, largest):
    launch = plan(load(ROOT / "ops/real.py", A2), 1000, dtype)
    assert (launch.key, launch.max_tile) == (KEYS[dtype], largest)


@every_dtype
def test_keys_and_largest_tiles_on_the_950(dtype):
    launch = plan(load(ROOT / "ops/real.py", A950), 1000, dtype)
    per_element = np.dtype(PART[dtype]).itemsize * (6 if "complex" in dtype else 2)
    largest = (253952 - 256) // per_element // 128 * 128
    assert (launch.key, launch.max_tile) == (KEYS[dtype], largest)


@every_dtype
def test_the_split_is_balanced(real, soc, dtype):
    assert plan(real, 128, dtype).cores == 1
    for n in [*around(128, 128 * CORES[soc], 2**31, 2**32), 1_000_000, 2**40 + 77]:
        launch = plan(real, n, dtype)
        assert_balanced(launch, n, CORES[soc])
        assert launch.unit % 128 == 0
    assert plan(real, 2**24, dtype).cores == CORES[soc]


@every_dtype
def test_block_and_repeat_boundaries(real, dtype):
    for n in around(1, 4, 8, 16, 32, 64, 128, 256):
        check(real, n, dtype)


@every_dtype
def test_tile_boundaries(real, dtype):
    one_core = real.on_platform(cores=1)
    largest = plan(one_core, 1, dtype).max_tile
    for operator in (one_core, one_core.on_platform(tile=largest)):
        for n in around(largest, 2 * largest, 3 * largest):
            check(operator, n, dtype)


@every_dtype
def test_core_boundaries(real, soc, dtype):
    every_core = real.on_platform(exact_cores=True)
    unit = plan(every_core, 1, dtype).unit
    for n in around(*(unit * k for k in (1, 2, CORES[soc] - 1, CORES[soc]))):
        check(every_core, n, dtype)
    for n in around(CORES[soc] * plan(real, 1, dtype).max_tile):
        check(real, n, dtype)


@every_dtype
def test_2_to_the_24(real, dtype):
    x = random_bits(2**24, numpy_dtype(dtype))
    assert_same_bits(real(x), part(x))


@every_dtype
def test_nan_payloads_signed_zeros_and_subnormals(real, dtype):
    if PART[dtype] == "float16":
        bits = np.arange(2**16, dtype=np.uint16)
    else:
        positive = [0, 1, 0x007FFFFF, 0x7F800000, 0x7F800001, 0x7FC00000, 0x7FFFFFFF]
        bits = np.array([*positive, *(b | 2**31 for b in positive)], np.uint32)
    lanes = [bits, ~bits] if "complex" in dtype else [bits]
    x = np.stack(lanes, axis=1).view(numpy_dtype(dtype))[:, 0]
    assert_same_bits(real(x), bits.view(PART[dtype]))


@pytest.mark.parametrize(
    "shape", [(), (1,), (3, 5), (2, 1, 3, 1, 2, 2, 1, 3), (4, 0, 2)]
)
def test_ranks_0_to_8(real, shape):
    x = random_bits(shape, np.complex64)
    assert_same_bits(real(x), part(x))
    assert len(real.plan(x)) == (1 if x.size else 0)


@settings(max_examples=60)
@given(
    dtype=st.sampled_from(list(PART)),
    n=st.integers(1, 20_000),
    cores=st.integers(1, 40),
    ub_bytes=st.integers(4096, 40_000),
    offsets=st.tuples(st.integers(0, 15), st.integers(0, 15)),
)
def test_any_size_alignment_and_chip(real, dtype, n, cores, ub_bytes, offsets):
    operator = shrunk(real, cores, ub_bytes)
    assert_balanced(plan(operator, n, dtype), n, cores)
    check(operator, n, dtype, offsets)


def test_complex128_is_refused(real):
    with pytest.raises(dslc.ArgumentError, match=r"complex128.*AI CPU"):
        real(np.zeros(4, np.complex128))


def test_310b_is_refused_by_name():
    with pytest.raises(dslc.CompileError, match="OrangePi AIpro"):
        dslc.load(ROOT / "ops/real.py", soc="Ascend310B4")


@pytest.mark.parametrize("dtype", ["complex32", "complex64"])
def test_imag_needs_nothing_but_its_own_file(soc, dtype):
    imag = load(ROOT / "ops/imag.py", soc)
    for n in (1, 129, 100_003):
        check(imag, n, dtype, which=1)
    check(shrunk(imag, 3, 4096), 5001, dtype, offsets=(1, 3), which=1)
