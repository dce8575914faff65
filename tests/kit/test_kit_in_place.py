"""Calls whose result is the memory of an input."""

import numpy as np
import pytest
from kit_support import SAMPLES, planted, run_row, sample

import dslc
from dslc.calling.calls import Call
from dslc.runtime.acl import Direction
from dslc.testing import CheckFailed, check
from dslc.testing.suite import Suite
from support.operators import cli, load


def in_place(operator):
    return {pair for c in Suite(operator).generate() for pair in c.in_place.items()}


def test_each_result_lies_on_each_input_that_it_fits():
    assert in_place(sample("difference")) == {("y", "a"), ("y", "b")}
    assert in_place(load("saxpy")) == {("y", "x")}
    assert not in_place(planted("wrong_at_zero"))  # float32 to bool


def test_a_mistake_that_shows_only_in_place(monkeypatch):
    launch = Call.launch_and_wait

    def clearing_the_output_first(call, addresses):
        zero, acl = np.zeros(1, np.float32), call.machine.backend.acl
        if call.arrays["y"].size:
            acl.copy(addresses["y"], zero.ctypes.data, 4, Direction.TO_DEVICE)
        return launch(call, addresses)

    monkeypatch.setattr(Call, "launch_and_wait", clearing_the_output_first)
    with pytest.raises(CheckFailed) as failure:
        check(load(f"{SAMPLES}:below_max"))
    failed = [x for x in str(failure.value).splitlines() if x.startswith("FAILED")]
    assert failed and all(line.endswith("(in place)") for line in failed)
    assert "y on x" in str(failure.value) and "y_in_place=x" in str(failure.value)


@pytest.mark.parametrize(
    ("source", "row", "words"),
    [
        ("ccopy", "n=9 incx=1 incy=-1 y_in_place=x", "overlap"),
        (f"{SAMPLES}:sqrt_grad", "y_shape=9 z_in_place=dy", None),
        ("real", "input_dtype=complex64 input_shape=9 output_in_place=input", "size"),
    ],
)
def test_a_refusal_in_place_is_no_failure(source, row, words):
    outcome = run_row(load(source), row)
    assert outcome.passed and bool(outcome.launches) == (words is None)
    assert words is None or words in outcome.refusal
    printed = cli("test", source, "--row", row).stdout
    assert ("calls refused in place: 1" in printed) == bool(words)


def test_a_call_that_is_refused_anyway_still_fails():
    outcome = run_row(load("ccopy"), "n=-1 incx=1 incy=1 y_in_place=x")
    assert "the status is INVALID_VALUE" in outcome.problem


def test_only_an_input_can_be_named():
    with pytest.raises(dslc.ArgumentError, match="`y` is no input"):
        run_row(load("ccopy"), "n=1 incx=1 incy=1 y_in_place=y")
