"""The checks that the compiler implies, in both languages of the pages."""

import re
import tomllib

from export_support import exported, texts

from dslc.lowering.export.text import resource
from dslc.lowering.ir.needs import Need
from support import A2, ROOT
from support.operators import write

FOLD = """
import dslc.dsl as dl

@dl.operator("Fold")
def fold(x: dl.In[dl.float32], y: dl.Out[dl.float32], width: int = 2) -> None:
    dl.require(width < 9, "the width must be below {9}")
    y.assign(x.reshape((-1, width)) + 1)
"""


def test_each_need_has_a_phrase_with_the_same_blanks():
    phrases = tomllib.loads(resource("phrases.toml"))["needs"]
    blanks = re.compile("`?{}`?")
    assert {name: blanks.findall(text) for name, text in phrases.items()} == {
        need.name: blanks.findall(need.value) for need in Need
    }


def test_each_need_is_used():
    files = (ROOT / "lowering").glob("*/*.py")
    source = "".join(path.read_text("utf-8") for path in files)
    assert set(re.findall(r"\bNeed\.([A-Z]\w+)", source)) == set(Need.__members__)


def test_a_page_translates_the_compilers_checks_and_not_the_authors(tmp_path):
    source = write(tmp_path / "fold.py", FOLD)
    page = texts(exported(source, "custom-op", "--soc", A2))["README.md"]
    assert "- 新 shape 的元素数须与 `x` 相同\n" in page
    assert "- the width must be below {9}\n" in page
