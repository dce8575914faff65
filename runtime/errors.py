"""What can go wrong while building or running Ascend C."""

from collections.abc import Mapping


class ToolchainError(Exception):
    """A compiler or library is missing, or a build failed."""


class AclError(Exception):
    """An ACL call failed. `code` is the status that it returned."""

    def __init__(self, message: str, code: int = 0) -> None:
        super().__init__(message)
        self.code = code


class KernelFault(Exception):
    """A kernel broke a rule of the chip.

    `kind` names the rule (`race`, `out-of-bounds`, ...), or is `device` when an NPU
    reported the fault. `report` holds the simulator's findings as data.
    """

    def __init__(
        self,
        message: str,
        kind: str = "device",
        report: Mapping[str, object] | None = None,
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.report = dict(report or {})
