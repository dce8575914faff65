"""A stand-in for torch_npu, whose device memory and streams are the simulator's.

Importing it gives PyTorch a device `npu`, for good: use it in a process of its own.
"""

import contextlib
import ctypes
import functools
import sys
import types

import torch
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

from dslc.calling.backends import npu as npu_backend
from dslc.runtime.acl import Direction

_setup_privateuseone_for_python_backend("npu")
sys.modules["torch_npu"] = sys.modules[__name__]

acl = npu_backend().acl
library = ctypes.CDLL(acl.path)
log = []  # each allocation, copy and reading of the stream's handle
formats = {}  # by address

_aten = torch.ops.aten
_remembered = None  # like torch_npu, it trusts that no one else moves the thread
_AS_ON_CPU = torch._C.DispatchKeySet(torch._C.DispatchKey.CPU)
_DL_EXT_DEV = 12  # DLPack's kind of device for PrivateUse1
_capsule_pointer = ctypes.PYFUNCTYPE(
    ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p
)(("PyCapsule_GetPointer", ctypes.pythonapi))


def get_npu_format(tensor):
    return formats.get(tensor.data_ptr(), 2)


def _set_device(index):
    global _remembered
    if index != _remembered:
        assert library.aclrtSetDevice(index) == 0
    _remembered = index


@contextlib.contextmanager
def _on(index):
    before = _remembered or 0
    _set_device(index)
    yield
    _set_device(before)


@functools.cache
def _stream(index):
    handle = ctypes.c_void_p()
    with _on(index):
        assert library.aclrtCreateStream(ctypes.byref(handle)) == 0
    return handle


def _current_stream(device):
    log.append("stream")
    return types.SimpleNamespace(npu_stream=_stream(device.index).value)


npu = types.SimpleNamespace(current_stream=_current_stream, set_device=_set_device)


def _blank(dtype, index):
    """A tensor on that NPU. Only DLPack lets Python make one for any but the first."""
    capsule = torch.utils.dlpack.to_dlpack(torch.empty(1, dtype=dtype))
    after_data = _capsule_pointer(capsule, b"dltensor") + ctypes.sizeof(ctypes.c_void_p)
    (ctypes.c_int32 * 2).from_address(after_data)[:] = _DL_EXT_DEV, index
    return torch.from_dlpack(capsule)


def _empty_strided(size, stride, dtype=None, device=None, **_):
    log.append("allocate")
    like = torch.empty_strided(size, stride, dtype=dtype, device="meta")
    index, nbytes = device.index or 0, like.untyped_storage().nbytes()
    memory = ctypes.c_void_p()
    with _on(index):
        assert library.aclrtMalloc(ctypes.byref(memory), max(nbytes, 1), 0) == 0
    storage = torch._C._construct_storage_from_data_pointer(
        memory.value, torch.device("npu", index), nbytes
    )
    tensor = _blank(like.dtype, index)
    set_storage = _aten.set_.source_Storage_storage_offset
    return set_storage.redispatch(_AS_ON_CPU, tensor, storage, 0, size, stride)


def _empty(size, dtype=None, device=None, **_):
    return _empty_strided(
        size, torch.empty(size, device="meta").stride(), dtype, device
    )


def _mirror(tensor):
    """The tensor as a view of a copy of its storage in host memory."""
    if tensor.is_cpu:
        return tensor
    storage = tensor.untyped_storage()
    host = torch.empty(storage.nbytes(), dtype=torch.uint8)
    acl.copy(host.data_ptr(), storage.data_ptr(), len(host), Direction.TO_HOST)
    layout = tensor.shape, tensor.stride(), tensor.storage_offset()
    return host.view(tensor.dtype).as_strided(*layout)


def _copy_from(source, target, non_blocking=False):
    log.append("copy")
    for tensor in (source, target):
        if not tensor.is_cpu:
            assert library.aclrtSynchronizeStream(_stream(tensor.device.index)) == 0
    host = _mirror(target).copy_(_mirror(source)).untyped_storage()
    if not target.is_cpu:
        address = target.untyped_storage().data_ptr()
        acl.copy(address, host.data_ptr(), host.nbytes(), Direction.TO_DEVICE)
    return target


_library = torch.library.Library("aten", "IMPL", "PrivateUse1")
_library.impl("empty.memory_format", _empty)
_library.impl("empty_strided", _empty_strided)
_library.impl("_copy_from", _copy_from)
_library.impl(
    "as_strided", lambda *given: _aten.as_strided.default.redispatch(_AS_ON_CPU, *given)
)
