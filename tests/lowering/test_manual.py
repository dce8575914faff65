"""The language's pages say what is so."""

import re

import ml_dtypes
import numpy as np
import pytest
from lowering_support import load_text, operator
from test_arrays import by_numpy, numbers

from dslc import dsl
from dslc.lowering import limits
from dslc.testing import check
from support import A2, A950, ROOT
from support.docs import examples
from support.operators import load, write

EXAMPLES = [
    f"{prelude}\n\n{example}"
    for prelude, *others in map(
        examples, ("docs/language.md", "docs/parameters.md", "docs/indexing.md")
    )
    for example in others
]


def page(name):
    return (ROOT / "docs" / name).read_text("utf-8")


@pytest.mark.parametrize(
    "example", EXAMPLES, ids=lambda text: re.findall(r'@dl\.\w+\("(\w+)', text)[0]
)
def test_example(tmp_path, example):
    check(write(tmp_path / "example.py", example), backend="sim")


def test_the_shapes_in_the_tables(tmp_path):
    rows = re.findall(
        r"^\| `((?:x|dl).*?)` \| `(\(.*?\))` \|", page("language.md"), re.M
    )
    assert len(rows) > 20
    outputs = "".join(f", y{n}: dl.Out[f32]" for n in range(len(rows)))
    body = "\n".join(
        f"y{n}.assign({text}.astype(f32))" for n, (text, _) in enumerate(rows)
    )
    x = numbers((2, 3, 4))
    results = load_text(tmp_path, operator(body, f"x: dl.In[f32]{outputs}"))(x)
    for (text, shape), got in zip(rows, results, strict=True):
        assert str(got.shape) == shape, text
        np.testing.assert_allclose(
            got, by_numpy(f"y = {text}", x=x), 1e-6, err_msg=text
        )


@pytest.mark.parametrize(
    ("body", "left"),
    re.findall(r"^\| `(.*)` \| `(\[.*\])` \|", page("language.md"), re.M),
)
def test_the_order_of_statements(tmp_path, body, left):
    op = load_text(tmp_path, operator(body.replace("; ", "\n"), "x: dl.InOut[f32]"))
    assert str(op(np.float32([1, 2, 3, 4])).astype(int).tolist()) == left
    assert str(by_numpy(body, x=np.arange(1, 5)).tolist()) == left


def test_every_word_is_described():
    text = page("language.md") + page("library.md") + page("parameters.md")
    text += page("indexing.md")
    between = {"SECOND_OF_FOUR", "THIRD_OF_FOUR", "DType", "bool_"}
    assert [
        w for w in dsl.__all__ if w not in between and not re.search(rf"\b{w}\b", text)
    ] == []


def test_limits():
    stated = re.findall(
        r"\| (\d+) \|$", page("language.md").partition("## Limits")[2], re.M
    )
    names = (
        "SOURCE_CHARACTERS NESTING CALL_DEPTH UNROLL STEPS VALUES OPERANDS SWEEPS "
        "PARAMETERS SIGNATURES LAUNCHES CASES TURNS"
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
