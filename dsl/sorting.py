"""Stable sorts along an axis.

The elements become integer keys, of which the one that should come first is the
greatest. Runs that fit UB are sorted there, and then merged, four at a time, through
the workspace. A row that is one run needs no merge.
"""

from . import dtypes as dt
from . import leaves
from . import primitives as dl
from .decorators import function
from .dtypes import Value

# For each float: the integer of its size, and the bits of its infinity.
_FLOATS = (
    (dt.float16, dt.int16, 0x7C00),
    (dt.bfloat16, dt.int16, 0x7F80),
    (dt.float32, dt.int32, 0x7F80 << 16),
    (dt.float64, dt.int64, 0x7FF << 52),
)
_FLOAT_TYPES = tuple(row[0] for row in _FLOATS)
_SIGNED = ((dt.uint32, dt.int32), (dt.uint64, dt.int64))
_GROUP = 32  # a run is a multiple of what Sort32 takes
_LONGEST_RUN = 255 * _GROUP
_KEYS_OF_UB = 10  # for each of a run: three records to work in, and two in the queue
_SPARE_BYTES = 6144


@function
def sort(x: Value, axis: Value = -1, *, descending: Value = False) -> Value:
    """The elements in order along `axis`, NaN last. Equal ones keep their order."""
    return _sorted(x, None, axis, descending, False)[0]


@function
def argsort(x: Value, axis: Value = -1, *, descending: Value = False) -> Value:
    """The int64 positions from which `dl.sort` takes its elements."""
    return _sorted(x, None, axis, descending, False)[1]


@function
def topk(x: Value, k: Value, axis: Value = -1, largest: Value = True) -> Value:
    """The `k` largest or smallest elements, in order, and their int64 positions.

    NaN is the largest of all. Of equal elements, the earlier comes first.
    """
    return _sorted(x, k, axis, largest, largest)


@function
def _sorted(
    x: Value, k: Value, axis: Value, descending: Value, nan_first: Value
) -> Value:
    x = leaves.ordered(x)
    if axis is None:
        x, axis = x.reshape(-1), -1
    rows = dl.moveaxis(x.astype(x.dtype), axis, -1)
    if k is None:
        k = rows.shape[-1]
    else:
        dl.require(0 <= k <= rows.shape[-1], "k must be from 0 to the axis's length")
    keys, positions = _best(_keys(rows, descending, nan_first), k)
    if x.dtype in _FLOAT_TYPES:  # a key has lost the sign of a zero, and a NaN's bits
        values = dl.take_along_axis(rows, positions, -1)
    else:
        values = _integers(dl.where(descending, keys, ~keys), x.dtype)
    return dl.moveaxis(values, -1, axis), dl.moveaxis(positions, -1, axis).astype(
        dt.int64
    )


@function
def _keys(x: Value, descending: Value, nan_first: Value) -> Value:
    wide = dt.int64 if x.dtype.itemsize == 8 else dt.int32
    for real, integer, infinity in _FLOATS:
        if x.dtype == real:
            bits = x.view(integer).astype(wide)
            size = bits & dl.iinfo(integer).max
            key = dl.where(bits < 0, -size, size)
            of_nan = infinity + 1 if nan_first else -infinity - 1
            return dl.where(size > infinity, of_nan, dl.where(descending, key, -key))
    for unsigned, signed in _SIGNED:
        if x.dtype == unsigned:
            x = x.view(signed) + dl.iinfo(signed).min
    return dl.where(descending, x.astype(wide), ~x.astype(wide))


@function
def _integers(keys: Value, dtype: Value) -> Value:
    """The integers or bools that have these keys in a descending sort."""
    for unsigned, signed in _SIGNED:
        if dtype == unsigned:
            return (keys + dl.iinfo(signed).min).view(dtype)
    return keys.astype(dtype)


@function
def _best(keys: Value, keep: Value) -> Value:
    """The `keep` greatest keys of each row, in order, and their positions."""
    length = keys.shape[-1]
    dl.require(length <= 2**30, "an axis to sort has at most 2**30 elements")
    fitting = (leaves.ub_bytes() - _SPARE_BYTES) // (_KEYS_OF_UB * keys.dtype.itemsize)
    longest = max(min(fitting, _LONGEST_RUN) // _GROUP, 1) * _GROUP
    runs = max(_units(length, longest), 1)
    run = max(_units(length, runs * _GROUP), 1) * _GROUP
    slot = _units(min(keep, run), 4) * 4
    shape = (*keys.shape[:-1], _units(length, run) * slot * 2)
    records = leaves.sort_runs(keys, shape, length, run, slot)
    span = 1
    while span < runs and keep > 0:
        records = leaves.merge_runs(records, length, run, slot, keep, span)
        records = leaves.merge_runs(records, length, run, slot, keep, 4 * span)
        span *= 16  # two merges a turn, so that neither stores to what it reads
    kept = (*keys.shape[:-1], keep)
    best, positions = records[..., 0 : 2 * keep : 2], records[..., 1 : 2 * keep : 2]
    return dl.broadcast_to(best, kept), dl.broadcast_to(positions, kept)


@function
def _units(count: Value, unit: Value) -> Value:
    return (count + unit - 1) // unit
