"""dslc: a Python-embedded language for Ascend vector operators.

real = dslc.load("ops/real.py", soc="Ascend910B3")
y = real(x)
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .calling.abi import Launch
    from .calling.device import DeviceArray, device_empty, to_device
    from .errors import ArgumentError
    from .loading.operators import Operator, load
    from .lowering.diagnostics import CompileError
    from .profiling import Profile
    from .runtime.errors import AclError, KernelFault, ToolchainError

__all__ = [
    "AclError",
    "ArgumentError",
    "CompileError",
    "DeviceArray",
    "KernelFault",
    "Launch",
    "Operator",
    "Profile",
    "ToolchainError",
    "device_empty",
    "load",
    "to_device",
]

# Each name is imported on first use, so that `import dslc.dsl` costs next to nothing.
_HOMES = {
    "AclError": ".runtime.errors",
    "ArgumentError": ".errors",
    "CompileError": ".lowering.diagnostics",
    "DeviceArray": ".calling.device",
    "KernelFault": ".runtime.errors",
    "Launch": ".calling.abi",
    "Operator": ".loading.operators",
    "Profile": ".profiling",
    "ToolchainError": ".runtime.errors",
    "device_empty": ".calling.device",
    "load": ".loading.operators",
    "operator_of": ".loading.operators",  # for a call of a decorated function
    "to_device": ".calling.device",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "testing":
            return importlib.import_module(".testing", __name__)
        if name == "torch":
            return importlib.import_module(".torch", __name__)
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
