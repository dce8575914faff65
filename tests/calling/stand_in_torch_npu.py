"""A stand-in for torch_npu, whose device memory and streams are the simulator's.

Importing it gives PyTorch a device `npu`, for good: use it in a process of its own.
"""

import sys
import types

import torch
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

from dslc.backends import npu as npu_backend
from dslc.runtime.acl import Buffer, Direction, Stream

_setup_privateuseone_for_python_backend("npu")
sys.modules["torch_npu"] = sys.modules[__name__]

acl = npu_backend().acl
stream = Stream(acl)
log = []  # each allocation, copy and reading of the stream's handle
formats = {}  # by address

_aten = torch.ops.aten
_buffers = []
_AS_ON_CPU = torch._C.DispatchKeySet(torch._C.DispatchKey.CPU)


def get_npu_format(tensor):
    return formats.get(tensor.data_ptr(), 2)


def _current_stream(device):
    log.append("stream")
    return types.SimpleNamespace(npu_stream=stream.handle)


npu = types.SimpleNamespace(current_stream=_current_stream)


def _empty_strided(size, stride, dtype=None, **_):
    log.append("allocate")
    like = torch.empty_strided(size, stride, dtype=dtype, device="meta")
    _buffers.append(buffer := Buffer(acl, like.untyped_storage().nbytes()))
    storage = torch._C._construct_storage_from_data_pointer(
        buffer.handle, torch.device("npu:0"), buffer.size
    )
    tensor = torch._C._acc.create_empty_tensor((0,), like.dtype)
    set_storage = _aten.set_.source_Storage_storage_offset
    return set_storage.redispatch(_AS_ON_CPU, tensor, storage, 0, size, stride)


def _empty(size, dtype=None, **_):
    return _empty_strided(size, torch.empty(size, device="meta").stride(), dtype)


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
    stream.synchronize()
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
