"""An index in the manner of TensorFlow: each mask has a bit for each of its items."""

import math
from typing import Any, TypeVar

import dslc.dsl as dl

INTEGERS = (dl.int8, dl.uint8, dl.int32, dl.int64)
T = TypeVar("T", *INTEGERS, dl.float16, dl.bfloat16, dl.float32)


def reference(x: Any, begin: Any, end: Any, strides: Any, **masks: int) -> Any:
    index: list[Any] = []
    for i, (start, stop, step) in enumerate(zip(begin, end, strides)):
        has = {name.removesuffix("_mask") for name in masks if masks[name] >> i & 1}
        piece = slice(
            None if "begin" in has else start, None if "end" in has else stop, step
        )
        special = {"new_axis": None, "ellipsis": ..., "shrink_axis": start}
        index.append(next((special[name] for name in special if name in has), piece))
    return x[tuple(index)]


@dl.operator("StridedSlice", reference=reference)
def strided_slice(
    x: dl.In[T],
    y: dl.Out[T],
    begin: list[int],
    end: list[int],
    strides: list[int],
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    shrink_axis_mask: int = 0,
    new_axis_mask: int = 0,
) -> None:
    dl.require(ellipsis_mask & (ellipsis_mask - 1) == 0, "an index has one ellipsis")
    shape, steps, offset, axis = [], [], 0, 0
    for i, (start, stop, step) in enumerate(zip(begin, end, strides)):
        if new_axis_mask >> i & 1:
            shape, steps = shape + [1], steps + [0]
        elif ellipsis_mask >> i & 1:
            later = [j for j in range(i + 1, len(begin)) if not new_axis_mask >> j & 1]
            while axis < x.ndim - len(later):
                shape, axis = shape + [x.shape[axis]], axis + 1
                steps += [math.prod(x.shape[axis:])]
        else:
            size, inner = x.shape[axis], math.prod(x.shape[axis + 1 :])
            if shrink_axis_mask >> i & 1:
                dl.require(-size <= start < size, "`begin` must be inside the axis")
                offset += start % size * inner
            else:
                dl.require(step != 0)
                low, high = (0, size) if step > 0 else (-1, size - 1)
                first, last = (low, high) if step > 0 else (high, low)
                if not begin_mask >> i & 1:
                    first = min(max(start + size * (start < 0), low), high)
                if not end_mask >> i & 1:
                    last = min(max(stop + size * (stop < 0), low), high)
                shape += [len(range(first, last, step))]
                steps += [step * inner if shape[-1] > 1 else 0]
                offset += first * inner
            axis += 1
    steps += [math.prod(x.shape[rest + 1 :]) for rest in range(axis, x.ndim)]
    y.assign(dl.as_strided(x, shape + x.shape[axis:], steps, offset))
