"""NumPy's indexing, with the language's rule for indices that are outside."""

import numpy as np


def _with_a_border(x, index):
    """`x` with one more index on each axis that an array indexes, and an index in which
    all that was outside is that one."""
    items = list(index) if isinstance(index, tuple) else [index]
    axis, border = 0, [(0, 0)] * x.ndim
    for at, item in enumerate(items):
        if isinstance(item, np.ndarray | np.generic):
            extent, border[axis] = x.shape[axis], (0, 1)
            item = np.clip(item.astype(np.float64), -(2**40), 2**40).astype(np.int64)
            item = np.where(item < 0, item + extent, item)
            items[at] = np.where((item >= 0) & (item < extent), item, extent)
        if item is Ellipsis:
            axis = x.ndim - sum(each is not None for each in items[at + 1 :])
        elif item is not None:
            axis += 1
    return np.pad(x, border), tuple(items)


def loaded(x, index):
    padded, index = _with_a_border(x, index)
    return padded[index]


def stored(x, index, values, combine=None):
    """A copy of `x` after the store. 16-bit floats combine in float32."""
    padded, index = _with_a_border(x, index)
    if combine is None:
        padded[index] = values
    else:
        is_half = x.dtype.name in ("float16", "bfloat16")
        padded = padded.astype(np.float32 if is_half else x.dtype)
        # NumPy's own broadcasting here can read past the end of a vector of values.
        each = np.broadcast_to(values, padded[index].shape).astype(padded.dtype)
        combine.at(padded, index, each)
    return padded[tuple(map(slice, x.shape))].astype(x.dtype)


def along(shape, indices, axis):
    """The index that np.take_along_axis uses for an array of this shape."""
    index = list(np.indices(shape, sparse=True))
    index[axis] = indices
    return tuple(index)
