"""Each planted mistake fails `check`, in the cases that touch it and in no others."""

import re

import numpy as np
import pytest
from kit_support import planted, run_row

from dslc.testing import CheckFailed, check
from dslc.testing.suite import Suite

# What must be true of every failing case.
MISTAKES = {
    "wrong_pattern": lambda case, first: True,
    "swapped_operands": lambda case, first: True,
    "wrong_at_one_dtype": lambda case, first: case.tensors["x"].dtype == "float16",
    "wrong_at_nan": lambda case, first: first.inputs == {"x": "nan"},
    "wrong_at_zero": lambda case, first: float(first.inputs["x"]) == 0,
    "overflows": lambda case, first: float(first.inputs["x"]) > 88,
    "loses_integer_bits": lambda case, first: abs(int(first.inputs["x"])) > 2**24,
    "wrong_at_a_carry": lambda case, first: int(first.inputs["x"]) == 2**63 - 2**32,
    "wrong_in_one_mode": lambda case, first: case.scalars["mode"] == 17,
    "wrong_in_long_rows": lambda case, first: case.tensors["x"].shape[-1] > 1000,
    "wrong_if_all_negative": lambda case, first: first.expected.startswith("-"),
    "returns_too_early": lambda case, first: case.scalars["n"] == 1,
    "ignores_direction": lambda case, first: case.scalars["incx"] < 0,
}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_planted_mistake_is_found(name, monkeypatch):
    failures, run_all = [], Suite.run_all

    def watched(suite, cases):
        report = run_all(suite, cases)
        failures.extend(report.failures)
        return report

    monkeypatch.setattr(Suite, "run_all", watched)
    with pytest.raises(CheckFailed, match="repeat with: dslc test"):
        check(planted(name))
    assert failures
    for outcome in failures:
        assert MISTAKES[name](outcome.case, outcome.mistake), outcome


def test_the_smallest_failing_size_is_found():
    row = "x_shape=7x30000 x_fill=VALUE_1"
    outcome = run_row(planted("wrong_in_long_rows"), row, shrinking=True)
    # 1001 / 1000 is further from 1 than 2^-10 + 2^-16.
    assert outcome.smallest.case.tensors["x"].shape == (1, 1001)
    outcome = run_row(planted("ignores_direction"), "n=5000 incx=-3", shrinking=True)
    assert outcome.smallest.case.scalars == {"n": 2, "incx": -3}


def test_a_domain_keeps_values_out():
    overflows, at_nan = planted("overflows"), planted("wrong_at_nan")
    check(overflows, domain={"x": (float("-inf"), 88, float("nan"))})
    with pytest.raises(CheckFailed, match=re.escape("x = 89")):
        check(overflows, domain={"x": (-10, 10, 89)})
    check(at_nan, domain={"x": (float("-inf"), float("inf"))})
    check(planted("wrong_in_one_mode"), domain={"mode": [0, 1]})


def test_an_avoidable_overflow_is_not_excused_by_a_naive_reference():
    def naive(x):
        return np.log(1 + np.exp(x))

    with pytest.raises(CheckFailed, match="got      inf"):
        check(planted("overflows"), reference=naive, domain={"x": (0, 500)})
