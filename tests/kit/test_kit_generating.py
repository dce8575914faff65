"""What generated cases cover."""

import functools
import math
import re

import numpy as np
import pytest
from kit_support import planted, sample

import dslc
from dslc.testing import check
from dslc.testing.cases import Status, prepare, tiles_per_core
from dslc.testing.fills import NULL
from dslc.testing.running import make_arrays
from dslc.testing.suite import Suite
from support.operators import load, shrunk


@functools.cache
def cases_of(operator):
    return Suite(operator).generate()


def launches_of(operator):
    valid = (case for case in cases_of(operator) if case.expect == Status.SUCCESS)
    return [(c, x) for c in valid for x in prepare(operator, c).plan.launches]


def values_of(operator, cases, name):
    small = (c for c in cases if math.prod(c.tensors[name].shape) < 10_000)
    valid = (case for case in small if case.expect == Status.SUCCESS)
    arrays = (make_arrays(case, prepare(operator, case))[name] for case in valid)
    return np.concatenate(list(map(np.ravel, arrays)))


@pytest.mark.parametrize("name", ["difference", "below_max"])
def test_a_right_operator_passes_in_every_layout(name):
    report = check(sample(name), precision="standard")
    layouts = {launch.layout for each in report.outcomes for launch in each.launches}
    assert len(layouts) == 2 and not report.unreached


def test_every_dtype_key_and_rank():
    real = load("real")
    found = {(c.tensors["input"].dtype, x.key) for c, x in launches_of(real)}
    assert found == {("complex32", 1), ("complex64", 2), ("float16", 4), ("float32", 5)}
    ranks = {len(case.tensors["input"].shape) for case, _ in launches_of(real)}
    assert ranks == set(range(9))


def test_both_sides_of_each_boundary():
    dense = [
        (case.cores, case.ub_bytes, launch)
        for case, launch in launches_of(sample("difference"))
        if launch.kernel.layout == "dense"
    ]
    assert {1, 7, 8, 9, 63, 64, 65} <= {launch.total for _, _, launch in dense}
    steps = {
        (cores is None, a.cores, b.cores, tiles_per_core(a), tiles_per_core(b))
        for cores, ub, a in dense
        for *chip, b in dense
        if chip == [cores, ub] and b.total == a.total + 1
    }
    assert {(True, 1, 2), (False, 1, 2), (False, 2, 3)} <= {s[:3] for s in steps}
    assert {(1, 2), (2, 3)} <= {step[3:] for step in steps}
    assert max(launch.cores for _, _, launch in dense) == 40


def test_unaligned_pointers_and_special_values():
    operator = sample("difference")
    assert any(all(t.offset for t in c.tensors.values()) for c in cases_of(operator))
    values, limits = values_of(operator, cases_of(operator), "b"), np.finfo("f4")
    wanted = [0.0, -0.0, np.inf, -np.inf, limits.max, limits.smallest_subnormal]
    assert np.isin(np.array(wanted, "f4").view("u4"), values.view("u4")).all()
    assert np.isnan(values).any()


def test_invalid_arguments_of_an_operator():
    refused = [c for c in cases_of(sample("difference")) if c.expect != Status.SUCCESS]
    kinds = {"invalid dtype", "invalid shape", "missing input"}
    assert {case.description for case in refused} == kinds
    assert any(case.tensors["b"].shape == (7, 11) for case in refused)


def test_increments_and_invalid_arguments_of_a_routine():
    cases = cases_of(load("ccopy"))
    valid = [case.scalars for case in cases if case.expect == Status.SUCCESS]
    signs = {(np.sign(s["incx"]), np.sign(s["incy"])) for s in valid if s["n"] > 1}
    assert signs == {(1, 1), (1, -1), (-1, 1), (-1, -1)}
    refused = [case for case in cases if case.expect == Status.INVALID_VALUE]
    assert any(case.scalars["n"] < 0 for case in refused)
    for name in "xy":
        assert any(case.scalars[f"inc{name}"] == 0 for case in refused)
        assert any(case.tensors[name].fill == NULL for case in refused)


def test_the_null_handle_has_the_routine_s_own_status():
    for operator, status in (
        (load("ccopy"), Status.HANDLE_IS_NULLPTR),
        (planted("returns_too_early"), Status.NOT_INITIALIZED),
    ):
        (case,) = [c for c in cases_of(operator) if c.description == "null handle"]
        assert case.expect == status and Suite(operator).run(case).passed


def test_a_domain_holds_every_value_and_its_ends_are_tried():
    operator = sample("difference")
    cases = Suite(operator).generate({"a": (0.25, 1000, -7)})
    values = values_of(operator, cases, "a")
    assert (values.min(), values[values != -7].min(), values.max()) == (-7, 0.25, 1000)


@pytest.mark.parametrize("domain", [(10, 500), [10, 77, 500]])
def test_a_domain_bounds_a_routine_s_count(domain):
    cases = Suite(load("ccopy")).generate({"n": domain})
    counts = {case.scalars["n"] for case in cases}
    assert (min(counts), max(counts)) == (10, 500)
    assert "SPECIAL" in {case.tensors["x"].fill.method for case in cases}


def test_cases_are_the_same_each_time_and_have_their_own_names():
    suite, cases = Suite(load("ccopy")), cases_of(load("ccopy"))
    assert repr(suite.generate()) == repr(cases)
    assert len({case.name for case in cases}) == len(cases)
    assert not {c.seed for c in suite.generate(seed=1)} & {c.seed for c in cases}


def test_thorough_has_the_extents_of_the_precision_standard():
    sizes = {c.scalars["n"] for c in Suite(load("ccopy")).generate(thorough=True)}
    assert {2**k - less for k in range(21) for less in (0, 1)} <= sizes


def test_a_chip_that_was_shrunk_by_load_is_in_the_command():
    suite = Suite(shrunk(planted("swapped_operands"), cores=2, ub_bytes=8192))
    outcome = suite.run(suite.format.read_row("a_shape=5"))
    assert "chip_cores=2 chip_ub_bytes=8192" in outcome.command


def test_a_launch_that_no_case_reaches_is_a_warning():
    domain = {"incx": [1], "incy": [1]}
    with pytest.warns(UserWarning, match=r"no case reaches the launch at ccopy\.py:"):
        check(load("ccopy"), domain=domain)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"domain": {"xx": (0, 1)}}, "has no input `xx`; did you mean `x`?"),
        ({"domain": {"x": (1, 0)}}, "with low <= high"),
        ({"domain": {"x": [0, 1]}}, "`x` needs (low, high)"),
        ({"domain": (0, 1)}, "domain must be a dict"),
        ({"domain": {"n": [0]}}, "found no call of ignores_direction that launches"),
        ({"precision": "close"}, "precision must be one of auto"),
        ({"soc": "Ascend950PR"}, "has its SoC and its back end already"),
        ({"cases": "x.csv", "seed": 1}, "are for generated cases"),
        ({"cases": [1]}, "cases must be the path of a CSV file"),
        ({"seed": 1.5}, "seed must be an int"),
        ({"reference": 3}, "reference must be a function"),
    ],
)
def test_wrong_options(options, words):
    with pytest.raises(dslc.ArgumentError, match=re.escape(words)):
        check(planted("ignores_direction"), **options)
