"""What a chip forgives in hand-written code is no fault; the rest is."""

import functools

import numpy as np
import pytest
from sim_harness import line_of, run_kernel

from support import A2, A950

run = functools.partial(run_kernel, "habits.asc")
X = np.arange(1024, dtype=np.float32)
WARN = {"DSLC_SIM_CHECKS": "warn"}


def verdict(outcome):
    """The severity and kind of the first report, or nothing for a silent run."""
    if outcome.fault:
        return f"fault: {outcome.kind}"
    return outcome.stderr.removeprefix("dslc simulator: ").partition(" in kernel")[0]


@pytest.mark.parametrize("kernel", ["load_tail", "store_tail", "scalar_tail"])
def test_the_padding_of_an_allocation_draws_a_warning_and_no_byte_more(kernel, soc):
    sizes = {"out": 36} if kernel == "store_tail" else {"x": X[:9]}
    padded = 96 if soc == A2 else 64
    assert [
        verdict(run(kernel, soc, n, **sizes)) for n in (36, 37, padded, padded + 1)
    ] == [
        "",
        "warning: out-of-bounds",
        "warning: out-of-bounds",
        "fault: out-of-bounds",
    ]
    assert run(kernel, soc, 37, auto_sync=False, **sizes).kind == "out-of-bounds"


def test_align32_adds_no_spare_block(soc):
    call = functools.partial(run, "load_tail", soc, x=X[:9], env={"ALIGN32": "1"})
    assert verdict(call(64)) == ""
    assert verdict(call(65)) == "fault: out-of-bounds"


def test_a_store_into_padding_is_carried_out(soc):
    assert np.array_equal(run("store_tail", soc, 64, out=36).y.view("f4"), X[:9])


def test_a_warning_does_not_hide_a_fault_of_the_same_line_in_warn_mode(soc):
    text = run("growing_tail", soc, x=X[:9], env=WARN).stderr
    assert "28 bytes past" in text
    assert "220 bytes past" in text


# In the order of `Apply`, each with the types for which A2's sequence survives it.
IN_PLACE = [
    (np.floor, "f2 f4"),
    (np.tanh, "f2 f4"),
    (np.sin, "f2 f4"),
    (np.sin, "f2"),  # With isReuseSource for float.
    (lambda x: np.modf(x)[0], "f2"),
    (np.arcsin, ""),
    (np.sign, ""),
    (np.square, ""),
]


@pytest.mark.parametrize("dtype", ["f2", "f4"])
@pytest.mark.parametrize("index", range(len(IN_PLACE)))
def test_a_high_level_call_in_place_warns_where_it_works(index, dtype, soc):
    function, on_a2 = IN_PLACE[index]
    x = np.linspace(-0.9, 2, 128).astype(dtype)
    call = functools.partial(run, "in_place", soc, index, dtype == "f2", x=x)
    outcome = call(0)
    if soc == A950 or dtype in on_a2:
        assert verdict(outcome) == "warning: race"
        expected = function(x[:64].astype("f8"))
        np.testing.assert_allclose(outcome.y.view(dtype)[:64], expected, rtol=1e-3)
    else:
        assert outcome.kind == "race"
    assert call(1).kind == "race", "an overlap in part"
    assert call(0, auto_sync=False).kind == "race"


def test_only_the_950_compares_part_of_a_repeat():
    assert verdict(run("short_compare", A2, x=X)) == "fault: range"
    outcome = run("short_compare", A950, x=X)
    assert verdict(outcome) == "warning: range"
    assert np.array_equal(np.unpackbits(outcome.y[:2], bitorder="little"), X[:16] > 2)


def test_selects_scratch_over_unused_bytes_is_silent(soc):
    y = run("select_over_unused_bytes", soc).result(np.float32)
    assert np.array_equal(y[:64], np.where(X < 32, X, 7)[:64])


def test_without_auto_sync_select_needs_all_of_its_8_kib():
    assert run("select_over_unused_bytes", A2, auto_sync=False).kind == "ub-overflow"


@pytest.mark.parametrize(
    ("mode", "half", "written"),
    [(1, False, np.float32(7)), (1, True, np.float16(7)), (2, True, np.uint32(1024))],
    ids=["float", "half", "the mask's address"],
)
def test_selects_scratch_replaces_32_elements(mode, half, written):
    call = functools.partial(run, "select_over_data", A2, mode, half)
    size = 32 * written.nbytes
    fault = call(0, False).fault
    assert fault["kind"] == "ub-overflow"
    details = fault["details"]
    assert details["end"] - details["begin"] == size
    assert [i["name"] for i in details["instructions"]] == ["Select", "DataCopyPad"]
    seen = call(0, False, env=WARN).y[:256].tobytes()
    assert seen == written.tobytes() * 32 + X.tobytes()[size:256]

    assert call(size, False).result()[:32].tobytes() == X.tobytes()[size:][:32]
    assert np.array_equal(call(0, True).result(np.float32)[:64], X[:64])


@pytest.mark.parametrize(("chip", "mode"), [(A2, 0), (A950, 1), (A950, 2)])
def test_other_selects_have_no_scratch(chip, mode):
    y = run("select_over_data", chip, mode, False, 0, False).result(np.float32)
    assert np.array_equal(y[:64], X[:64])


def test_selects_scratch_races_with_a_load():
    assert run("select_during_load", A2, 96).kind == "race"
    run("select_during_load", A2, 128).result()


@pytest.mark.parametrize("bursts", [1, 3])
@pytest.mark.parametrize("floats", [1, 3])
def test_only_filler_that_was_asked_for_counts_as_written(bursts, floats, soc):
    x = X + 3
    call = functools.partial(run, "sum_of_blocks", soc, bursts, floats, x=x)
    total = x[: bursts * floats][-floats:].sum()
    assert call(True, 8 - floats).result(np.float32)[0] == total
    assert call(False, 0).kind == "uninitialised"
    assert call(False, 1).kind == "uninitialised"

    unpadded = call(True, 0)
    if soc == A950:
        assert unpadded.result(np.float32)[0] == total
    else:
        assert unpadded.kind == "uninitialised"
        load = line_of("habits.asc", "// the padded load")
        assert f"habits.asc:{load}, which ignores" in unpadded.fault["message"]


def test_warn_mode_gives_the_chips_sum_of_filler():
    outcome = run("sum_of_blocks", A2, 1, 1, True, 0, x=X + 3, env=WARN)
    assert outcome.y.view(np.float32)[0] == 8 * 3
