"""Records launches for the timing model, dry: no data is made, moved or checked."""

import contextlib
import ctypes
import functools
import math
from pathlib import Path

import attrs

import dslc
from dslc.arrays import numpy_dtype
from dslc.calling.backends import simulator, target_of
from dslc.calling.binding import Placeholder
from dslc.lowering.chips import find_chip
from dslc.runtime.acl import Buffer, load_library
from dslc.runtime.timing import Recording

HERE = Path(__file__).parent
L2_STATES = ("warm", "cold")


@functools.cache
def operator(source, soc):
    """An operator on the simulator."""
    return dslc.load(source, soc=soc, backend="sim")


@functools.cache
def hand_written(name, soc, **changes):
    """The library built from an Ascend C file, which is looked for in this folder."""
    backend = simulator()
    backend.acl  # noqa: B018 (the library needs ACL loaded first)
    files = {Path(name).name: (HERE / name).read_text()}
    target = attrs.evolve(target_of(find_chip(soc)), **changes)
    return load_library(backend.toolchain.build_library(Path(name).stem, files, target))


def tensor(dtype, *shape):
    """Stands for a tensor of that dtype and shape."""
    return Placeholder(numpy_dtype(dtype), shape)


@contextlib.contextmanager
def _buffers(sizes):
    with contextlib.ExitStack() as held:
        yield [held.enter_context(Buffer(simulator().acl, n)).handle for n in sizes]


def record_call(op, *arguments, **keywords):
    """The recording of one call, whose tensors are from `tensor`."""
    call = op.prepare(*arguments, **keywords)
    sizes = [math.prod(a.shape) * a.dtype.itemsize for a in call.arrays.values()]
    with _buffers(sizes) as addresses, Recording(simulator().acl, dry=True) as made:
        call.launch_and_wait(dict(zip(call.arrays, addresses, strict=True)))
    return made


def record_launcher(launcher, cores, fields, sizes):
    """Records `launcher(cores, stream, &fields, buffers of these sizes...)`."""
    backend = simulator()
    packed = (ctypes.c_uint32 * len(fields))(*fields)
    with _buffers(sizes) as addresses, Recording(backend.acl, dry=True) as made:
        pointers = map(ctypes.c_void_p, addresses)
        launcher(cores, ctypes.c_void_p(backend.stream.handle), packed, *pointers)
        backend.stream.synchronize()
    return made
