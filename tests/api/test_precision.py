import numpy as np
import pytest

from dslc.arrays import convert, numpy_dtype, random_array
from dslc.cli.array_files import as_file, read_npy
from dslc.lowering.dtypes import BY_NAME
from dslc.precision import compare

NAN, INF = float("nan"), float("inf")


@pytest.mark.parametrize(
    ("dtype", "actual", "expected", "passes"),
    [
        ("float32", 1 + 2**-10, 1, True),
        ("float32", 1 + 2**-9, 1, False),
        ("float32", 2**-16, 0, True),
        ("float32", 2**-15, 0, False),
        ("float32", 100.02, 100, False),  # within rtol, but past the cap
        ("float32", 2**30 + 32 * 2**7, 2**30, True),
        ("float32", 2**30 + 33 * 2**7, 2**30, False),
        ("float16", 1 + 2**-8, 1, True),
        ("float16", 1 + 2**-7, 1, False),
        ("bfloat16", 1 + 2**-5, 1, True),
        ("bfloat16", 1 + 2**-4, 1, False),
        ("float32", -NAN, NAN, True),
        ("float32", NAN, 0, False),
        ("float32", 0, NAN, False),
        ("float32", INF, INF, True),
        ("float32", -INF, INF, False),
        ("float32", 3e38, INF, False),
        ("complex64", 1000 + 0.01j, 1000, False),  # parts are judged apart
        ("complex32", 1 + 2**-8 + 1j, 1 + 1j, True),
        ("int64", 2**62 + 1, 2**62, False),
        ("bool", True, False, False),
    ],
)
def test_the_precision_standard(dtype, actual, expected, passes):
    ours, theirs = (
        np.array([0, v]).astype(numpy_dtype(dtype)) for v in (actual, expected)
    )
    assert compare(ours, theirs, exact=False).wrong.tolist() == ([] if passes else [1])


def test_bit_for_bit():
    ours = np.array([0.0, -0.0, NAN, -NAN], np.float32)
    theirs = np.array([0.0, 0.0, NAN, NAN], np.float32)
    assert compare(ours, theirs, exact=True).wrong.tolist() == [1, 3]
    assert compare(ours[:0], theirs[:0], exact=True).passed


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int32", "int64", "uint64"])
def test_casts_to_integers_truncate_and_saturate(dtype):
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    converted = convert([2.9, -0.9, NAN, 1e30, -INF], np.dtype(dtype))
    assert converted.tolist() == [2, 0, 0, most, least]
    assert convert(1e30, np.dtype(dtype)) == most


def test_references_are_rounded_once():
    above_a_tie = 1 + 2**-8 + 2**-40
    assert float(convert(above_a_tie, numpy_dtype("bfloat16"))) == 1 + 2**-7


@pytest.mark.parametrize("name", BY_NAME)
def test_every_dtype_survives_files(tmp_path, name):
    array = random_array(np.random.default_rng(0), (2, 30), numpy_dtype(name))
    assert len({element.tobytes() for element in array.flat}) > 1
    np.save(tmp_path / "x.npy", array)
    read = read_npy(tmp_path / "x.npy", None, None)
    assert (read.dtype, read.shape) == (array.dtype, array.shape)
    assert read.tobytes() == array.tobytes()
    assert as_file("x", array)[1].endswith(array.tobytes())
