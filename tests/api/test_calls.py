"""Calling operators and routines from Python."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import dslc
from dslc.calling.backends import simulator
from dslc.loading.operators import Operator
from support import A2, A950
from support.data import assert_same_bits, random_bits
from support.operators import load

SAMPLES = Path(__file__).with_name("sample_operators.py")
X = random_bits((6, 50), np.complex64)


def floats(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


def vector(n):
    return np.arange(n).astype(np.complex64)


def unaligned(array):
    raw = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype)
    raw[:] = array.ravel()
    return raw.reshape(array.shape)


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.fixture
def real():
    return load("real")


@pytest.fixture
def ccopy():
    return load("ccopy")


@pytest.mark.parametrize(
    "x",
    [X.T, X[::-2, 1::3], np.broadcast_to(X[0], (3, 50)), unaligned(X), X[0, 0]],
    ids=["transposed", "sliced", "broadcast", "unaligned", "scalar"],
)
def test_inputs_of_any_layout(real, x):
    assert_same_bits(real(x), np.array(x.real))


def test_the_other_byte_order(real):
    out = np.zeros(5, ">f4")
    assert real(vector(5).astype(">c8"), out=out).tolist() == [0, 1, 2, 3, 4]


def test_out_of_any_layout_keeps_its_gaps(real):
    whole = floats(100, 12)
    expected = whole.copy()
    out = whole[::2, ::-2].T
    assert real(X, out=out) is out
    expected[::2, ::-2] = X.real.T
    assert_same_bits(whole, expected)


def test_routines_take_views_and_keywords(ccopy):
    x, y = vector(20), np.zeros(20, np.complex64)
    assert ccopy(5, x[::-2], 2, y=y[1::2], incy=np.int64(-1)) is None
    assert y.real[:10].tolist() == [0, 3, 0, 7, 0, 11, 0, 15, 0, 19]
    assert not y[10:].any()
    assert ccopy(0, None, 0, None, 0) is None


def test_outputs_attributes_and_broadcasting():
    mix, a, b = load(f"{SAMPLES}:mix"), floats(3, 1), floats(4)
    total, gap = mix(a, b)
    assert np.array_equal(total, 2 * a + b) and np.array_equal(gap, a - b)
    assert mix(a, b=b, scale=-1, out=(total, None))[0] is total
    assert np.array_equal(total, b - a)
    with pytest.raises(dslc.ArgumentError, match=r"`b` is float16.*`a` is float32"):
        mix(a, b.astype(np.float16))
    with pytest.raises(dslc.ArgumentError, match="broadcast"):
        mix(floats(3), b)
    with pytest.raises(dslc.ArgumentError, match="overwrite each other"):
        mix(a, b, out=(total, total))
    with pytest.raises(dslc.ArgumentError, match="`scale` must be a float, not '2'"):
        mix(a, b, scale="2")


def test_in_place_operands():
    accumulate, total = load(f"{SAMPLES}:accumulate"), floats(100)
    assert accumulate(total, floats(100)) is total
    assert np.array_equal(accumulate(total, total), 4 * floats(100))
    with pytest.raises(dslc.ArgumentError, match="overlap"):
        accumulate(total.reshape(10, 10), total[:10])


def test_an_output_of_several_dtypes():
    narrow, x = load(f"{SAMPLES}:narrow"), floats(9)
    assert_same_bits(narrow(x, dtype=np.float16), x.astype(np.float16))
    assert_same_bits(narrow(x, out=np.zeros_like(x)), x)
    with pytest.raises(
        dslc.ArgumentError, match="float16 or float32: choose by dtype="
    ):
        narrow(x)


@pytest.mark.parametrize("place", [np.array, lambda a: dslc.to_device(a, "sim")])
class TestOverlap:
    @staticmethod
    def values(array):
        return (array if isinstance(array, np.ndarray) else array.numpy()).real.tolist()

    def test_identical(self, real, ccopy, place):
        x, y = place(floats(300)), place(vector(9))
        assert self.values(real(x, out=x)) == list(range(300))
        ccopy(5, y, -2, y, -2)
        assert self.values(y) == list(range(9))

    def test_interleaved(self, ccopy, place):
        y = place(vector(6))
        ccopy(3, y, 2, y[1:], -2)
        assert self.values(y) == [0, 4, 2, 2, 4, 0]

    def test_apart_within_one_array(self, ccopy, place):
        y = place(vector(6))
        ccopy(3, y, 1, y[3:], 1)
        assert self.values(y) == [0, 1, 2, 0, 1, 2]

    @pytest.mark.parametrize(
        ("start", "incx", "incy"), [(1, 1, 1), (0, 1, -1), (0, 1, 2), (1, 3, 4)]
    )
    def test_partial(self, ccopy, place, start, incx, incy):
        y = place(vector(20))
        with pytest.raises(dslc.ArgumentError, match="`x` and `y` overlap"):
            ccopy(4, y, incx, y[start:], incy)
        assert self.values(y) == list(range(20))

    def test_an_output_inside_the_input(self, real, place):
        x = place(vector(8))
        with pytest.raises(dslc.ArgumentError, match="overlap"):
            real(x, out=x.view(np.float32)[:8])


def test_views_of_one_array(real):
    x = floats(10)
    real(x[::2], out=x[1::2])
    assert x.tolist() == [0, 0, 2, 2, 4, 4, 6, 6, 8, 8]
    with pytest.raises(dslc.ArgumentError, match="overlap"):
        real(x[::-1], out=x)


@pytest.mark.parametrize(
    ("arguments", "keywords", "words"),
    [
        ([np.zeros(3)], {}, "`input` is float64, but must be .*float32"),
        ([[1.0, 2.0]], {}, "must be a NumPy or device array, not list"),
        ([], {}, "no value for `input`"),
        ([X, X], {}, "2 positional arguments"),
        ([X], {"input": X}, "given twice"),
        ([X], {"tout": 0}, "did you mean `Tout`"),
        ([X], {"Tout": 0.5}, "must be an int"),
        ([floats(*[1] * 9)], {}, "rank 9"),
        ([X], {"out": floats(50, 6)}, r"shape \(50, 6\), but must be \(6, 50\)"),
        ([X], {"out": X.copy()}, "`output` is complex64, but must be float32"),
        ([X], {"out": read_only(floats(6, 50))}, "read-only"),
        ([X], {"out": (None, None)}, "one array for each output"),
    ],
)
def test_wrong_operator_arguments(real, arguments, keywords, words):
    for action in (real, real.plan):
        with pytest.raises(dslc.ArgumentError, match=f"^real: .*{words}"):
            action(*arguments, **keywords)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"n": -1}, "n >= 0"),
        ({"n": 2**31}, "no int32"),
        ({"n": 2.0}, "must be an int"),
        ({"incy": 0}, "incy != 0"),
        ({"x": None}, "x is not None"),
        ({"x": floats(20)}, "`x` is float32, but must be complex64"),
        ({"incx": -4}, "`x` is too short: it has 10 elements, and the call needs 13"),
        ({"incy": 2**31 - 1}, "`y` is too short"),
        ({"n": 11}, "too short"),
    ],
)
def test_wrong_routine_arguments(ccopy, change, words):
    y = np.zeros(10, np.complex64)
    with pytest.raises(dslc.ArgumentError, match=words):
        ccopy(**{"n": 4, "x": vector(10), "incx": 1, "y": y, "incy": 1, **change})
    assert not y.any()


@pytest.mark.parametrize("place", [np.array, lambda a: dslc.to_device(a, "sim")])
def test_a_call_like_an_earlier_one_is_still_checked(ccopy, place):
    x, y = place(vector(8)), place(vector(8))
    ccopy(4, x[:4], 1, y[:4], 1)
    with pytest.raises(dslc.ArgumentError, match="overlap"):
        ccopy(4, x[:4], 1, x[1:5], 1)
    with pytest.raises(dslc.ArgumentError, match="too short"):
        ccopy(4, x[:4], 1, y[:3], 1)
    with pytest.raises(dslc.ArgumentError, match="too short"):
        ccopy(4, x[:4], 2, y[:4], 1)
    with pytest.raises(dslc.ArgumentError, match="x is not None"):
        ccopy(4, None, 1, y[:4], 1)


def test_repeated_calls_return_arrays_of_their_own(real):
    first, second = real(X), real(read_only(X[::-1].copy()))
    assert_same_bits(first, X.real)
    assert_same_bits(second, X.real[::-1])


def test_arrays_stay_on_the_device_across_chips():
    x = dslc.to_device(X, "sim")
    y = load("real", A950)(load("real", A2)(x))
    assert isinstance(y, dslc.DeviceArray)
    assert_same_bits(y.numpy(), X.real)


def test_views_of_device_arrays():
    host = floats(6, 4)
    array = dslc.to_device(host, "sim")
    assert_same_bits(array[1:-2].numpy(), host[1:-2])
    assert_same_bits(array.view(np.complex64).numpy(), host.view(np.complex64))
    assert array[2:].pointer == array.pointer + 32
    array.reshape(-1)[5:7] = -1
    host[1, 1:3] = -1
    assert_same_bits(array.numpy(), host)
    assert array[9:].numpy().shape == (0, 4)
    for mistake in (
        lambda: array[::2],
        lambda: array[0],
        lambda: array.reshape(5),
        lambda: array.reshape(8, 3).view(np.complex64),
        lambda: dslc.to_device(["text"], "sim"),
        lambda: dslc.device_empty(-1, np.int8, "sim"),
    ):
        with pytest.raises(dslc.ArgumentError):
            mistake()


def test_an_earlier_failure_of_acl_is_not_blamed_on_a_call(real):
    with pytest.raises(dslc.AclError, match="out of device memory"):
        dslc.device_empty(2**60, np.int8, "sim")
    assert_same_bits(real(X), X.real)


def test_calls_from_several_threads(real):
    inputs = [random_bits(5000 + i, np.complex64, i) for i in range(16)]
    with ThreadPoolExecutor(4) as pool:
        for x, y in zip(inputs, pool.map(real, inputs), strict=True):
            assert_same_bits(y, x.real)


def test_a_fault_changes_no_array_and_the_next_call_works(real):
    program = real.program
    kernel = program.files[program.kernel_file].splitlines(keepends=True)
    leaking = "".join(line for line in kernel if "FreeTensor" not in line)
    broken = program._replace(files={**program.files, program.kernel_file: leaking})
    faulty = Operator(broken, None, simulator(), real.machine.platform)
    x, out = vector(100_000), np.zeros(100_000, np.float32)
    with pytest.raises(dslc.KernelFault, match=r"real\.py:\d+") as caught:
        faulty.on_platform(cores=1)(x, out=out)
    assert pickle.loads(pickle.dumps(caught.value)).kind in ("queue", "deadlock")
    assert not out.any()
    assert_same_bits(real(x), x.real)


class Variable:
    """Gives a masked array when it is read, as netCDF's variables do."""

    def __array__(self, dtype=None, copy=None):
        return np.ma.masked_equal(floats(3), 1)


@pytest.mark.parametrize(
    "use",
    [
        lambda masked: load("real")(masked),
        lambda masked: load("real")(Variable()),
        lambda masked: load("real")(floats(3), out=masked),
        lambda masked: load("scopy")(3, floats(3), 1, masked, 1),
        lambda masked: load("sscal")(3, masked[1], floats(3), 1),
        lambda masked: dslc.to_device(masked, "sim"),
        lambda masked: dslc.to_device(Variable(), "sim"),
        lambda masked: dslc.to_device([masked, masked], "sim"),
        lambda masked: dslc.to_device(floats(3), "sim").__setitem__(slice(3), masked),
    ],
)
def test_masked_elements_are_refused(use):
    with pytest.raises(dslc.ArgumentError, match=r"masked elements.*\.filled"):
        use(np.ma.masked_equal(floats(3), 1))


def test_a_mask_that_hides_nothing_is_no_obstacle(real):
    assert_same_bits(real(np.ma.masked_equal(floats(3), 7)), floats(3))
