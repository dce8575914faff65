"""Waiting for a stream in a way that Ctrl-C can end.

Python runs a signal's handler only between two of its own instructions, and a simulated
kernel runs inside the synchronise. So another thread makes that call, and the main
thread stops the kernel if a handler raises, whichever the signal and the exception.
"""

import contextlib
import ctypes
import functools
import threading
from collections.abc import Callable
from pathlib import Path

from .acl import Stream, load_library
from .errors import KernelFault

_POLL_SECONDS = 0.1  # a signal that goes to another thread does not end a wait


def wait_for(stream: Stream) -> None:
    """As `stream.synchronize()`. However it ends, nothing is left queued or running."""
    thread = threading.current_thread()
    # Only the main thread handles signals, and at exit it may start no other.
    handles_signals = thread is threading.main_thread() and thread.is_alive()
    if not (stream.acl.simulated and handles_signals):
        stream.synchronize()
        return
    stop, done, waiting = ctypes.c_int(0), threading.Event(), threading.Lock()
    failures: list[Exception] = []

    def wait() -> None:
        with waiting:
            try:
                if not stop.value:  # or else the stream may hold the next call already
                    _synchronize(stream, stop)
            except Exception as failure:
                failures.append(failure)
        done.set()

    try:
        threading.Thread(target=wait, name="dslc simulator").start()
        while not done.wait(_POLL_SECONDS):
            pass
    except BaseException:
        stop.value = 1
        with waiting, contextlib.suppress(KernelFault):
            _synchronize(stream, stop)
        raise
    if failures:
        raise failures.pop()


def _synchronize(stream: Stream, stop: ctypes.c_int) -> None:
    set_stop_flag = _flag_setter(stream.acl.path)
    try:
        set_stop_flag(ctypes.byref(stop))
        stream.synchronize()
    finally:
        set_stop_flag(None)


@functools.cache
def _flag_setter(simulator: Path) -> Callable[[object], object]:
    return load_library(simulator).dslcSimSetStopFlag
