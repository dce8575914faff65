"""The kit's data for inputs that hold indices."""

import numpy as np
import pytest

from dslc.testing import CheckFailed, check
from dslc.testing.cases import prepare
from dslc.testing.generating import generate_cases
from dslc.testing.running import make_arrays
from support import A2
from support.indices import loaded
from support.operators import cli, load, write

SOURCE = """
    import dslc.dsl as dl

    @dl.operator("Pick", reference=lambda x, i: x[i])
    def pick(x: dl.In[dl.int32], i: dl.In[dl.int64], y: dl.Out[dl.int32]) -> None:
        dl.require(x.ndim == 2)
        y.assign(x[{}])
"""


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return write(tmp_path_factory.mktemp("indices") / "pick.py", SOURCE.format("i"))


def kinds_of_index(op, reference):
    kinds = set()
    for case in generate_cases(op, {}, reference=reference):
        if not case.expect and not case.in_place:
            x, i, _ = make_arrays(case, prepare(op, case)).values()
            if len(x) > 1 and i.size > 20:
                found = {
                    "valid": (i >= 0) & (i < len(x)),
                    "negative": (-len(x) <= i) & (i < 0),
                    "beyond": (len(x) <= i) & (i <= 2 * len(x)),
                    "wild": i == np.iinfo(i.dtype).min,
                }
                kinds |= {kind for kind, where in found.items() if where.any()}
    return kinds


def test_indices_are_of_each_kind_that_the_reference_takes(path):
    op = load(path, A2)
    assert kinds_of_index(op, None) == {"valid", "negative"}
    every = kinds_of_index(op, lambda x, i: loaded(x, i))
    assert every == {"valid", "negative", "beyond", "wild"}


def test_an_operator_that_mistakes_negative_indices_fails(tmp_path):
    wrong = write(tmp_path / "pick.py", SOURCE.format("dl.abs(i)"))
    with pytest.raises(CheckFailed, match="negative_indices"):
        check(wrong, soc=A2, backend="sim")


def test_the_command_line_makes_valid_indices(path):
    assert "the reference" in cli("run", path, "x=7x9", "i=500", "--soc", A2).stdout
