"""Runs the kernels of a file that includes harness.h."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import attrs
import numpy as np

from support.programs import build_cpp

HERE = Path(__file__).parent
GUARD = 0xEE


@attrs.frozen
class Outcome:
    y: np.ndarray
    fault: dict | None
    stdout: str
    stderr: str

    @property
    def kind(self):
        return self.fault and self.fault["kind"]

    def result(self, dtype=np.uint8):
        """The output of a run that must have been silent."""
        assert self.fault is None, self.fault["message"]
        assert self.stderr == ""
        return self.y.view(dtype)


def run_kernel(
    file, kernel, soc, *numbers, x=None, out=4096, blocks=1, auto_sync=True, env=None
):
    """Runs a kernel on `x`, by default 1024 floats, with an output of `out` bytes."""
    x = np.arange(1024, dtype=np.float32) if x is None else x
    program = build_cpp(HERE / file, soc, auto_sync=auto_sync, flags=("-O0",))
    with tempfile.TemporaryDirectory() as name:
        done = subprocess.run(
            [program, kernel, *(str(int(n)) for n in (blocks, out, *numbers))],
            input=x.tobytes(),
            capture_output=True,
            cwd=name,
            env={**os.environ, **(env or {})},
            timeout=60,
        )
        assert done.returncode == 0, done.stderr.decode()
        fault = Path(name, "fault.json")
        return Outcome(
            y=np.fromfile(Path(name, "y.bin"), np.uint8),
            fault=json.loads(fault.read_text()) if fault.exists() else None,
            stdout=done.stdout.decode(),
            stderr=done.stderr.decode(),
        )


def line_of(file, marker):
    """The number of the one line that holds `marker`."""
    lines = (HERE / file).read_text().splitlines()
    (number,) = (i for i, line in enumerate(lines, 1) if marker in line)
    return number
