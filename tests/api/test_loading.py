"""Operator files as people write, save and break them."""

import os
import subprocess
import sys

import numpy as np
import pytest

import dslc
from dslc.loading.compiling import choose_chip, compile_entry
from dslc.loading.modules import find_entry
from support import ROOT
from support.operators import load, write

IMAG = "# comment\n" + (ROOT / "ops/imag.py").read_text()
ENTRY = """
import dslc.dsl as dl

@dl.operator("Nothing", soc="ascend950")
def {name}(x: dl.In[dl.float32], y: dl.Out[dl.float32]) -> None:
    pass
"""


def generated(source):
    entry = find_entry(source)
    return dict(compile_entry(entry, choose_chip("Ascend910B")).files)


def failure(source):
    with pytest.raises(dslc.CompileError) as caught:
        find_entry(source)
    assert "_dslc_load" not in str(caught.value)
    return caught.value


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf" + IMAG.encode(),
        IMAG.replace("\n", "\r\n").encode(),
        IMAG.replace("\n", "\r").encode(),
        IMAG.replace("    ", "\t").encode(),
        IMAG.rstrip().encode(),
        IMAG.replace("# comment", "# 虚部, coding: gbk").encode("gbk"),
    ],
    ids=["BOM", "CRLF", "CR", "tabs", "no last newline", "GBK"],
)
def test_files_as_people_save_them(tmp_path, data):
    path = tmp_path / "我的 算子 v1.2" / "imag.py"
    path.parent.mkdir()
    path.write_bytes(data)
    assert generated(path) == generated(write(tmp_path / "imag.py", IMAG))


def test_relative_imports_leave_no_trace(tmp_path):
    write(tmp_path / "common.py", "UP = 1")
    write(tmp_path / "ops/near.py", "NEAR = 2")
    write(tmp_path / "ops/deep/far.py", "from ..near import NEAR as FAR")
    imports = "from ..common import UP\nfrom . import near\nfrom .deep.far import FAR\n"
    path = write(tmp_path / "ops/my.op.py", imports + ENTRY.format(name="f"))
    search_path = list(sys.path)
    names = find_entry(path).body.__globals__
    assert (names["UP"], names["near"].NEAR, names["FAR"]) == (1, 2, 2)
    assert sys.path == search_path
    assert not {"common", "near", "ops"} & set(sys.modules)
    assert not list(tmp_path.rglob("__pycache__"))


def test_a_later_load_sees_an_edit_of_an_imported_file(tmp_path):
    kernel = write(tmp_path / "part.py", IMAG)
    entry = IMAG[IMAG.index("@dl.operator") :]
    imports = "from .part import T, dl, imaginary_part, take_imag\n"
    path = write(tmp_path / "top.py", imports + entry)
    x = np.array([1 + 2j], np.complex64)
    before, stamp = dslc.load(path, backend="sim"), kernel.stat()
    kernel.write_text(IMAG.replace("dl.ODD)", "dl.EVEN)").replace("Imag:", "Imag"))
    os.utime(kernel, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert kernel.stat().st_size == stamp.st_size
    after = dslc.load(path, backend="sim")
    assert (before(x)[0], after(x)[0]) == (2, 1)


def test_choosing_among_entries(tmp_path):
    both = ENTRY.format(name="first") + ENTRY.format(name="second")
    several = write(tmp_path / "several.py", both)
    assert "several operators: first, second" in str(failure(several))
    assert find_entry(f"{several}:second").name == "second"
    assert failure(f"{several}:secnod").help == "did you mean `second`?"
    assert find_entry(write(tmp_path / "second.py", both)).name == "second"
    own = "from .several import first\n" + ENTRY.format(name="third")
    assert find_entry(write(tmp_path / "own.py", own)).name == "third"
    assert failure(write(tmp_path / "empty.py", "")).code == "E006"


def test_choosing_a_chip(tmp_path):
    entry = find_entry(write(tmp_path / "f.py", ENTRY.format(name="f")))
    assert choose_chip("ASCEND910b1", entry).name == "Ascend910B1"
    assert choose_chip(None, entry, ask_device=False).arch.number == 3510
    assert choose_chip(None, ask_device=False).name == "Ascend910B3"


@pytest.mark.parametrize(
    ("text", "code", "place", "words"),
    [
        ("x = 1\ny = (2 +\n", "E001", (2, 5), "never closed"),
        ("名 = 1; z = 名 / 0", "E005", (1, 12), "ZeroDivisionError"),
        ("def f():\n    raise SystemExit(3)\nf()", "E005", (2, 5), "SystemExit: 3"),
        ("import json\njson.loads('{')", "E005", (2, 1), "JSONDecodeError"),
        ("import dslc.dsl as dl\nT = dl.flaot32", "E101", (2, 5), "mean `float32`"),
        ("size = 1\nsiez", "E101", (2, 1), "mean `size`"),
        ("import sibling", "E005", (1, 1), "from .sibling import"),
        ("from .absent import f", "E005", (1, 1), "named '.absent'"),
        ("from .sibling import g", "E005", (1, 1), "'g' from '.sibling'"),
        ("from . import absent", "E005", (1, 1), "'absent'"),
        ("import dslc.dsl as dl\n@dl.operator\ndef f(): 0", "E005", (2, 2), "a name"),
    ],
)
def test_a_module_that_fails_gives_a_diagnostic(tmp_path, text, code, place, words):
    write(tmp_path / "sibling.py", "")
    path = write(tmp_path / "op.py", text)
    error = failure(path)
    assert (error.code, error.file, (error.line, error.column)) == (
        code,
        str(path),
        place,
    )
    assert words in str(error)


def test_a_mistake_in_an_imported_file_is_shown_there(tmp_path):
    broken = write(tmp_path / "broken.py", "x = 1\n\ndef f(:\n")
    error = failure(write(tmp_path / "op.py", "from . import broken"))
    assert (error.code, error.file, error.line) == ("E001", str(broken), 3)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ("\n\n# 算子".encode("gbk"), "coding: gbk"),
        ("x = 1".encode("utf-16"), "UTF-16"),
        (b"# coding: nonsense\n", "unknown encoding"),
    ],
)
def test_undecodable_files(tmp_path, data, words):
    (tmp_path / "op.py").write_bytes(data)
    error = failure(tmp_path / "op.py")
    assert error.code == "E004" and words in str(error)


def test_missing_files(tmp_path):
    assert failure("ccopyy").help == "did you mean `ccopy`?"
    assert "ops/real.py`?" in failure(ROOT / "ops/rael.py").help
    assert "is a folder" in failure(tmp_path).message


@pytest.mark.parametrize(
    "options",
    [
        {"cores": 0},
        {"cores": 41},
        {"cores": 1.5},
        {"ub_bytes": 2**20},
        {"backend": "gpu"},
    ],
)
def test_wrong_options(options):
    with pytest.raises(dslc.ArgumentError, match=next(iter(options))):
        dslc.load("real", soc="Ascend910B", **options)


def test_a_shrunk_chip_is_reached_by_small_inputs():
    real = dslc.load("real", soc="Ascend910B", backend="sim", cores=3, ub_bytes=4096)
    x = np.arange(1000).astype(np.complex64)
    (launch,) = real.plan(x)
    assert (launch.cores, launch.max_tile) == (3, 128)
    assert np.array_equal(real(x), x.real)
    with pytest.raises(dslc.CompileError, match="E402"):
        dslc.load("real", backend="sim", ub_bytes=512)


def python(script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True)


def test_emitting_imports_nothing_heavy(tmp_path):
    source = write(tmp_path / "op.py", IMAG + "import numpy as np, ml_dtypes\n")
    script = (
        "import sys; from dslc.cli import main; main(standalone_mode=False);"
        "print({'numpy', 'ml_dtypes', 'rich', 'ctypes', 'jinja2'} & set(sys.modules))"
    )
    done = python(script, "compile", source, "--emit-only", "--soc=A2", "-o", tmp_path)
    assert done.stdout.endswith("set()\n")


def test_a_deferred_numpy_works_when_it_is_used(tmp_path):
    uses = "import numpy as np\nfrom numpy import e\nassert np.log(e) == 1\n"
    path = write(tmp_path / "op.py", uses + ENTRY.format(name="f"))
    script = (
        "import sys; from dslc.loading.modules import find_entry;"
        "find_entry(sys.argv[1], compiling_only=True)"
    )
    assert python(script, path).stderr == ""


def test_a_cached_load_starts_no_process_and_names_its_back_end():
    load("real")
    script = """
import sys, dslc
def refuse(event, arguments):
    assert event not in ("subprocess.Popen", "os.posix_spawn", "os.fork"), arguments
sys.addaudithook(refuse)
print(dslc.load("real", soc="Ascend910B3").backend)
"""
    done = python(script)
    assert ("the simulator" in done.stderr) == (done.stdout == "sim\n")
