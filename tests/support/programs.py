"""Builds C++ programs on the simulator, and runs them."""

import functools
import os
import subprocess
import tempfile
from pathlib import Path

from dslc.loading.programs import build_program
from dslc.runtime import cache

from . import A2

_programs = tempfile.TemporaryDirectory(prefix="dslc-tests-")


@functools.cache
def build_cpp(source, soc=A2, *, flags=(), auto_sync=True, operators=()):
    """The executable for `source`, a Path or C++ text, built once in a process.

    A build costs far more than a run, so let one program hold many cases and choose
    between them by its arguments. Raises ToolchainError, with the compiler's words, if
    the source does not compile.
    """
    if not isinstance(source, Path):
        source = cache.store({"program.asc": source}) / "program.asc"
    output = Path(tempfile.mkdtemp(dir=_programs.name), source.stem)
    build_program(
        [source], output, soc=soc, flags=flags, auto_sync=auto_sync, operators=operators
    )
    return output


def run_cpp(source, soc=A2, *arguments, env=None, cwd=None, **build_options):
    """Builds and runs `source`; the result has returncode, stdout and stderr."""
    return subprocess.run(
        [build_cpp(source, soc, **build_options), *map(str, arguments)],
        capture_output=True,
        text=True,
        errors="replace",
        env={**os.environ, **(env or {})},
        cwd=cwd,
        timeout=120,
    )
