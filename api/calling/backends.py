"""The two places where a kernel can run, and the choice between them."""

import functools
import numbers
import threading
from pathlib import Path

from dslc.lowering.chips import Chip, find_chip
from dslc.lowering.diagnostics import CompileError
from dslc.lowering.program import Program
from dslc.runtime.acl import Acl, Stream
from dslc.runtime.cann import CannToolchain, find_cann
from dslc.runtime.errors import AclError, ToolchainError
from dslc.runtime.simulator import SimulatorToolchain, simulator_toolchain
from dslc.runtime.target import Target

from ..errors import ArgumentError


class Backend:
    """A toolchain, and one device of its ACL library. `name` is `sim` or `npu`."""

    def __init__(
        self, name: str, toolchain: SimulatorToolchain | CannToolchain, device: int = 0
    ) -> None:
        self.name = name
        self.device = device
        self.toolchain = toolchain
        self._thread = threading.local()
        self._acl: Acl | None = None

    @property
    def acl(self) -> Acl:
        # In Python 3.11 a cached_property holds a lock, which a fork would never free.
        if self._acl is None:
            self._acl = Acl(self.toolchain.acl_library, self.device)
        return self._acl

    @functools.cached_property
    def cores(self) -> int:
        """The vector cores that an NPU really has. Asking puts a context on it."""
        return self.acl.vector_cores()

    @property
    def stream(self) -> Stream:
        """The calling thread's stream."""
        if not hasattr(self._thread, "stream"):
            self._thread.stream = Stream(self.acl)
        stream: Stream = self._thread.stream
        return stream

    def build(self, program: Program) -> Path:
        """The shared library of a compiled program."""
        target = target_of(program.chip)
        return self.toolchain.build_library(program.stem, program.files, target)


def target_of(chip: Chip) -> Target:
    """A row of the compiler's chip table, as the runtime wants it."""
    return Target(
        soc=chip.name,
        arch=chip.arch.number,
        cores=chip.cores,
        ub_bytes=chip.arch.ub_bytes,
        mhz=chip.mhz,
        l2_mib=chip.l2_mib,
        hbm_percent=chip.hbm_percent,
    )


def describe(backend: str, soc: str) -> str:
    """Where a run took place, in words."""
    return f"the simulator of {soc}" if backend == "sim" else f"an NPU, as {soc}"


@functools.cache
def simulator() -> Backend:
    return Backend("sim", simulator_toolchain())


def npu(device: int = 0) -> Backend:
    """The vendor's toolchain, which can build even where there is no device."""
    return _npu(device)


@functools.cache
def _npu(device: int) -> Backend:
    return Backend("npu", find_cann(), device)


def device_soc() -> str:
    """The attached chip, which dslc serves; `ToolchainError` says why there is none."""
    try:
        acl = npu().acl
        if acl.device_count() > 0:
            return find_chip(acl.soc_name()).name
        reason = "ACL counts no device"
    except AclError as error:
        reason = str(error)
    except CompileError:
        raise ToolchainError(
            f"dslc does not serve the attached chip, {acl.soc_name() or 'of no name'}\n"
            "Use an Atlas A2, an A3 or an Ascend 950, or the back end `sim`."
        ) from None
    raise ToolchainError(
        f"no NPU is attached: {reason}\nCheck the driver with `npu-smi info`."
    )


@functools.cache
def attached_soc() -> str | None:
    """The name of the attached chip, if there is one that dslc serves."""
    try:
        return device_soc()
    except ToolchainError:
        return None


def choose_backend(
    name: str, chip: Chip | None = None, device: int | None = None
) -> Backend:
    """`sim`, `npu`, or for `auto` an NPU if there is one that can stand for `chip`.

    `device` says which NPU; by default the calling thread's. The simulator ignores it.
    """
    if name not in ("auto", "sim", "npu"):
        raise ArgumentError(f"backend must be 'auto', 'sim' or 'npu', not {name!r}")
    if device is not None and (not isinstance(device, numbers.Integral) or device < 0):
        raise ArgumentError(f"device must be the number of an NPU, not {device!r}")
    if name == "sim":
        return simulator()
    attached = attached_soc() if name == "auto" else device_soc()
    if attached is None:
        return simulator()
    if chip is None or _can_run(find_chip(attached), chip):
        return _numbered_npu(device)
    if name == "auto":
        return simulator()
    raise ToolchainError(
        f"the attached {attached} cannot run code for {chip.name}\n"
        "Name no SoC to use the attached one, or choose the back end `sim`."
    )


def _can_run(attached: Chip, chip: Chip) -> bool:
    return chip.arch == attached.arch and chip.cores <= attached.cores


def _numbered_npu(device: int | None) -> Backend:
    acl = npu().acl
    if device is None:
        return npu(acl.thread_device())
    if device >= (count := acl.device_count()):
        raise ArgumentError(f"there is no device {device}: ACL counts {count}, from 0")
    return npu(int(device))


def has_bisheng() -> bool:
    """Whether a CANN with a usable compiler is installed."""
    try:
        return npu().toolchain.compiler is not None
    except ToolchainError:
        return False
