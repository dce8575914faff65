"""The examples of CANN Bench and of graphs pass their generated cases."""

import os

import pytest

from dslc.lowering.check import signature
from dslc.testing import check
from support import ROOT, SOCS
from support.operators import lines_of

TASKS = sorted((ROOT / "examples/cann_bench").glob("*.py"))
GRAPHS = sorted((ROOT / "examples/graph").glob("*.py"))
EVERYTHING = bool(os.environ.get("DSLC_LIBRARY_ALL"))

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def only_one(listing, number):
    def listed(*arguments):
        every = listing(*arguments)
        return [every[number % len(every)]]

    return listed


@pytest.mark.parametrize(
    "number, path", [*enumerate(TASKS + GRAPHS)], ids=[p.stem for p in TASKS + GRAPHS]
)
def test_generated_cases(number, path, monkeypatch):
    """All of them take too long for CI: chips and combinations of dtypes take turns."""
    for name in () if EVERYTHING else ("signatures", "listed_signatures"):
        listing = getattr(signature, name)
        monkeypatch.setattr(signature, name, only_one(listing, number // 2))
    for soc in SOCS if EVERYTHING else [SOCS[number % 2]]:
        check(path, soc=soc, backend="sim")


def test_the_gallery_has_every_task_with_its_lines():
    gallery = (ROOT / "docs/gallery.md").read_text("utf-8")
    assert len(TASKS) == 40
    for path in TASKS:
        assert f"cann_bench/{path.name}) | {lines_of(path)} |" in gallery
        assert lines_of(path) <= 60
