"""The rules that results are judged by, and what a failure says of its place."""

import numpy as np
import pytest
from kit_support import leave_out_a_store, planted, run_row, sample

import dslc
from dslc.calling.calls import Call
from dslc.runtime.acl import Direction
from dslc.testing import CheckFailed, check
from support.operators import load


def double():
    """Right in its default mode, where it gives 2 * x."""
    return planted("wrong_in_one_mode")


def off_by(error, where=slice(None)):
    def reference(x):
        y = 2 * x
        y[where] *= 1 + error
        return y

    return reference


@pytest.mark.parametrize(
    ("precision", "reference", "passes"),
    [
        ("exact", off_by(0), True),
        ("exact", off_by(2**-23, 999), False),
        ("standard", off_by(2**-10.1), True),
        ("standard", off_by(2**-9.9, 999), False),  # one in a thousand is too many
        ("auto", off_by(2**-9.9, 999), False),
        ("mere", off_by(2**-13.1), True),
        ("mere", off_by(2**-12.9), False),
        ("mere", off_by(np.r_[[2**-20] * 999, 9.9 * 2**-13]), True),
        ("mere", off_by(np.r_[[2**-20] * 999, 10.1 * 2**-13]), False),
        ("mere", off_by(np.nan, 5), False),
        ("mere", off_by(np.inf, 5), False),
    ],
)
def test_each_rule_on_both_sides_of_its_limit(precision, reference, passes):
    row = "x_shape=1000 x_fill=UNIFORM_1_2"
    outcome = run_row(double(), row, reference=reference, precision=precision)
    assert outcome.passed == passes


def test_a_row_may_ask_for_mere():
    row, reference = "x_shape=100 x_fill=UNIFORM_1_2", off_by(1e-4)
    assert run_row(double(), row, reference=reference).passed
    outcome = run_row(double(), f"{row} mere_threshold=1e-5", reference=reference)
    (verdict,) = outcome.verdicts
    assert (verdict.rule, verdict.wrong) == ("mere", 100)
    assert verdict.mere == pytest.approx(1e-4, rel=0.01)


def test_minus_zero_is_not_plus_zero():
    relu, row = planted("wrong_at_nan"), "x_shape=4 x_fill=INDEX_ALTER"
    options = {"reference": lambda x: x * (x > 0)}
    assert run_row(relu, row, **options).passed
    first = run_row(relu, row, precision="exact", **options).mistake
    assert (first.actual, first.expected) == ("0 (0x00000000)", "-0 (0x80000000)")


@pytest.mark.parametrize("precision", ["auto", "standard", "mere"])
@pytest.mark.parametrize(
    ("fill", "reference"), [("VALUE_N0", np.abs), ("VALUE_NAN", np.negative)]
)
def test_moved_data_is_always_judged_bit_for_bit(precision, fill, reference):
    real, row = load("real"), f"input_dtype=float32 input_shape=3 input_fill={fill}"
    assert run_row(real, row, precision=precision).passed
    assert not run_row(real, row, reference=reference, precision=precision).passed


def test_auto_excuses_only_what_float32_explains():
    """1 + 2^24 is 2^24 in float32, and nothing that is within the standard."""

    def reference(a, b):
        return (a - b + 2**24) - 2**24 + (a.dtype == np.float64)

    row, operator = "a_shape=9 a_fill=VALUE_4 b_fill=VALUE_2", sample("difference")
    assert run_row(operator, row, reference=reference).verdicts[0].excused == 9
    assert not run_row(operator, row, reference=reference, precision="standard").passed
    assert not run_row(operator, row, reference=lambda a, b: a - b + 1).passed


def test_complex_products_may_overflow_to_nan_or_to_an_infinity():
    """The imaginary part is 0. In float32 it is inf - inf, unless NumPy fuses it."""
    row = "x1_dtype=complex64 x1_shape=64 x1_fill=CYCLE_1E38 x2_fill=CYCLE_N1E38_1E38"
    assert run_row(load("mul"), row).verdicts[0].excused == 64
    assert not run_row(load("mul"), row, reference=lambda x1, x2: x1 + x2).passed


@pytest.mark.parametrize(
    ("offset", "words"),
    [
        (-1, "wrote outside `x`, at byte 1 before its start"),
        (36, "wrote outside `x`, at byte 1 past its end"),
        (36 + 511, "wrote outside `x`, at byte 512 past its end"),
        (4, "1 elements of `x` changed that must be kept"),  # the last bit of a gap
    ],
)
def test_a_stray_write_is_seen_where_no_simulator_checks(offset, words, monkeypatch):
    launch = Call.launch_and_wait

    def with_a_stray_write(call, addresses):
        counts = launch(call, addresses)
        byte, acl = np.ones(1, np.uint8), call.machine.backend.acl
        acl.copy(addresses["x"] + offset, byte.ctypes.data, 1, Direction.TO_DEVICE)
        return counts

    monkeypatch.setattr(Call, "launch_and_wait", with_a_stray_write)
    row = "n=5 alpha=2 incx=2 x=INDEX x_align_offset=3 chip_cores=1"
    assert words in run_row(planted("returns_too_early"), row).problem


@pytest.mark.parametrize(
    ("name", "shapes", "layout"),
    [
        ("difference", "a_shape=20001", "dense"),
        ("difference", "a_shape=900x37 b_shape=37", "broadcast"),
        ("difference", "a_shape=9x3001 b_shape=9x1", "broadcast"),
        ("difference", "a_shape=12x70x37 b_shape=12x1x37", "broadcast"),
        ("below_max", "x_shape=900x37", "short rows"),
        ("below_max", "x_shape=15x3001", "long rows"),
    ],
)
@pytest.mark.parametrize(("core", "tile"), [(0, 0), (1, 1), (2, 7), (1, 10)])
def test_the_core_and_the_tile_of_a_mistake(name, shapes, layout, core, tile):
    leave_out_a_store(sample(name), core, tile)
    first = run_row(sample(name), f"{shapes} chip_cores=3 chip_ub_bytes=8192").mistake
    assert (first.layout, first.core, first.tile) == (layout, core, tile)


@pytest.mark.parametrize("error", [dslc.KernelFault, dslc.AclError, MemoryError])
def test_a_fault_fails_only_its_own_case(error, monkeypatch):
    def fault(call, addresses):
        raise error("the cause")

    monkeypatch.setattr(Call, "launch_and_wait", fault)
    assert run_row(double(), "x_shape=70", shrinking=True).problem.endswith("the cause")


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("n=0 incx=1", "INVALID_VALUE (planted.py:"),
        ("n=1 incx=1 expect_result=INVALID_VALUE", "is SUCCESS, and should be INVALID"),
        ("n=1 incx=1 expect_result=NOT_INITIALIZED", "is HANDLE_IS_NULLPTR, and"),
    ],
)
def test_a_wrong_status(row, words):
    outcome = run_row(planted("ignores_direction"), row, shrinking=True)
    assert words in outcome.problem and outcome.smallest is None


@pytest.mark.parametrize(
    ("reference", "words"),
    [
        (lambda x: 1 / 0, "ZeroDivisionError"),
        (lambda x: x[:2], "the reference gave shape (2,)"),
        (lambda x: None, "holds no numbers"),
    ],
)
def test_a_broken_reference_fails_the_case(reference, words):
    assert words in run_row(double(), "x_shape=5", reference=reference).problem


def test_cases_that_launch_nothing_prove_nothing(tmp_path):
    (tmp_path / "empty.csv").write_text("x_shape\n0\n")
    with pytest.raises(CheckFailed, match="no case launched a kernel"):
        check(double(), tmp_path / "empty.csv")
