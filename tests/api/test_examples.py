"""The examples of every page of the manual, run as they are written."""

import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

import dslc
from support import ROOT
from support.operators import cli, load, write

PAGES = ["README.md", *(f"docs/{p.name}" for p in sorted(ROOT.glob("docs/*.md")))]
# These need more than a folder, and get it from the test that is named.
RUN_ELSEWHERE = {
    ("docs/calling.md", "cpp"): "calling/test_linking.py",
    ("docs/calling.md", "python"): "calling/test_torch.py",
    ("docs/calling.md", "sh"): "calling/test_linking.py",
    **{
        ("docs/checking.md", k): "checking/test_check.py"
        for k in ("cpp", "python", "sh")
    },
    ("docs/debugging.md", "console"): "api/test_values.py",
    ("docs/language.md", "python"): "lowering/test_manual.py",
    ("docs/npu.md", "sh"): "api/test_npu_route.py",  # on a stand-in for CANN
    ("docs/tuning.md", "toml"): "tuning/test_tuning_file.py",
    ("docs/tutorial.md", "console"): "library/test_tutorial.py",
    ("docs/tutorial.md", "python"): "library/test_tutorial.py",
}


def blocks(page):
    """Each example's language and text. One in `text`, or in none, is output."""
    text = (ROOT / page).read_text("utf-8")
    return [
        (language, code)
        for language, code in re.findall(r"^```(\w*)\n(.*?)^```$", text, re.M | re.S)
        if language not in ("", "text") and (page, language) not in RUN_ELSEWHERE
    ]


def names_in_the_prose():
    """What the fragments take for granted."""
    x = np.arange(6, dtype=np.complex64)
    names = {name: load(name) for name in ("real", "cast", "is_close", "ccopy")}
    names |= {"x": x, "host": x, "a": x.real, "b": x.imag}
    names |= {"n": 3, "source": x, "target": x.copy(), "incx": 2, "incy": -1}
    return {"np": np, "dslc": dslc, **names}


def follow(page):
    """Returns the names that the page's Python leaves."""
    names = names_in_the_prose()
    for language, code in blocks(page):
        if saved := re.match(r"# (\S+\.\w+)\n", code):
            write(Path(saved[1]), code)
        elif language == "python":
            exec(code, names)
        else:
            assert language == "sh", f"nothing runs the {language} of {page}"
            for line in code.replace("\\\n", "").splitlines():
                program, *arguments = shlex.split(line, comments=True)
                if program == "dslc":
                    cli(*arguments)
                else:  # CI runs make, and founding/test_installed.py the others
                    assert program in ("make", "pip", "pytest")
    return names


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """With the files that the pages name."""
    monkeypatch.chdir(tmp_path)
    for name in ("ops", "examples"):
        shutil.copytree(ROOT / name, name)
    np.save("spectrum.npy", np.fft.fft(np.arange(8, dtype=np.float32)))
    write(Path("LICENCE.txt"), "A licence.")


@pytest.mark.parametrize("page", list(filter(blocks, PAGES[1:])))
def test_a_page(page):
    follow(page)


def test_the_readme():
    assert np.array_equal(follow("README.md")["y"], np.arange(10) / 2)
