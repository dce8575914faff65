"""Arrays in .npy files, and in raw .bin files as the vendor's samples use them."""

import io
import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..arrays import numpy_dtype
from ..errors import ArgumentError

_Shape = tuple[int, ...] | None
# NumPy saves these two, but loads one as raw bytes and the other not at all.
_NOT_PORTABLE = ("bfloat16", "complex32")
# How files begin that are saved as .bin, but hold more than elements.
_CONTAINERS = {
    b"\x93NUMPY": "a .npy file; rename it to end in .npy",
    b"PK\x03\x04": "a zip archive, as np.savez and torch.save write; use np.save",
    b"\x89HDF\r\n\x1a\n": "an HDF5 file; use np.save",
}


def read_npy(path: Path, dtype: str | None, shape: _Shape) -> NDArray[Any]:
    """The array in a .npy file, which must agree with a stated dtype or size."""
    data = _read(path)
    header = data[: data.find(b"\n", 10) + 1]
    is_complex32 = b"'descr': '<c4'" in header
    if is_complex32:
        data = data.replace(b"'descr': '<c4'", b"'descr': '<u4'", 1)
    try:
        array: NDArray[Any] = np.lib.format.read_array(io.BytesIO(data))
    except Exception as error:  # a damaged header raises many kinds
        raise ArgumentError(f"{path} is not a usable .npy file: {error}") from None
    if is_complex32 or array.dtype == np.dtype("V2"):
        array = array.view(numpy_dtype("complex32" if is_complex32 else "bfloat16"))
    if dtype not in (None, array.dtype.name):
        raise ArgumentError(f"{path} holds {array.dtype.name}, not {dtype}")
    return _shaped(path, array, shape)


def read_raw(path: Path, dtype: np.dtype[Any], shape: _Shape) -> NDArray[Any]:
    """The little-endian elements of a file with no header."""
    data = _read(path)
    for start, what in _CONTAINERS.items():
        if data.startswith(start):
            raise ArgumentError(f"{path} does not hold raw elements: it is {what}")
    if len(data) % dtype.itemsize:
        raise ArgumentError(
            f"{path} has {len(data)} bytes, which is no whole number of {dtype}"
        )
    return _shaped(path, np.frombuffer(data, dtype).copy(), shape)


def as_file(name: str, array: NDArray[Any]) -> tuple[str, bytes]:
    """A file name and its contents: .npy, or raw if NumPy could not load that again."""
    name = name.replace("[", ".").removesuffix("]")  # a shell would expand ys[3]
    if array.dtype.name in _NOT_PORTABLE:
        return f"{name}.bin", array.tobytes()
    buffer = io.BytesIO()
    np.save(buffer, array)
    return f"{name}.npy", buffer.getvalue()


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ArgumentError(f"cannot read {path}: {error.strerror}") from None


def _shaped(path: Path, array: NDArray[Any], shape: _Shape) -> NDArray[Any]:
    if shape is not None and math.prod(shape) != array.size:
        raise ArgumentError(
            f"{path} has {array.size} elements of {array.dtype}, "
            f"but the shape {list(shape)} has {math.prod(shape)}"
        )
    return array if shape is None else array.reshape(shape)
