"""NumPy's stand-ins for the words on indices, scans, sorting and windows."""

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from dslc.lowering.limits import MAX_RANK
from support.indices import along, loaded, stored

UFUNCS = ("add", "multiply", "maximum", "minimum")


def has_arrays(index):
    items = index if isinstance(index, tuple) else (index,)
    return any(isinstance(item, np.ndarray | np.generic) for item in items)


def _on_axis(x, axis):
    return (np.ravel(x), 0) if axis is None else (x, normalize_axis_index(axis, x.ndim))


def take(x, indices, axis=None):
    x, axis = _on_axis(x, axis)
    return loaded(x, (*[slice(None)] * axis, np.asarray(indices)))


def _along(x, indices, axis):
    if indices.ndim != x.ndim:
        raise ValueError("the indices have another rank")
    return along(x.shape, indices, normalize_axis_index(axis, x.ndim))


def take_along_axis(x, indices, axis=-1):
    return loaded(x, _along(x, indices, axis))


def put_along_axis(y, indices, values, axis, combine=None):
    y[...] = stored(y, _along(y, indices, axis), values, combine)


def _combining_at(ufunc):
    def update(y, index, values):
        if np.ndim(loaded(y, index)) > MAX_RANK:
            raise ValueError("the picked elements have too many axes")
        y[...] = stored(y, index, values, ufunc)

    return update


def _wide(x):
    return x.astype(np.float32) if x.dtype.name in ("float16", "bfloat16") else x


def _scan(ufunc):
    def scan(x, axis=None):
        x, axis = _on_axis(np.asarray(x), axis)
        return ufunc.accumulate(_wide(x), axis, _wide(x).dtype).astype(x.dtype)

    return scan


def argsort(x, axis=-1, descending=False):
    x, axis = _on_axis(_wide(np.asarray(x)), axis)
    if not descending:
        return np.argsort(x, axis, stable=True)
    backwards = np.argsort(np.flip(x, axis), axis, stable=True)
    return x.shape[axis] - 1 - np.flip(backwards, axis)


def sort(x, axis=-1, descending=False):
    x, axis = _on_axis(np.asarray(x), axis)
    return np.take_along_axis(x, argsort(x, axis, descending), axis)


def topk(x, k, axis=-1, largest=True):
    x, axis = _on_axis(np.asarray(x), axis)
    if not 0 <= k <= x.shape[axis]:
        raise ValueError("k is outside the axis")
    first = (*[slice(None)] * axis, slice(k))
    return sort(x, axis, largest)[first], argsort(x, axis, largest)[first]


WORDS = (
    {word.__name__: word for word in (take, take_along_axis, put_along_axis)}
    | {word.__name__: word for word in (sort, argsort, topk)}
    | {f"{name}_at": _combining_at(getattr(np, name)) for name in UFUNCS}
    | {"cumsum": _scan(np.add), "cumprod": _scan(np.multiply)}
    | {"cummax": _scan(np.maximum), "cummin": _scan(np.minimum)}
    | {"sliding_window_view": np.lib.stride_tricks.sliding_window_view}
)
