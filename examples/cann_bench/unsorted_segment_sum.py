"""The sum of the slices of `data` that have each id."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

T = TypeVar("T", dl.float16, dl.bfloat16, dl.float32, dl.int32, dl.int64)
N = TypeVar("N", dl.int32, dl.int64)


def reference(data: Any, segment_ids: Any, num_segments: int) -> Any:
    y = np.zeros((num_segments, *data.shape[1:]), data.dtype)
    inside = (-num_segments <= segment_ids) & (segment_ids < num_segments)
    np.add.at(y, segment_ids[inside], data[inside])
    return y


@dl.operator("UnsortedSegmentSum", reference=reference)
def unsorted_segment_sum(
    data: dl.In[T], segment_ids: dl.In[N], y: dl.Out[T], num_segments: int
) -> None:
    dl.require(data.ndim > 0 and segment_ids.shape == data.shape[:1])
    y.assign(dl.zeros((num_segments, *data.shape[1:]), T))
    dl.add_at(y, segment_ids, data)
