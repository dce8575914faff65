"""Calls a routine as a C program would, so that its statuses are the real ones."""

import ctypes
from collections.abc import Mapping
from typing import Any

import numpy as np

from dslc.lowering.parameters import Attribute, AttributeValue
from dslc.runtime.acl import load_library
from dslc.runtime.errors import AclError

from ..calling.device import DeviceArray, upload
from ..loading.operators import Operator
from .cases import Case, Status


class _Complex(ctypes.Structure):
    _fields_ = (("real", ctypes.c_float), ("imag", ctypes.c_float))


def call_routine(
    operator: Operator, case: Case, addresses: Mapping[str, int]
) -> Status:
    """Calls the C function with a handle of its own, and waits for the kernels."""
    library, backend = load_library(operator.library), operator.machine.backend
    handle = ctypes.c_void_p()
    on_device = _scalars_on_device(operator, case)
    addresses = {**addresses, **{name: a.pointer for name, a in on_device.items()}}
    arguments = [
        (
            ctypes.c_void_p(addresses.get(p.name))
            if not isinstance(p, Attribute) or p.name in on_device
            else _c_scalar(p, case.scalars[p.name])
        )
        for p in operator.program.parameters
    ]
    with backend.acl.on_device():
        status = library.aclblasCreate(ctypes.byref(handle))
    if status:
        raise AclError(f"aclblasCreate failed with {Status(status).name}", status)
    try:
        given = None if case.has_null_handle else handle
        platform = operator.machine.platform

        def queue() -> int:
            library.aclblasSetStream(handle, ctypes.c_void_p(backend.stream.handle))
            return int(library[operator.program.public_name](given, *arguments))

        status = backend.acl.launch(platform.cores, platform.ub_bytes, queue)
        backend.stream.synchronize()
        return Status(status)
    finally:
        with backend.acl.on_device():
            library.aclblasDestroy(handle)


def _scalars_on_device(operator: Operator, case: Case) -> dict[str, DeviceArray]:
    pointers = operator.program.unit.any_pointers
    moved = {"host": [], "device": pointers, "mixed": pointers[1:]}[case.pointer_mode]
    arrays = {}
    for parameter in moved:
        assert parameter.dtype is not None
        if (value := case.scalars[parameter.name]) is not None:
            with np.errstate(over="ignore"):
                host = np.array([value], parameter.dtype.name)
            arrays[parameter.name] = upload(operator.machine.backend, host)
    return arrays


def _c_scalar(parameter: Attribute, value: AttributeValue) -> Any:
    if value is None:
        return None
    dtype = parameter.dtype
    assert dtype is not None and not isinstance(value, str | tuple)
    scalar: Any
    if dtype.category == "complex":
        scalar = _Complex(value.real, value.imag)
    elif dtype.category == "float":
        scalar = (ctypes.c_float if dtype.size == 4 else ctypes.c_double)(value.real)
    else:
        scalar = getattr(ctypes, f"c_{dtype.name}")(value)
    return ctypes.byref(scalar) if parameter.host_pointer else scalar
