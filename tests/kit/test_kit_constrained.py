"""The kit finds valid calls by itself, and the free inputs reach every boundary."""

import functools
import math
from pathlib import Path

import pytest

from dslc.testing.cases import Status, prepare, tiles_per_core
from dslc.testing.probing import Prober
from dslc.testing.searching import Search
from dslc.testing.suite import Suite
from dslc.testing.sweeping import Sweeper
from support.operators import load

SOURCE = Path(__file__).with_name("constrained.py")


def shape(case, name="x"):
    return case.tensors[name].shape


# What must be true of every failing case.
MISTAKES = {
    "axpby": lambda case: case.tensors["x"].fill.method != "UNIFORM",
    "layer_norm": lambda case: math.prod(shape(case)[:-1]) > 64,
    "momentum_step": lambda case: case.tensors["momentum"].fill.method != "UNIFORM",
    "channel_scale": lambda case: shape(case)[1] > 256,
    "weighted_mean": lambda case: shape(case)[1] > 1000,
    "square_sum": lambda case: case.scalars["order"] % 2 == 1,
    "group_sum": lambda case: case.scalars["groups"] == 3,
    "scale_along": lambda case: (len(shape(case)), case.scalars["dim"]) == (7, -5),
    "every": lambda case: case.scalars["start"] < 0 and case.scalars["step"] > 1,
}


@functools.cache
def generated(name):
    suite = Suite(load(f"{SOURCE}:{name}"))
    return suite, suite.generate({"planted": [False]})


def valid(name):
    return [case for case in generated(name)[1] if case.expect == Status.SUCCESS]


@pytest.mark.parametrize("name", MISTAKES)
def test_the_mistake_fails_and_its_twin_passes(name):
    suite, cases = generated(name)
    report = suite.run_all(cases)
    assert report.passed, report.details
    assert report.gap is None
    planted = (case.with_scalars({"planted": True}) for case in valid(name))
    failure = next(c for c in planted if not suite.run(c, shrinking=False).passed)
    assert MISTAKES[name](failure)


def test_every_accepted_axis_at_every_rank():
    found = {(len(shape(case)), case.scalars["dim"]) for case in valid("scale_along")}
    assert found == {(r, dim) for r in range(1, 9) for dim in range(-r, r)}


@pytest.mark.parametrize("dim", range(3))
@pytest.mark.parametrize("grown", range(3))
def test_each_dimension_grows_past_each_boundary_under_each_axis(grown, dim):
    operator, steps = generated("scale_along")[0].operator, {}
    for case in valid("scale_along"):
        if case.cores and len(shape(case)) == 3 and case.scalars["dim"] == dim:
            others = list(shape(case))
            extent = others.pop(grown)
            (launch,) = prepare(operator, case).plan.launches
            steps[*others, extent] = launch.cores, tiles_per_core(launch)
    for others in ((3, 1), (1, 2), (2, 3), (5, 19)):
        pairs = [
            (steps[key], after)
            for key in steps
            if key[:2] == others and (after := steps.get((*others, key[2] + 1)))
        ]
        assert any(a[1] < b[1] for a, b in pairs), others
        least = min(key for key in steps if key[:2] == others)
        if steps[least][0] == 1 or least[2] > 1:  # else one step is work for two cores
            assert any(a[0] == 1 < b[0] for a, b in pairs), others


def test_each_count_of_groups_gets_a_dimension_that_it_divides():
    assert set(range(1, 7)) <= {case.scalars["groups"] for case in valid("group_sum")}


def test_the_bounds_of_a_slice_lie_inside_and_outside():
    starts = {c.scalars["start"] for c in valid("every") if shape(c) == (5,)}
    assert set(range(-6, 5)) <= starts
    assert any(c.scalars["start"] > 300 for c in valid("every"))


def test_a_square_still_gets_special_values():
    assert "SPECIAL" in {case.tensors["a"].fill.method for case in valid("square_sum")}


def shapes_of_picky(way):
    operator = load(f"{SOURCE}:picky")
    prober = Prober(operator, {"way": [way]})
    form = Search(prober).find(operator.program.signatures[0])
    sweeper = Sweeper(prober, deep=True, thorough=False)
    drafts = sweeper.along(lambda n: form.sized(n, rows=4))
    return {shape(case) for _, case in drafts if prober.plan(case)}


def test_conditions_that_share_a_message():
    assert {(4, 1), (4, 65)} <= shapes_of_picky(0)
    assert {(1, 3, 4, 1), (1, 3, 4, 65)} <= shapes_of_picky(1)


def test_the_least_and_the_largest_extent_are_tried():
    assert {(4, 16), (4, 4096)} <= shapes_of_picky(2)
    assert {(4, 32), (4, 4096)} <= shapes_of_picky(3)
