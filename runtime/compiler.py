"""Finding and starting a C++ compiler."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import attrs

from .errors import ToolchainError

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")

_INSTALL = (
    "Install g++ (Debian, Ubuntu: apt install g++; openEuler: dnf install gcc-c++)"
)


@attrs.frozen
class Compiler:
    """A program, and the words that lead each of its command lines."""

    program: Path
    flags: tuple[str, ...] = ()

    def identity(self) -> list[str]:
        """What tells this compiler from another, found without starting it."""
        binary = self.program.resolve()
        status = binary.stat()
        stamp = f"{status.st_size} {status.st_mtime_ns}"
        return [self.program.name, str(binary), stamp, *self.flags]

    def run(self, arguments: Sequence[str | Path], folder: Path | None = None) -> str:
        """Runs the compiler in `folder` and returns what it printed."""
        command = [str(word) for word in (self.program, *self.flags, *arguments)]
        try:
            done = subprocess.run(
                command,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
            )
        except OSError as error:
            reason = error.strerror
            raise ToolchainError(f"cannot start {self.program}: {reason}") from None
        if done.returncode != 0:
            ending = (
                f"failed with status {done.returncode}"
                if done.returncode > 0
                else f"was killed by signal {-done.returncode}"
            )
            raise ToolchainError(
                f"{self.program.name} {ending}\n{done.stdout}"
                f"command: {shlex.join(command)}"
            )
        return done.stdout

    def version(self) -> str:
        """The first line of `--version`."""
        return self.run(["--version"]).strip().partition("\n")[0]


def host_compiler() -> Compiler:
    """`CXX`, or else the first C++ compiler on PATH, with `DSLC_CXXFLAGS`."""
    extra = _words("DSLC_CXXFLAGS")
    if chosen := _words("CXX"):
        if program := shutil.which(chosen[0]):
            return Compiler(Path(program).absolute(), (*chosen[1:], *extra))
        raise ToolchainError(
            f"CXX names {chosen[0]!r}, which is not a program on PATH\n"
            f"{_INSTALL} and unset CXX, or correct it."
        )
    for name in ("g++", "clang++", "c++"):
        if program := shutil.which(name):
            return Compiler(Path(program).absolute(), tuple(extra))
    raise ToolchainError(
        "the simulator needs a C++17 compiler, and none is on PATH\n"
        f"{_INSTALL}, or set CXX."
    )


def in_parallel(work: Callable[[_Job], _Result], jobs: Iterable[_Job]) -> list[_Result]:
    """The results of `work`, in order, computed on as many threads as we have cores."""
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(work, jobs))


def _words(variable: str) -> list[str]:
    try:
        return shlex.split(os.environ.get(variable, ""))
    except ValueError as error:
        raise ToolchainError(f"cannot read {variable}: {error}") from None
