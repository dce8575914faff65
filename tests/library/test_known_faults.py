"""Each kind of fault that hand-written kernels have had, at the input that showed it.

The simulator's checker runs under every test, so a race, a stray access, a flag or a
mode left set fails it even where the values are right. The language has no SIMT code,
atomics, hand-set flags or shared table, so their faults are tested by the nearest kin.
"""

import itertools

import numpy as np
import pytest
from library_values import FLOATS, HALVES, assert_within, everything, probe, wide

import dslc
from dslc.arrays import random_array
from dslc.calling.binding import Placeholder
from dslc.precision import compare
from support import netlib
from support.data import assert_same_bits, random_bits
from support.guards import Guarded, around
from support.operators import load, shrunk, write

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def faulty_kind(name, soc):
    return probe(name, soc, "fault_probes.py")


def values(shape, dtype=np.float32, seed=0):
    shape = shape if isinstance(shape, tuple) else (shape,)
    return random_array(np.random.default_rng(seed), shape, np.dtype(dtype))


def assert_standard(actual, exact):
    assert actual.shape == exact.shape
    assert compare(actual, exact.astype(actual.dtype), exact=False).passed


def on_one_core(operator):
    return operator.on_platform(cores=1, exact_cores=True)


# The upstream Real and scopy


@pytest.mark.parametrize(
    ("dtype", "n"),
    [
        pytest.param("complex64", 6113, id="last core rounded up"),
        pytest.param("float32", 12257, id="last core rounded up, real input"),
        pytest.param("complex64", 32, id="store not ordered after GatherMask"),
        pytest.param("complex64", 586753, id="third tile loaded during a store"),
        pytest.param("complex64", 4065, id="tile shrunk but done in one pass"),
        pytest.param("complex64", 488960, id="path or offset left unset"),
    ],
)
def test_real(dtype, n, soc):
    x, y = Guarded(random_bits(n, dtype)), Guarded(np.zeros(n, np.float32))
    load("real", soc)(x.array, out=y.array)
    y.assert_holds(np.ascontiguousarray(x.array.numpy().real))


@pytest.mark.parametrize(
    ("n", "incx", "incy"),
    [
        pytest.param(1, 1, -1, id="buffer of length 0"),
        pytest.param(8, 1, -1, id="Gather or its table not ordered"),
        pytest.param(228936, 2, -2, id="Gather's result reused during a store"),
        pytest.param(887944, 1, -1, id="the same, dense"),
        pytest.param(1, -(2**31), -(2**31), id="least increment negated"),
    ],
)
def test_scopy(n, incx, incy, soc):
    x = random_bits(netlib.span(n, incx), np.float32)
    y = np.zeros(netlib.span(n, incy), np.float32)
    expected = y.copy()
    expected[::incy] = x[::incx]
    load("scopy", soc)(n, x, incx, y, incy)
    assert_same_bits(y, expected)


def test_queued_reversals_share_no_table(soc):
    scopy, x = load("scopy", soc), values(4000)
    calls = [(2000, x, 2, x.copy(), -2), (4000, x, 1, x.copy(), -1)]
    assert [scopy.prepare(*each).plan.workspace_bytes for each in calls] == [0, 0]
    for n, _, incx, y, incy in calls:
        scopy(n, x, incx, y, incy)
        assert_same_bits(netlib.vector(y, n, incy), netlib.vector(x, n, incx))


def test_an_element_offset_past_2_to_the_32(soc):
    far = dslc.device_empty(netlib.span(9, 2**29), np.float32, "sim")
    x, y = values(9), np.zeros(9, np.float32)
    for index in range(9):
        far[index * 2**29 : index * 2**29 + 1] = x[index : index + 1]
    load("scopy", soc)(9, far, 2**29, y, 1)
    assert_same_bits(y, x)


# From the field


@pytest.mark.parametrize("dtype", HALVES, ids=str)
def test_a_root_is_rounded_to_nearest_not_upward(dtype, soc):
    x = everything(dtype)
    assert_within(0.5, faulty_kind("sqrt", soc)(x), np.sqrt(wide(x)), x)


def test_a_bool_tile_of_over_255_repeats(soc):
    flip, x = on_one_core(faulty_kind("flip", soc)), values(2**21, bool)
    assert flip.plan(x)[0].tile > 255 * 128  # as float16, which Select works on
    assert_same_bits(flip(x), ~x)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_select_takes_new_mask_bits_in_each_repeat(dtype, soc):
    x, y, mask = values(512, dtype), values(512, dtype, 1), values(512, bool)
    select = on_one_core(load("select", soc))
    assert_same_bits(select(mask, x, y), np.where(mask, x, y))
    dropped = on_one_core(faulty_kind("drop_out", soc))(x, mask, keep=0.5)
    assert_same_bits(dropped, np.where(mask, 2 * wide(x), 0).astype(dtype))


def test_no_buffer_is_refilled_during_its_copy_out(soc):
    drop_out = shrunk(faulty_kind("drop_out", soc), cores=2, ub_bytes=8192)
    x, mask = values(100001), values(100001, bool)
    assert_same_bits(drop_out(x, mask, keep=1.0), x)


@pytest.mark.parametrize("shape", [(21, 21), (257, 4096)])
def test_rows_of_4096_columns_on_many_cores(shape, soc):
    softmax, x = load("softmax", soc), values(shape)
    assert shape[1] == 21 or softmax.plan(x)[0].cores > 16
    np.testing.assert_allclose(softmax(x), softmax.reference(wide(x)), rtol=1e-5)


@pytest.mark.parametrize("tiles", [1, 2, 3, 4])
def test_no_flag_is_left_set_after_the_last_tile(tiles, soc):
    swap = shrunk(load("sswap", soc), cores=1, ub_bytes=8192)
    x, y = values(2**16), values(2**16, seed=1)
    n = tiles * swap.plan(2**14, x, 3, y, -1)[0].tile
    expected = netlib.vector(x, n, 3).copy()
    swap(n, x, 3, y, -1)
    assert_same_bits(netlib.vector(y, n, -1), expected)


def test_a_sum_across_cores_leaves_no_atomic_mode_on(soc):
    x, total = np.ones(2**18, np.float32), np.full((), 5, np.float32)
    assert load("reduce_sum", soc).plan(x)[0].cores > 1
    load("reduce_sum", soc)(x, out=total)
    y = np.full_like(x, 5)
    load("scopy", soc)(x.size, x, 1, y, 1)
    assert total == x.size and (y == 1).all()


@pytest.mark.parametrize("name", ["reduce_sum", "reduce_max", "sdot", "snrm2"])
def test_a_kernel_with_a_core_barrier_is_scheduled_in_batch(name, soc):
    program = load(name, soc).program
    assert any(kernel.synchronises for kernel in program.kernels)
    assert any("__schedmode__(1)" in text for text in program.files.values())


def test_a_row_pitch_below_the_row_length(soc):
    x, row = values((300, 37)), values(37, seed=1)  # the row's pitch is 0
    assert_same_bits(load("add", soc)(x, row), x + row)
    with pytest.raises(dslc.ArgumentError):
        faulty_kind("window", soc)(x, start=0, stop=38)


@pytest.mark.parametrize("name", ["gelu", "sin"])
@pytest.mark.parametrize("dtype", HALVES, ids=str)
def test_the_ub_budget_holds_the_float32_temporaries(name, dtype, soc):
    operator, x = on_one_core(load(name, soc)), values(2**16, dtype)
    (launch,) = operator.plan(x)
    buffers = launch.kernel.buffers
    assert any(b.kind == "temporary" and b.per_index >= 4 for b in buffers)
    used = sum(b.copies * b.size(launch.max_tile) for b in buffers)
    assert used <= operator.machine.platform.ub_bytes
    assert_standard(operator(x), operator.reference(wide(x)))


@pytest.mark.parametrize("dtype", ["int16", "int32", "int64"])
def test_offsets_count_elements_on_later_cores_and_tiles(dtype, soc):
    select = shrunk(load("select", soc), cores=3, ub_bytes=16384)
    x, y = random_bits((2, 30011), dtype)
    mask = values(30011, bool)
    (launch,) = select.plan(mask, x, y)
    assert launch.cores == 3 and min(launch.shares) > launch.tile
    assert_same_bits(select(mask, x, y), np.where(mask, x, y))


def test_sizes_past_2_to_the_32_are_split_whole(soc):
    x = Placeholder(np.dtype(np.float16), (3, 2**31 + 5))
    (launch,) = load("floor", soc).plan(x)
    assert sum(launch.shares) == 3 * (2**31 + 5)


def test_a_row_that_starts_past_element_2_to_the_32(soc):
    columns, x = 2**31 + 5, values((3, 9), np.float16)
    far = dslc.device_empty(3 * columns, np.float16, "sim")
    for row in range(3):
        far[(row + 1) * columns - 9 : (row + 1) * columns] = x[row]
    window = faulty_kind("window", soc)
    y = window(far.reshape((3, columns)), start=columns - 9, stop=columns)
    assert_same_bits(y.numpy(), x)


@pytest.mark.parametrize("shape", [(0,), (0, 7), (7, 0)])
@pytest.mark.parametrize("name", ["tanh", "softmax"])
def test_an_empty_output_divides_nothing_by_zero(name, shape, soc):
    assert load(name, soc)(np.zeros(shape, np.float32)).shape == shape


def test_no_cast_is_rounded_up_past_its_buffer(soc):
    cast = on_one_core(load("cast", soc))
    for source, target in itertools.permutations(("float16", "float32")):
        (launch,) = cast.plan(values(1, source), dtype=target)
        for n in around(launch.max_tile, 2 * launch.max_tile):
            x = values(n, source)
            assert_same_bits(cast(x, dtype=target), x.astype(target))


@pytest.mark.parametrize(
    ("dtype", "rows", "n"), [("f2", 2, 9), ("f4", 2, 1), ("f4", 99, 1)]
)
def test_rows_that_are_no_whole_blocks(dtype, rows, n, soc):
    window = on_one_core(faulty_kind("window", soc))
    for spare in (0, 7):
        x = values((rows, n + spare), dtype)
        assert_same_bits(window(x, start=0, stop=n), x[:, :n])


def test_compare_reads_past_neither_operand(soc, tmp_path):
    with pytest.raises(dslc.ArgumentError, match="broadcast"):
        load("greater", soc)(values(256), values(128))
    source = """
        import dslc.dsl as dl

        @dl.operator("Uneven")
        def uneven(x: dl.In[dl.float32], y: dl.Out[dl.bool]) -> None:
            for tile in dl.tiles(y):
                both = x.reshape(-1, 2)[tile]
                y[tile] = both > dl.gather_mask(both, dl.EVEN)
        """
    with pytest.raises(dslc.CompileError, match="numbers of elements differ"):
        load(write(tmp_path / "uneven.py", source), soc)


@pytest.mark.parametrize("start", [1, 3, 17])
def test_copies_from_and_to_misaligned_addresses(start, soc):
    x = values((5, 61), np.float16)
    given, y = Guarded(x, offset=2), Guarded(np.zeros((5, 41), np.float16), offset=6)
    faulty_kind("window", soc)(given.array, start=start, stop=start + 41, out=y.array)
    y.assert_holds(x[:, start : start + 41])


@pytest.mark.parametrize("dtype", HALVES, ids=str)
def test_a_scalar_reaches_a_16_bit_kernel_intact(dtype, soc):
    filled = load("nan_to_num", soc)(np.full(100, np.nan, dtype), nan=1.5)
    assert_same_bits(filled, np.full(100, 1.5, dtype))
