"""A function is called where it is defined: in a notebook, a script or a test."""

import html
import importlib
import subprocess
import sys
import types

import numpy as np
import pytest
from jupyter_client import KernelManager

import dslc
import dslc.dsl as dl
import dslc.testing
from support.operators import write

SETUP = """
import numpy as np
import dslc, dslc.dsl as dl

GAIN = 2
x = np.arange(4, dtype=np.float32)
"""
DEFINITION = """
@dl.operator("Scale", reference=lambda x: x * GAIN)
def scale(x: dl.In[dl.float32], y: dl.Out[dl.float32]) -> None:
    y.assign({})
"""


@pytest.fixture
def cell(tmp_path, monkeypatch):
    """Runs a cell in a Jupyter kernel, and gives its result or its traceback."""
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    manager = KernelManager(transport="ipc", ip=str(tmp_path / "k"))
    manager.start_kernel(cwd=tmp_path)
    client = manager.client()

    def run(code):
        shown = {}

        def take(message):
            content = message["content"]
            shown.update(content.get("data", {}))
            if "traceback" in content:
                shown["error"] = "\n".join(content["traceback"])

        client.execute_interactive(
            code.strip(), output_hook=take, stop_on_error=False, timeout=300
        )
        return shown

    try:
        client.start_channels()
        client.wait_for_ready(timeout=120)
        yield run
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_a_notebook(cell):
    assert cell(SETUP) == cell(DEFINITION.format("x * GAIN")) == {}
    assert cell("scale(x).tolist()") == {"text/plain": "[0.0, 2.0, 4.0, 6.0]"}

    cell(DEFINITION.format("dl.exq(x)"))
    assert cell("scale(x)")["error"].splitlines() == [
        "Cell In[4]:3:17: error[E101]: `dslc.dsl` has no `exq`",
        "    3 |     y.assign(dl.exq(x))",
        "      |                 ^^^",
        "  help: did you mean `exp`?",
    ]

    cell(DEFINITION.format("x * x + GAIN"))
    assert cell("scale(x).tolist()") == {"text/plain": "[2.0, 3.0, 6.0, 11.0]"}
    shown = cell("scale.profile(np.ones(100_000, np.float32))")
    page = html.unescape(shown["text/html"])
    assert "Pipe timeline" in page and "<td>Cell In[6]:3</td>" in page
    assert "Bottleneck." in shown["text/plain"]

    cell("%%time" + DEFINITION.format("x"))
    assert "no %% magic" in cell("scale(x)")["error"]


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True)


def test_a_script(tmp_path):
    parts = (
        SETUP,
        DEFINITION.format("x * GAIN"),
        "print(scale(x))\n",
        DEFINITION.format("x * x + GAIN"),
        "print(scale(x), scale.profile(x).bytes)\n",
        DEFINITION.format("dl.exq(x)"),
        "scale(x)\n",
    )
    script = write(tmp_path / "script.py", "".join(parts))
    done = python(script)
    assert done.stdout == "[0. 2. 4. 6.]\n[ 2.  3.  6. 11.] 32\n"
    assert f"{script}:19:17: error[E101]" in done.stderr
    assert "lowering/check" not in done.stderr


def test_where_python_keeps_no_source():
    scope = {}
    exec(SETUP + DEFINITION.format("x"), scope)
    with pytest.raises(dslc.CompileError, match="kept no source of `scale`") as caught:
        scope["scale"](scope["x"])
    assert caught.value.code == "E004" and "in a .py file" in caught.value.help


def test_a_module_is_compiled_as_it_was_imported(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    path = write(tmp_path / "edited.py", SETUP + DEFINITION.format("dl.old(x)"))
    module = importlib.import_module("edited")
    del sys.modules["edited"]
    write(path, SETUP + DEFINITION.format("dl.newer(x)"))
    with pytest.raises(dslc.CompileError, match="has no `old`"):
        module.scale(module.x)
    with pytest.raises(dslc.CompileError, match="has no `newer`"):
        importlib.import_module("edited").scale(module.x)
    del sys.modules["edited"]


def test_a_change_to_what_the_body_uses_is_taken_up():
    settings = types.SimpleNamespace(table=[1.0])

    @dl.function
    def shifted(v: dl.Value) -> dl.Value:
        return v + settings.table[0]

    @dl.operator("Shift", reference=lambda x: x + 1)
    def shift(x: dl.In[dl.float32], y: dl.Out[dl.float32]) -> None:
        y.assign(shifted(x))

    x, loaded = np.zeros(3, np.float32), dslc.load(shift, backend="sim")
    assert shift(x).tolist() == [1, 1, 1] and shift.plan(x) == loaded.plan(x)
    assert dslc.operator_of(shift) is dslc.operator_of(shift)
    settings.table[0] = 5.0
    assert shift(x).tolist() == [5, 5, 5] and loaded(x).tolist() == [1, 1, 1]
    with pytest.raises(
        dslc.testing.CheckFailed, match=r"repeat with: pytest .*taken_up"
    ):
        dslc.testing.check(shift)
    with pytest.raises(TypeError, match=r"from the body of a @dl\.operator"):
        shifted(x)
    with pytest.raises(dslc.ArgumentError, match=r"a function with @dl\.operator"):
        dslc.load(shifted)
