"""Arrays that stay in device memory between calls."""

import math
import operator
from collections.abc import Sequence
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from dslc.runtime.acl import Buffer, Direction

from ..arrays import native, unmasked
from ..errors import ArgumentError
from .backends import Backend, choose_backend

_Shape = SupportsIndex | Sequence[SupportsIndex]


class DeviceArray:
    """A contiguous array in device memory, made by `to_device` or `device_empty`.

    A slice, `view` or `reshape` shares the memory, which is freed with its last user.
    """

    def __init__(
        self,
        backend: Backend,
        buffer: Buffer,
        offset: int,
        shape: tuple[int, ...],
        dtype: np.dtype[Any],
    ) -> None:
        self._backend = backend
        self._buffer = buffer
        self._offset = offset
        self.shape = shape
        self.dtype = dtype

    @property
    def backend(self) -> str:
        """Where the memory is: `sim` or `npu`."""
        return self._backend.name

    @property
    def device(self) -> int:
        """The number of the NPU that has the memory; 0 on the simulator."""
        return self._backend.device

    @property
    def pointer(self) -> int:
        """The device address of the first element."""
        return self._buffer.handle + self._offset

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def numpy(self) -> NDArray[Any]:
        """A copy in host memory."""
        host = np.empty(self.shape, self.dtype)
        acl = self._buffer.acl
        acl.copy(host.ctypes.data, self.pointer, self.nbytes, Direction.TO_HOST)
        return host

    def view(self, dtype: DTypeLike) -> "DeviceArray":
        """The same bytes as another type, which scales the last axis as in NumPy."""
        dtype = _element_type(dtype)
        shape = self.shape
        if dtype.itemsize != self.dtype.itemsize:
            if not shape or shape[-1] * self.dtype.itemsize % dtype.itemsize:
                raise ArgumentError(f"cannot view {self!r} as {dtype}")
            shape = (*shape[:-1], shape[-1] * self.dtype.itemsize // dtype.itemsize)
        return self._part(self._offset, shape, dtype)

    def reshape(self, *shape: _Shape) -> "DeviceArray":
        """The same elements in another shape, written as for NumPy."""
        try:
            reshaped = np.broadcast_to(False, self.shape).reshape(*shape)  # type: ignore[arg-type]
        except ValueError as error:
            raise ArgumentError(str(error)) from None
        return self._part(self._offset, reshaped.shape, self.dtype)

    def __getitem__(self, index: slice) -> "DeviceArray":
        if not (self.shape and isinstance(index, slice) and index.step in (None, 1)):
            raise ArgumentError(
                "a device array takes one index, a slice start:stop of its first axis"
            )
        rows, rest = range(self.shape[0])[index], self.shape[1:]
        offset = self._offset + rows.start * math.prod(rest) * self.dtype.itemsize
        return self._part(offset, (len(rows), *rest), self.dtype)

    def __setitem__(self, index: slice, values: ArrayLike) -> None:
        self[index]._upload(values)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array of rank 0 has no length")
        return self.shape[0]

    def __array__(self, dtype: object = None, copy: object = None) -> NDArray[Any]:
        raise TypeError("this array is on the device; .numpy() copies it to the host")

    def __repr__(self) -> str:
        return f"DeviceArray({self.dtype}{list(self.shape)}, on {self.backend})"

    def _part(
        self, offset: int, shape: tuple[int, ...], dtype: np.dtype[Any]
    ) -> "DeviceArray":
        return DeviceArray(self._backend, self._buffer, offset, shape, dtype)

    def _upload(self, values: ArrayLike) -> None:
        try:
            host = np.broadcast_to(unmasked(values, "it", self.dtype), self.shape)
        except (ValueError, TypeError) as error:
            raise ArgumentError(f"cannot store that in {self!r}: {error}") from None
        host = np.ascontiguousarray(host)
        acl = self._buffer.acl
        acl.copy(self.pointer, host.ctypes.data, self.nbytes, Direction.TO_DEVICE)


def device_empty(
    shape: _Shape, dtype: DTypeLike, backend: str = "auto", *, device: int | None = None
) -> DeviceArray:
    """An uninitialised array on the device."""
    return allocate(choose_backend(backend, device=device), shape, dtype)


def to_device(
    array: ArrayLike, backend: str = "auto", *, device: int | None = None
) -> DeviceArray:
    """A copy of `array` on the device. One that is there is returned as it is."""
    if not isinstance(array, DeviceArray):
        host = unmasked(array, "the array")
        return upload(choose_backend(backend, device=device), host)
    if backend in ("auto", array.backend):
        backend = array.backend
        device = array.device if device is None else device
    chosen = choose_backend(backend, device=device)
    return array if chosen is array._backend else upload(chosen, array.numpy())


def allocate(backend: Backend, shape: _Shape, dtype: DTypeLike) -> DeviceArray:
    """An uninitialised array in the memory of `backend`."""
    extents = shape if isinstance(shape, Sequence) else [shape]
    shape = tuple(map(operator.index, extents))
    if any(extent < 0 for extent in shape):
        raise ArgumentError(f"the shape {shape} has a negative extent")
    dtype = _element_type(dtype)
    buffer = Buffer(backend.acl, math.prod(shape) * dtype.itemsize)
    return DeviceArray(backend, buffer, 0, shape, dtype)


def upload(backend: Backend, host: NDArray[Any]) -> DeviceArray:
    """A copy of `host` in the memory of `backend`."""
    array = allocate(backend, host.shape, host.dtype)
    array._upload(host)
    return array


def _element_type(dtype: DTypeLike) -> np.dtype[Any]:
    chosen = np.dtype(dtype)
    if chosen.hasobject or chosen.kind in "SUT" or chosen.itemsize == 0:
        raise ArgumentError(f"a device array holds numbers, not {chosen}")
    return native(chosen)
