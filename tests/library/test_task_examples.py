"""The examples of CANN Bench and of graphs pass their generated cases."""

import math
import os

import numpy as np
import pytest

import dslc
from dslc.lowering.check import signature
from dslc.testing import check
from dslc.testing.suite import Suite
from support import ROOT, SOCS
from support.operators import lines_of

TASKS = sorted((ROOT / "examples/cann_bench").glob("*.py"))
GRAPHS = sorted((ROOT / "examples/graph").glob("*.py"))

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def elements(case):
    return sum(math.prod(shape) for t in case.tensors.values() for shape in t.each)


def only_one(listing, number):
    def listed(*arguments):
        every = listing(*arguments)
        return [every[number % len(every)]]

    return listed


@pytest.mark.parametrize(
    "number, path", [*enumerate(TASKS + GRAPHS)], ids=[p.stem for p in TASKS + GRAPHS]
)
def test_generated_cases(number, path, monkeypatch):
    """All of them take too long for CI. Chips and combinations of dtypes take turns,
    and of the small cases an even sample runs."""
    for soc in SOCS if os.environ.get("DSLC_LIBRARY_ALL") else ():
        check(path, soc=soc, backend="sim")
    for name in ("signatures", "listed_signatures"):
        listing = getattr(signature, name)
        monkeypatch.setattr(signature, name, only_one(listing, number // 2))
    suite = Suite(dslc.load(path, soc=SOCS[number % 2], backend="sim"))
    small = [case for case in suite.generate() if elements(case) <= 20_000]
    report = suite.run_all(small[:: len(small) // 60 + 1])
    assert report.passed, report.details
    assert sum(bool(outcome.launches) for outcome in report.outcomes) >= 20


def test_totals_that_are_stored_through_a_reshape_stay_in_the_sweep():
    path = ROOT / "examples/cann_bench/add_rms_norm_dynamic_quant.py"
    op = dslc.load(path, backend="sim")
    x = np.zeros((512, 1024), np.float16)
    (launch,) = op.plan(x, x, x[0])
    assert (launch.layout, launch.sweeps) == ("short rows", 1)


def test_the_gallery_has_every_task_with_its_lines():
    gallery = (ROOT / "docs/gallery.md").read_text("utf-8")
    assert len(TASKS) == 40
    for path in TASKS:
        assert f"cann_bench/{path.name}) | {lines_of(path)} |" in gallery
        assert lines_of(path) <= 60
