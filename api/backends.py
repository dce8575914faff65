"""The two places where a kernel can run, and the choice between them."""

import functools
import threading
from pathlib import Path

from dslc.lowering.chips import Chip, find_chip
from dslc.lowering.diagnostics import CompileError
from dslc.lowering.interface import Program
from dslc.runtime.acl import Acl, Stream
from dslc.runtime.cann import CannToolchain, find_cann
from dslc.runtime.errors import AclError, ToolchainError
from dslc.runtime.simulator import SimulatorToolchain, simulator_toolchain
from dslc.runtime.target import Target

from .errors import ArgumentError


class Backend:
    """A toolchain and its ACL library. `name` is `sim` or `npu`."""

    def __init__(
        self, name: str, toolchain: SimulatorToolchain | CannToolchain
    ) -> None:
        self.name = name
        self.toolchain = toolchain
        self._thread = threading.local()

    @functools.cached_property
    def acl(self) -> Acl:
        return Acl(self.toolchain.acl_library)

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
    )


def describe(backend: str, soc: str) -> str:
    """Where a run took place, in words."""
    return f"the simulator of {soc}" if backend == "sim" else f"an NPU, as {soc}"


@functools.cache
def simulator() -> Backend:
    return Backend("sim", simulator_toolchain())


@functools.cache
def npu() -> Backend:
    """The vendor's toolchain, which can build even where there is no device."""
    return Backend("npu", find_cann())


def device_soc() -> str:
    """The name of the attached chip; `ToolchainError` says why there is none."""
    try:
        acl = npu().acl
        if acl.device_count() > 0:
            return acl.soc_name()
        reason = "ACL counts no device"
    except AclError as error:
        reason = str(error)
    raise ToolchainError(
        f"no NPU is attached: {reason}\nCheck the driver with `npu-smi info`."
    )


@functools.cache
def attached_soc() -> str | None:
    """The name of the attached chip, if there is one."""
    try:
        return device_soc()
    except ToolchainError:
        return None


def choose_backend(name: str, chip: Chip | None = None) -> Backend:
    """`sim`, `npu`, or for `auto` an NPU if there is one that can stand for `chip`."""
    if name not in ("auto", "sim", "npu"):
        raise ArgumentError(f"backend must be 'auto', 'sim' or 'npu', not {name!r}")
    if name == "sim":
        return simulator()
    attached = attached_soc() if name == "auto" else device_soc()
    if attached is not None and _can_run(attached, chip):
        return npu()
    if name == "auto":
        return simulator()
    wanted = chip.name if chip else "any chip that dslc serves"
    raise ToolchainError(
        f"the attached {attached} cannot run code for {wanted}\n"
        "Name no SoC to use the attached one, or choose the back end `sim`."
    )


def _can_run(attached: str, chip: Chip | None) -> bool:
    try:
        own = find_chip(attached)
    except CompileError:
        return False
    return chip is None or (chip.arch == own.arch and chip.cores <= own.cores)


def has_bisheng() -> bool:
    """Whether a CANN with a usable compiler is installed."""
    try:
        return npu().toolchain.compiler is not None
    except ToolchainError:
        return False
