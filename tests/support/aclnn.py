"""Calls aclnn functions on the simulator through ctypes."""

import ctypes
import functools
from ctypes import byref, c_int64, c_uint64, c_void_p

import numpy as np

import dslc
from dslc.calling.backends import simulator, target_of
from dslc.loading.linking import link
from dslc.lowering.dtypes import BY_NAME

from .operators import load

NULL, INVALID, RUNTIME = 161001, 161002, 361001
ND, FRACTAL_NZ = 2, 29


class Tensor:
    """A device copy of `base`, and an aclTensor that views it as `view` does."""

    def __init__(self, base, view=None, *, format=ND, memory=None, storage=None):
        view = base if view is None else view
        self.memory = dslc.to_device(base, "sim") if memory is None else memory
        storage = storage or (base.size,)
        create = simulator_library().aclCreateTensor
        create.restype = c_void_p
        offset = (view.ctypes.data - base.ctypes.data) // view.itemsize
        self._as_parameter_ = c_void_p(
            create(
                (c_int64 * view.ndim)(*view.shape),
                c_uint64(view.ndim),
                BY_NAME[view.dtype.name].acl,
                (c_int64 * view.ndim)(*(s // view.itemsize for s in view.strides)),
                c_int64(offset),
                format,
                (c_int64 * len(storage))(*storage),
                c_uint64(len(storage)),
                c_void_p(self.memory.pointer),
            )
        )

    def numpy(self):
        simulator().stream.synchronize()
        return self.memory.numpy()


class Api:
    """One operator's pair of functions."""

    def __init__(self, source):
        program = load(source).program
        toolchain, target = simulator().toolchain, target_of(program.chip)
        # The units of `dslc cc --with`, whose objects the cache has for other tests.
        inputs = [toolchain.compile(unit, target) for unit in link([program]).units]
        inputs.append(toolchain.acl_library)
        flags = ["-Wl,-Bsymbolic", f"-Wl,-rpath,{toolchain.acl_library.parent}"]
        key = list(map(str, inputs))
        path = toolchain._link("libaclnn.so", key, lambda: inputs, flags)
        library = ctypes.CDLL(path)
        self.first = library[f"aclnn{program.api_name}GetWorkspaceSize"]
        self.second = library[f"aclnn{program.api_name}"]
        self.second.argtypes = [c_void_p, c_uint64, c_void_p, c_void_p]
        self._workspaces = []

    def plan(self, *arguments):
        """The status, the workspace's size and the executor."""
        size, executor = c_uint64(), c_void_p()
        status = self.first(*arguments, byref(size), byref(executor))
        return status, size.value, executor

    def run(self, size, executor, stream=None):
        self._workspaces.append(dslc.device_empty(size, np.uint8, "sim"))
        workspace = self._workspaces[-1].pointer if size else None
        stream = stream or simulator().stream.handle
        return self.second(workspace, size, executor, stream)

    def __call__(self, *arguments):
        status, size, executor = self.plan(*arguments)
        return status or self.run(size, executor)


api = functools.cache(Api)


@functools.cache
def simulator_library():
    library = ctypes.CDLL(simulator().acl.path)
    library.aclGetRecentErrMsg.restype = ctypes.c_char_p
    return library


def message():
    return simulator_library().aclGetRecentErrMsg().decode()


def numbers(*shape, dtype=np.float32):
    values = np.arange(np.prod(shape, dtype=int)).reshape(shape)
    return np.array(values * (1 - 2j if np.dtype(dtype).kind == "c" else 1), dtype)


def zeros(*shape, dtype=np.float32):
    return Tensor(np.zeros(shape, dtype))
