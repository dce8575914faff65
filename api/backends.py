"""The two places where a kernel can run, and the choice between them."""

import functools
import threading

from dslc.runtime.acl import Acl, Stream
from dslc.runtime.cann import CannToolchain, find_cann
from dslc.runtime.errors import AclError, ToolchainError
from dslc.runtime.simulator import SimulatorToolchain, simulator_toolchain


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
