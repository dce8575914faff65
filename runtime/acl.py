"""ACL through ctypes: one wrapper for the vendor's library and for the simulator."""

import ctypes
import enum
import json
import os
import weakref
from collections.abc import Callable
from ctypes import (
    POINTER,
    c_char_p,
    c_float,
    c_int,
    c_int64,
    c_size_t,
    c_uint32,
    c_void_p,
)
from pathlib import Path
from typing import Any, Self, TypeVar

from .errors import AclError, KernelFault, ToolchainError

_Result = TypeVar("_Result")

_REPEATED_INIT = 100002
_NO_CONTEXT = 107002
_CORE_FAULTS = {507014, 507015, 507034, 507035}  # time-outs and exceptions
_MEANINGS = {
    100000: "bad parameter",
    100001: "not initialised",
    107000: "bad parameter",
    107001: "bad device id",
    107002: "no context",
    107003: "stream of another context",
    207000: "unsupported",
    207001: "out of device memory",
    207004: "no device",
    507014: "AI core time-out",
    507015: "AI core exception",
    507034: "vector core time-out",
    507035: "vector core exception",
    507046: "synchronise time-out",
}
_HUGE_FIRST = 0
_THREAD_LEVEL = 0
_VECTOR_CORE_NUM = 201

# Result and parameter types. A function is bound on first use.
_PROTOTYPES: dict[str, tuple[Any, list[Any]]] = {
    "aclInit": (c_int, [c_char_p]),
    "aclGetRecentErrMsg": (c_char_p, []),
    "aclrtGetLastError": (c_int, [c_int]),
    "aclrtGetSocName": (c_char_p, []),
    "aclrtGetDeviceCount": (c_int, [POINTER(c_uint32)]),
    "aclrtGetDeviceInfo": (c_int, [c_uint32, c_int, POINTER(c_int64)]),
    "aclrtGetDevice": (c_int, [POINTER(c_int)]),
    "aclrtSetDevice": (c_int, [c_int]),
    "aclrtGetCurrentContext": (c_int, [POINTER(c_void_p)]),
    "aclrtSetCurrentContext": (c_int, [c_void_p]),
    "aclrtCreateStream": (c_int, [POINTER(c_void_p)]),
    "aclrtSynchronizeStream": (c_int, [c_void_p]),
    "aclrtDestroyStream": (c_int, [c_void_p]),
    "aclrtMalloc": (c_int, [POINTER(c_void_p), c_size_t, c_int]),
    "aclrtFree": (c_int, [c_void_p]),
    "aclrtMemcpy": (c_int, [c_void_p, c_size_t, c_void_p, c_size_t, c_int]),
    "aclrtMemset": (c_int, [c_void_p, c_size_t, c_int, c_size_t]),
    "aclrtCreateEvent": (c_int, [POINTER(c_void_p)]),
    "aclrtRecordEvent": (c_int, [c_void_p, c_void_p]),
    "aclrtEventElapsedTime": (c_int, [POINTER(c_float), c_void_p, c_void_p]),
    "aclrtDestroyEvent": (c_int, [c_void_p]),
    "dslcSimBorrow": (c_int, [POINTER(c_void_p), c_size_t, c_void_p, c_int]),
    "dslcSimSetLimits": (None, [c_uint32, c_uint32]),
    "dslcSimTakeFault": (c_char_p, []),
}


class Direction(enum.IntEnum):
    """aclrtMemcpyKind."""

    TO_DEVICE = 1
    TO_HOST = 2
    ON_DEVICE = 3


def load_library(path: Path) -> ctypes.CDLL:
    """Loads a shared library, or says why it cannot."""
    try:
        return ctypes.CDLL(str(path))
    except OSError as error:
        raise ToolchainError(f"cannot load {path}: {error}") from None


class Acl:
    """One device of an ACL library, which is never finalised: others may use it."""

    def __init__(self, path: Path, device: int = 0) -> None:
        self.path = path
        self.device = device
        self._library = load_library(path)
        self._functions: dict[str, Any] = {}
        self._context: int | None = None  # the device's default one, once it is known
        self.simulated = hasattr(self._library, "dslcSimTakeFault")
        self._process = os.getpid()
        status = self._function("aclInit")(None)
        self.check("aclInit", 0 if status == _REPEATED_INIT else status)

    @property
    def lost_in_fork(self) -> bool:
        """CANN documents that ACL fails or hangs in the child of a fork."""
        return not self.simulated and os.getpid() != self._process

    def device_count(self) -> int:
        count = c_uint32()
        self._call("aclrtGetDeviceCount", count)
        return count.value

    def soc_name(self) -> str:
        return (self._function("aclrtGetSocName")() or b"").decode()

    def vector_cores(self) -> int:
        """The driver's count, which on a virtual slice is less than the chip's."""
        count = c_int64()
        self.call("aclrtGetDeviceInfo", self.device, _VECTOR_CORE_NUM, count)
        return count.value

    def thread_device(self) -> int:
        """The device that the calling thread has chosen, or else 0."""
        device = c_int()
        if self._thread_context() is not None:
            self._call("aclrtGetDevice", device)
        return device.value

    def on_device(self) -> "Visit":
        """Puts the calling thread on the device for a `with` block."""
        return Visit(self)

    def call(self, name: str, *arguments: object) -> None:
        """Calls an ACL function on the device, and raises if it fails."""
        before = self._arrive()
        try:
            self._call(name, *arguments)
        finally:
            self._leave(before)

    def copy(self, target: int, source: int, size: int, direction: Direction) -> None:
        """Copies bytes at once, without waiting for any stream."""
        if size:
            self.call("aclrtMemcpy", target, size, source, size, direction)

    def launch(
        self, cores: int, ub_bytes: int, action: Callable[[], _Result]
    ) -> _Result:
        """Does an action with a `<<<>>>`, and raises its error, since it returns none.

        The simulator holds the launch to a chip of this size.
        """
        take_last_error = self._function("aclrtGetLastError")
        limit = self._function("dslcSimSetLimits") if self.simulated else _no_limit
        before = self._arrive()
        try:
            take_last_error(_THREAD_LEVEL)  # another's failed call is not this one's
            limit(cores, ub_bytes)
            result = action()
            self.check("a launch", take_last_error(_THREAD_LEVEL))
            return result
        finally:
            limit(0, 0)
            self._leave(before)

    def check(self, action: str, status: int) -> None:
        """Turns a status into an exception that carries the runtime's message."""
        if status == 0:
            return
        said = self._function("aclGetRecentErrMsg")() or b""
        meaning = f" ({_MEANINGS[status]})" if status in _MEANINGS else ""
        message = f"{action} failed with error {status}{meaning}"
        if said:
            message += f": {said.decode(errors='replace').strip()}"
        if status not in _CORE_FAULTS:
            raise AclError(message, status)
        if self.simulated and (fault := self._function("dslcSimTakeFault")()):
            report = json.loads(fault.decode(errors="replace"))
            raise KernelFault(report["message"], report["kind"], report)
        raise KernelFault(message)

    def _arrive(self) -> int | None:
        """Puts the calling thread on the device. Returns the context to go back to.

        torch_npu remembers a thread's device, and would not notice a move. A thread
        that had no context stays, since ACL has no call to leave one.
        """
        before = self._thread_context()
        if before is not None and before == self._context:
            return None
        self._call("aclrtSetDevice", self.device)
        self._context = self._thread_context()
        return before

    def _leave(self, before: int | None) -> None:
        if before is not None:
            self._call("aclrtSetCurrentContext", before)

    def _thread_context(self) -> int | None:
        context = c_void_p()
        status = self._function("aclrtGetCurrentContext")(context)
        if status not in (0, _NO_CONTEXT):
            self.check("aclrtGetCurrentContext", status)
        return context.value

    def _call(self, name: str, *arguments: object) -> None:
        if status := self._function(name)(*arguments):
            self.check(name, status)

    def _function(self, name: str) -> Any:
        if not self.simulated and self.lost_in_fork:
            raise AclError(
                "an NPU cannot be used after a fork; start the process with "
                "multiprocessing's 'spawn' method"
            )
        return self._functions.get(name) or self._bind(name)

    def _bind(self, name: str) -> Any:
        try:
            function = getattr(self._library, name)
        except AttributeError:
            raise ToolchainError(f"{self.path} has no function {name}") from None
        function.restype, function.argtypes = _PROTOTYPES[name]
        self._functions[name] = function
        return function


def _no_limit(cores: int, ub_bytes: int) -> None:
    """A chip is as large as it is."""


def _checked_size(size: int) -> int:
    if not 0 <= size < 2**63:
        raise AclError(f"cannot allocate {size} bytes of device memory")
    return size or 1  # ACL refuses a size of zero


class Visit:
    """The calling thread's stay on a device, and the memory that lasts as long."""

    def __init__(self, acl: Acl) -> None:
        self._acl = acl
        self._addresses: list[int] = []

    def __enter__(self) -> Self:
        self._before = self._acl._arrive()
        return self

    def __exit__(self, *_: object) -> None:
        try:
            statuses = [*map(self._acl._function("aclrtFree"), self._addresses)]
            self._acl.check("aclrtFree", next(filter(None, statuses), 0))
        finally:
            self._acl._leave(self._before)

    def allocate(self, size: int) -> int:
        """The address of uninitialised memory."""
        return self._take("aclrtMalloc", _checked_size(size), _HUGE_FIRST)

    def lend(self, host: int, size: int, writable: bool) -> int:
        """The address of the simulator's memory for which these host bytes stand.

        They must outlast the visit. If `writable`, the device may change them.
        """
        return self._take("dslcSimBorrow", size, host, writable)

    def _take(self, name: str, *arguments: int) -> int:
        pointer = c_void_p()
        self._acl._call(name, pointer, *arguments)
        self._addresses.append(address := pointer.value or 0)
        return address


def _release(acl: Acl, destroy: str, handle: int) -> None:
    if not acl.lost_in_fork:  # or else it is the parent's
        acl.call(destroy, handle)


class _Resource:
    """A handle that is released on leaving `with`, or else when it is collected."""

    def __init__(self, acl: Acl, create: str, destroy: str, *arguments: int) -> None:
        handle = c_void_p()
        acl.call(create, handle, *arguments)
        self.acl = acl
        self._handle = handle.value or 0
        self._release = weakref.finalize(self, _release, acl, destroy, self._handle)
        self._release.atexit = False  # ACL may have been finalised by then

    @property
    def handle(self) -> int:
        if not self._release.alive:
            raise AclError(f"this {type(self).__name__.lower()} has been released")
        return self._handle

    def close(self) -> None:
        self._release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Buffer(_Resource):
    """Uninitialised device memory; `handle` is its address."""

    def __init__(self, acl: Acl, size: int) -> None:
        rounded = _checked_size(size)
        super().__init__(acl, "aclrtMalloc", "aclrtFree", rounded, _HUGE_FIRST)
        self.size = size


class Stream(_Resource):
    """A queue of launches."""

    def __init__(self, acl: Acl) -> None:
        super().__init__(acl, "aclrtCreateStream", "aclrtDestroyStream")

    def synchronize(self) -> None:
        """Waits for all queued work, and raises `KernelFault` if a kernel faulted."""
        self.acl.call("aclrtSynchronizeStream", self.handle)


class Event(_Resource):
    """A point in time on a stream."""

    def __init__(self, acl: Acl) -> None:
        super().__init__(acl, "aclrtCreateEvent", "aclrtDestroyEvent")

    def record(self, stream: Stream) -> None:
        self.acl.call("aclrtRecordEvent", self.handle, stream.handle)

    def microseconds_since(self, start: "Event") -> float:
        """The time between two events of a stream that has been synchronised."""
        elapsed = c_float()
        self.acl.call("aclrtEventElapsedTime", elapsed, start.handle, self.handle)
        return elapsed.value * 1000
