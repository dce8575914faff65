"""NumPy's side of the language's element types."""

import functools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import ArgumentError

_PARTS = {"complex32": "float16", "complex64": "float32", "complex128": "float64"}


@functools.lru_cache
def numpy_dtype(name: str) -> np.dtype[Any]:
    """The dtype of that name. Only two need ml_dtypes, which is slow to import."""
    if name in ("bfloat16", "complex32"):
        import ml_dtypes

        dtype: np.dtype[Any] = np.dtype(getattr(ml_dtypes, name))
        return dtype
    return np.dtype(name)


@functools.lru_cache(typed=True)
def name_of(dtype: np.dtype[Any]) -> str:
    """`dtype.name`, which NumPy works out anew each time, and slowly."""
    return dtype.name


def native(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The dtype in the host's byte order, which is the device's too."""
    return dtype if dtype.isnative else dtype.newbyteorder("=")


def refuse_masked(value: object, what: str) -> None:
    """A kernel knows no mask, and would take what lies under one for data."""
    if isinstance(value, list | tuple):
        for item in value:
            refuse_masked(item, what)
    # Asking for the attribute first spares most calls the import of numpy.ma.
    elif hasattr(value, "mask") and np.ma.is_masked(value):
        raise ArgumentError(
            f"{what} has masked elements, and a kernel knows no mask; "
            "pass its .filled(value), or its .data to use what lies under the mask"
        )


def unmasked(
    values: ArrayLike, what: str, dtype: np.dtype[Any] | None = None
) -> NDArray[Any]:
    """As `np.asarray`, which would drop a mask in silence."""
    array = np.asanyarray(values, dtype)
    refuse_masked(values if isinstance(values, list | tuple) else array, what)
    return np.asarray(array)


def is_floating(dtype: np.dtype[Any]) -> bool:
    """Whether the type is a real or complex floating-point one."""
    return dtype.kind in "fc" or name_of(dtype) == "bfloat16"


def parts(array: NDArray[Any]) -> NDArray[Any]:
    """A row for each element: its real and imaginary parts, or just itself."""
    column = np.ravel(array).reshape(-1, 1)
    return column.view(_PARTS[array.dtype.name]) if array.dtype.kind == "c" else column


def widen(array: NDArray[Any]) -> NDArray[Any]:
    """Floats as float64 or complex128; anything else as it is."""
    if not is_floating(array.dtype):
        return array
    with np.errstate(invalid="ignore"):  # a signalling NaN
        return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)


def convert(values: ArrayLike, dtype: np.dtype[Any]) -> NDArray[Any]:
    """A cast by the language's rules.

    Floats round once. A float becomes an integer by truncating and saturating, with 0
    for NaN. Integers wrap.
    """
    array = np.asarray(values)
    with np.errstate(all="ignore"):
        if dtype.kind not in "iu" or not is_floating(array.dtype):
            return array.astype(dtype, copy=False)
        wide, limits = widen(array), np.iinfo(dtype)
        result = np.where(np.isnan(wide), 0, wide).astype(dtype)
    result[wide >= limits.max] = limits.max
    result[wide <= limits.min] = limits.min
    return result


def random_array(
    generator: np.random.Generator, shape: tuple[int, ...], dtype: np.dtype[Any]
) -> NDArray[Any]:
    """Floats uniform on [-5, 5], as CANN's precision standard has them; integers over
    their whole range."""
    if dtype.kind == "b":
        return np.asarray(generator.integers(0, 2, shape, dtype=bool))
    if not is_floating(dtype):
        limits = np.iinfo(dtype)
        return np.asarray(
            generator.integers(limits.min, limits.max, shape, dtype, True)
        )
    part, lanes = _PARTS.get(dtype.name, dtype), 1 + (dtype.kind == "c")
    values = generator.uniform(-5, 5, (*shape, lanes)).astype(part)
    return values.view(dtype).reshape(shape)
