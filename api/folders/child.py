"""The process that runs a folder's code. It is started again after each crash."""

import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import weakref
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import attrs

from dslc.runtime.errors import ToolchainError

HOST_SECONDS = 2  # of processor time, for one host function
_MOST_LOG_BYTES = 1 << 16
_ENDINGS = {
    signal.SIGFPE: ("range", "divides an integer by zero"),
    signal.SIGSEGV: ("crash", "follows a null or wild pointer, or overflows its stack"),
    signal.SIGBUS: ("crash", "follows a wild pointer"),
    signal.SIGABRT: ("crash", "aborts"),
    signal.SIGPROF: ("hang", f"has not ended after {HOST_SECONDS} s"),
    signal.SIGALRM: ("hang", "waits, and does not end"),
}

Word = str | int | float | bytes


@attrs.define
class Died(Exception):
    """The folder's code ended the process. `what` follows the code's name."""

    kind: str
    what: str
    step: str  # of the driver, if that is known
    places: list[str]  # as `file:line`, the innermost first
    log: str


class Child:
    """It works in a folder of its own, where the tensors of a launch are files."""

    def __init__(self, driver: Path, host_library: Path) -> None:
        self._driver, self._library = driver, host_library
        self._held = contextlib.ExitStack()
        self._owner: int | None = None  # the process that started it
        weakref.finalize(self, self._held.close)

    @property
    def folder(self) -> Path:
        """It lasts until the child dies."""
        self._start()
        return self._folder

    def ask(self, words: Iterable[Word]) -> tuple[dict[str, Any], str]:
        """The answer, and what was printed meanwhile. Raises `Died`."""
        self._start()
        request = b" ".join(
            b"%d %b" % (len(word), word) if isinstance(word, bytes) else _text(word)
            for word in words
        )
        try:
            with contextlib.suppress(BrokenPipeError):
                self._requests.write(request + b"\n")
            line = self._answers.readline()
        except BaseException:  # as for Ctrl-C: its next answer would be to this request
            self._stop()
            raise
        printed = os.pread(self._log, _MOST_LOG_BYTES, 0).decode(errors="replace")
        if printed:
            os.ftruncate(self._log, 0)
        is_whole = line.endswith(b"\n")
        answer = json.loads(line.decode(errors="replace")) if is_whole else {}
        if answer and "signal" not in answer:
            return answer, printed
        status = self._process.wait()
        self._stop()
        number = answer.get("signal", -status)
        ending = f"ends the process with {_status_in_words(number)}"
        kind, what = _ENDINGS.get(number, ("crash", ending))
        places = self._places(answer.get("frames", []))
        raise Died(kind, what, answer.get("step", ""), places, printed)

    def _start(self) -> None:
        if self._owner == os.getpid():
            return
        self._held.pop_all()  # after a fork, all that is the parent's
        self._owner, held = os.getpid(), self._held
        self._folder = Path(tempfile.mkdtemp(prefix="dslc-"))
        held.callback(_remove, self._folder, self._owner)
        (its_requests, requests), (answers, its_answers) = os.pipe(), os.pipe()
        self._requests = held.enter_context(os.fdopen(requests, "wb", buffering=0))
        self._answers = held.enter_context(os.fdopen(answers, "rb"))
        words = self._driver, self._library, its_requests, its_answers, HOST_SECONDS
        self._log = held.enter_context((self._folder / "log").open("a+b")).fileno()
        try:
            self._process = subprocess.Popen(
                list(map(str, words)),
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                pass_fds=(its_requests, its_answers),
            )
        except OSError as error:
            self._stop()
            message = f"cannot start {self._driver}: {error.strerror}"
            raise ToolchainError(message) from None
        finally:
            os.close(its_requests)
            os.close(its_answers)
        held.callback(_end, self._process, self._owner)

    def _stop(self) -> None:
        self._held.close()
        self._owner = None

    def _places(self, offsets: list[int]) -> list[str]:
        if not offsets or not shutil.which("addr2line"):
            return []
        command = ["addr2line", "-e", str(self._library), *map(hex, offsets)]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        return re.findall(r"^.+:[1-9]\d*", done.stdout, re.MULTILINE)


def _text(word: str | int | float) -> bytes:
    return str(int(word) if isinstance(word, bool) else word).encode()


def _status_in_words(number: int) -> str:
    return f"signal {number}" if number > 0 else f"status {-number}"


def _end(process: "subprocess.Popen[bytes]", owner: int) -> None:
    if owner == os.getpid():
        process.kill()
        process.wait()


def _remove(folder: Path, owner: int) -> None:
    if owner == os.getpid():
        shutil.rmtree(folder, ignore_errors=True)
