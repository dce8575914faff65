"""Strings, lists and optional inputs in generated cases and in case files."""

import functools
import math
import shlex
from pathlib import Path

import pytest

from dslc import ArgumentError
from dslc.testing.cases import Status, prepare
from dslc.testing.fills import NULL, make_array
from dslc.testing.probing import Prober
from dslc.testing.searching import Search
from dslc.testing.suite import Suite
from support.operators import cli, load

PLANTED = Path(__file__).with_name("planted_operators.py")
OPERATORS = Path(__file__).parents[1] / "lowering" / "parameter_operators.py"


@functools.cache
def suite(name):
    return Suite(
        load(f"{PLANTED if name in ('border', 'shifted') else OPERATORS}:{name}")
    )


@functools.cache
def generated(name):
    return suite(name).generate()


def valid(name):
    return [case for case in generated(name) if case.expect == Status.SUCCESS]


def sizes(case):
    return [math.prod(shape) for shape in case.tensors["xs"].shapes]


def run_row(name, row):
    return suite(name).run(suite(name).format.read_row(row))


@pytest.mark.parametrize("name", ["border", "shifted"])
def test_a_right_operator_passes_and_its_cases_survive_a_file(name, tmp_path):
    report = suite(name).run_all(generated(name))
    assert report.passed and not report.gap and not report.unreached, report.details
    path, cases = tmp_path / "cases.csv", suite(name).format
    path.write_text(cases.as_file(generated(name)))
    again = cases.read_file(path)
    for before, after in zip(generated(name), again, strict=True):
        assert after.scalars == before.scalars
        assert cases.as_row(after) == cases.as_row(before)
        assert after.tensors["xs" if name == "shifted" else "x"].each == (
            before.tensors["xs" if name == "shifted" else "x"].each
        )


# What must be true of the first case that fails, and of the smallest.
MISTAKES = {
    ("border", 1): lambda case: case.scalars["mode"] == "a b",
    ("border", 2): lambda case: case.tensors["bias"].fill == NULL,
    ("border", 3): lambda case: case.scalars["pads"][0] == 0,
    ("border", 4): lambda case: case.scalars["scale"] is None,
    ("shifted", 1): lambda case: len(sizes(case)) > 1,
    ("shifted", 2): lambda case: 0 in sizes(case)[:-1],
    ("shifted", 4): lambda case: max(sizes(case)) > 100,
}


@pytest.mark.parametrize(("name", "mistake"), MISTAKES)
def test_a_planted_mistake_is_found_and_its_command_repeats_it(name, mistake):
    cases = (case.with_scalars({"mistake": mistake}) for case in valid(name))
    failed = next((o for o in map(suite(name).run, cases) if not o.passed), None)
    assert failed is not None
    assert all(map(MISTAKES[name, mistake], (failed.case, failed.smallest.case)))
    printed = cli(*shlex.split(failed.command)[1:], status=1).stdout
    assert failed.smallest.problem in printed


def test_a_mistake_at_the_end_of_the_longest_list_is_found():
    longest = max(valid("shifted"), key=lambda case: len(sizes(case)))
    outcome = suite("shifted").run(
        longest.with_scalars({"mistake": 3}), shrinking=False
    )
    assert outcome.mistake.name == "ys[255]"


def test_a_failure_names_its_tensor_and_shrinks_the_lists_together():
    shapes = "xs_shape=[[9],[2,3],[0],[40],[7]] xs_fill=VALUE_5 ends_fill=VALUE_1"
    outcome = run_row("shifted", f"{shapes} shifts=1;2;3;4;5 count=5 mistake=2")
    assert outcome.problem == "40 of 40 elements of `ys[3]` miss the precision standard"
    assert str(outcome.mistake).startswith("first at ys[3][0], written by a step")
    assert outcome.mistake.inputs == {"xs[3]": "5", "ends[3]": "1"}
    smallest = outcome.smallest.case
    assert smallest.tensors["ends"].shapes == ((0,), (1,))
    assert smallest.scalars == {"shifts": (3, 4), "count": 2, "mistake": 2}


def test_lists_have_every_kind_of_length_and_tensor():
    cases = valid("shifted")
    assert {0, 1, 3, 256} <= {len(sizes(case)) for case in cases}
    assert any(len({*map(len, case.tensors["xs"].shapes)}) > 2 for case in cases)
    assert {"xs", "ends"} == {case.in_place.get("ys") for case in cases} - {None}
    unlike = [case for case in cases if len({*sizes(case)}) > 3]
    plans = [prepare(suite("shifted").operator, case).plan for case in unlike]
    assert any(
        len(x.shares) > 1 and x.shares[0] > x.tile for p in plans for x in p.launches
    )


@pytest.mark.parametrize(
    ("name", "parameter", "is_wanted"),
    [
        ("cut", "sizes", lambda items: len(items) == 256),
        ("cut", "sizes", lambda items: len(set(items)) > 1 and sum(items) == 6),
    ],
)
def test_recipes_give_lists_that_the_operator_takes(name, parameter, is_wanted):
    prober = Prober(suite(name).operator, {})
    form = Search(prober).find(prober.program.signatures[0])
    options = form.distinct(parameter, prober.choices[parameter])
    cases = (form.with_scalars({parameter: o}).shaped((6, 12)) for o in options)
    case = next(c for c in cases if is_wanted(c.scalars[parameter]) and prober.plan(c))
    assert suite(name).run(case).passed


def test_an_input_takes_the_shape_of_the_result():
    assert any(
        case.tensors["bias"].shape
        == (case.tensors["x"].shape[1] + sum(case.scalars["pads"]),)
        != case.tensors["x"].shape[1:]
        for case in valid("border")
    )


def test_domains_bound_strings_lists_and_numbers():
    domain = {"mode": ["none"], "pads": (1, 2), "by": [2, 0.5], "scale": [None]}
    cases = [c for c in suite("border").generate(domain) if not c.expect]
    assert {(c.scalars["mode"], c.scalars["scale"]) for c in cases} == {("none", None)}
    assert {item for case in cases for item in case.scalars["pads"]} == {1, 2}
    numbers = (
        make_array(c.tensors["by"].fill, "float32", (), c.seed, 2) for c in cases
    )
    assert set(map(float, numbers)) == {2, 0.5}


@pytest.mark.parametrize(
    ("domain", "message"),
    [
        ({"mode": ["lo"]}, "`mode` must be 'low', 'none' or 'a b', not 'lo'"),
        ({"mode": (0, 1)}, "`mode` needs a list of its choices"),
        ({"pads": [1, 2]}, "`pads` must be a list of ints, not 1"),
    ],
)
def test_a_wrong_domain_is_refused(domain, message):
    with pytest.raises(ArgumentError, match=message):
        suite("border").generate(domain)


@pytest.mark.parametrize(
    ("name", "row", "message"),
    [
        ("border", "x_shape=2x3 pads=[1,2] mode=hi", "`mode` must be 'low', "),
        ("border", "x_shape=2x3 pads=[1,2,3]", "`pads` must have 2 items"),
        ("border", "x=NULLPTR pads=[1,2]", "`x` must be a NumPy or device array"),
        ("shifted", "xs_shape=4 ends_length=2 shifts=1", "`xs` and `ends` must have"),
        ("shifted", "xs_shape=4 xs_length=257 shifts=1", "`xs` has 257 items"),
    ],
)
def test_a_refusal_names_the_parameter(name, row, message):
    assert message in run_row(name, row).problem
    assert run_row(name, f"{row} expect_result=INVALID_VALUE").passed


def test_cells_as_people_write_them(tmp_path):
    path = tmp_path / "cases.csv"
    path.write_text(
        "x_shape,bias_shape,by,pads,mode,scale\n"
        '2x3,,2.5,"[1, 2]",NONE,None\n'
        '2x3,6,"-0,5",1 2,a b,3\n'
    )
    first, second = suite("border").format.read_file(path)
    assert first.scalars == {
        "pads": (1, 2),
        "mode": "none",
        "scale": None,
        "mistake": 0,
    }
    assert second.scalars == {"pads": (1, 2), "mode": "a b", "scale": 3, "mistake": 0}
    assert first.tensors["bias"].fill == NULL and second.tensors["bias"].shape == (6,)
    for case, number in ((first, 2.5), (second, -0.5)):
        assert make_array(case.tensors["by"].fill, "float32", (), 0, 0) == number
        assert suite("border").run(case).passed


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("xs_shape=[4,5] shifts=1", "xs_shape: `[4,5]` may be one shape or several"),
        ("xs_shape=4 shifts=1,5", "shifts: `1,5` may be one item or several"),
        ("xs_shape=[[4],[5]] xs_length=1 shifts=1", "more shapes than xs_length"),
        ("xs_length=2 shifts=1", "there is no value for xs_shape"),
        ("xs_shape=4", "there is no value for shifts"),
    ],
)
def test_an_unclear_list_is_refused(row, message):
    with pytest.raises(ArgumentError) as refusal:
        suite("shifted").format.read_row(row)
    assert message in str(refusal.value)
