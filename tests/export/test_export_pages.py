"""What the pages take from the source: descriptions, formula, constraints."""

import attrs
import pytest
from export_support import exported, texts

from dslc.lowering.export.docstring import Description, described
from dslc.lowering.export.text import as_text
from support import A2
from support.operators import cli, load, write

SCALE = '''
import dslc.dsl as dl
from .limits import MOST, checked

@dl.operator("Scale")
def scale(
    x: dl.In[dl.float32], bias: dl.In[dl.float32], y: dl.Out[dl.float32], gain: int = 2
) -> None:
    """Scales <b>and</b> shifts.

    Formula: y = gain * x + bias

    Args:
        x: What is scaled | shifted.
        gian: Misspelt.
        gain: The factor
    """
    dl.require(x.shape == bias.shape and 1 <= x.ndim <= MOST)
    dl.require(x.shape[-1] % 2 == 0 and gain in (2, 4))
    dl.require(bias.shape == x.shape, "give a bias for each element")
    dl.require(1 <= x.ndim <= MOST and x.size == bias.size)
    dl.require(-x.ndim <= gain - 3 < x.ndim and 0 < gain < 5)
    y.assign(checked(x) * gain + bias)
'''
LIMITS = """
import dslc.dsl as dl
MOST = 4

@dl.function
def checked(x):
    return dl.abs(x)
"""
GOOGLE = """Adds.

Args:
    x, bias (Tensor): The terms,
        of one shape.
Returns:
    The sum.
"""
NUMPY = """Adds.

Parameters
----------
x, bias : Tensor
    The terms, of one shape.

Returns
-------
y : Tensor
    The sum.
"""
SPHINX = """Adds.

:param x: The terms,
    of one shape.
:type x: Tensor
:param Tensor bias: The terms, of one shape.
:returns: The sum.
"""
CHINESE = """Adds.

参数：
    x, bias：The terms, of one shape.
输出：
    y：The sum.
"""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scale")
    write(folder / "limits.py", LIMITS)
    return write(folder / "scale.py", SCALE)


@pytest.fixture(scope="module")
def english(source):
    return exported(source, "custom-op", "--soc", A2, "--lang", "en")


def description(source, doc):
    return described(attrs.evolve(load(source).program.unit, doc=doc))


@pytest.mark.parametrize("doc", [GOOGLE, NUMPY, SPHINX, CHINESE])
def test_each_style_of_docstring_is_read(source, doc):
    terms = "The terms, of one shape."
    parameters = {"x": terms, "bias": terms, "y": "The sum."}
    assert description(source, doc) == Description("Adds.", "", parameters)


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Formula: y = x * x", "```text\ny = x * x\n```"),
        ("公式：y = \\sqrt{x}", "$$\ny = \\sqrt{x}\n$$"),
        (".. math::\n\n    y = x^2", "$$\ny = x^2\n$$"),
        ("$$\ny = x\n$$", "$$\ny = x\n$$"),
    ],
)
def test_a_formula_is_latex_or_code(source, written, shown):
    assert description(source, f"Adds.\n\n{written}")[:2] == ("Adds.", shown)


def test_the_pages_have_the_docstring_as_text(english):
    for path in ("README.md", "docs/aclnnScale.md"):
        page = texts(english)[path]
        assert "Scales &lt;b>and&lt;/b> shifts." in page
        assert "  ```text\n  y = gain * x + bias\n  ```" in page
        assert r"| x | Input | What is scaled \| shifted. |" in page
        assert "| The factor. The default is 2. |" in page
        assert "Misspelt" not in page
    assert as_text("`a<b` $a<b$ a<b a < b") == "`a<b` $a<b$ a&lt;b a < b"


def test_each_constraint_is_in_words_once(english):
    page = texts(english)["README.md"]
    listed = page.partition("unknown.\n")[2].partition("- An output may")[0]
    assert listed.splitlines() == [
        "- `x` and `bias` must have the same shape",
        "- the rank of `x` must be from 1 to 4",
        "- the last extent of `x` must be a multiple of 2",
        "- `gain` must be 2 or 4",
        "- give a bias for each element",
        "- the size of `x` must equal the size of `bias`",
        "- `gain - 3` must be an axis of `x`, counted from the end if it is negative",
        "- `gain` must be greater than 0",
        "- `gain` must be less than 5",
    ]


def test_the_commands_name_the_category_that_the_folder_is_in(source, tmp_path):
    root = tmp_path / "experimental/loss/scale"
    cli("export", source, "--as", "ops-nn", "-o", root)
    assert "--singleop=experimental/loss/scale/examples" in texts(root)["README.md"]


def test_the_sources_go_along_and_export_the_same(english, source, tmp_path):
    files = texts(english)
    for name in ("scale.py", "limits.py"):
        assert files[f"source/{name}"] == source.with_name(name).read_text("utf-8")
    options = "--as", "custom-op", "--soc", A2, "--lang", "en", "-o", tmp_path
    notes = cli("export", english / "source/scale.py", *options).stderr
    assert "describes `gian`, which is no parameter; did you mean `gain`?" in notes
    assert texts(tmp_path) == files
