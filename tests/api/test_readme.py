"""The README's example, run as it is written."""

import re
import shlex

import numpy as np

from support import ROOT
from support.operators import cli


def test_the_example(tmp_path, monkeypatch):
    text = (ROOT / "README.md").read_text()
    operator, caller = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scale.py").write_text(operator)
    commands = re.findall(r"^dslc (\w+ scale\.py.*)", text, re.MULTILINE)
    assert commands
    for command in commands:
        cli(*shlex.split(command, comments=True))
    names = {}
    exec(caller, names)
    assert np.array_equal(names["y"], np.arange(10) / 2)
