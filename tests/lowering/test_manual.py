"""The language's pages say what is so."""

import re

import ml_dtypes
import numpy as np
import pytest

from dslc import dsl
from dslc.lowering import limits
from dslc.testing import check
from support import A2, A950, ROOT
from support.docs import examples
from support.operators import load, write

PRELUDE, *EXAMPLES = examples("docs/language.md")


def page(name):
    return (ROOT / "docs" / name).read_text("utf-8")


@pytest.mark.parametrize(
    "example", EXAMPLES, ids=lambda text: re.findall(r'@dl\.\w+\("(\w+)', text)[0]
)
def test_example(tmp_path, example):
    check(write(tmp_path / "example.py", f"{PRELUDE}\n\n{example}"), backend="sim")


def test_every_word_is_described():
    text = page("language.md") + page("library.md")
    between = {"SECOND_OF_FOUR", "THIRD_OF_FOUR", "DType", "bool_"}
    assert [
        w for w in dsl.__all__ if w not in between and not re.search(rf"\b{w}\b", text)
    ] == []


def test_limits():
    stated = re.findall(
        r"\| (\d+) \|$", page("language.md").partition("## Limits")[2], re.M
    )
    names = (
        "SOURCE_CHARACTERS NESTING CALL_DEPTH UNROLL STEPS VALUES OPERANDS "
        "PARAMETERS SIGNATURES LAUNCHES"
    )
    assert list(map(int, stated)) == [
        getattr(limits, f"MAX_{name}") for name in names.split()
    ]


def test_largest_tiles():
    rows = re.findall(
        r"^\| Real, (\w+) \| (\d) \| \d+ \| (\d+) \| (\d+) \|", page("tiling.md"), re.M
    )
    assert len(rows) == 4
    for name, key, *tiles in rows:
        x = np.zeros(1, getattr(ml_dtypes, name, name))
        for soc, tile in zip((A2, A950), tiles, strict=True):
            (launch,) = load("real", soc).plan(x)
            assert (launch.key, launch.max_tile) == (int(key), int(tile))
