"""`out[indptr[i] : indptr[i + 1]] = src[i]` for each i. `out` has `entries` rows.

The pointers must not fall. If they do, they are taken in their sorted order.
"""

from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

T = TypeVar("T", dl.float32, dl.float16, dl.int32)


def reference(src: Any, indptr: Any, entries: int) -> Any:
    out = np.zeros((entries, *src.shape[1:]), src.dtype)
    for row, (start, end) in zip(src, pairwise(np.sort(indptr).clip(0))):
        out[start:end] = row
    return out


@dl.operator("GatherCsr", reference=reference)
def gather_csr(
    src: dl.In[T], indptr: dl.In[dl.int64], out: dl.Out[T], entries: int
) -> None:
    dl.require(src.ndim > 0 and indptr.shape == (len(src) + 1,))
    begun = dl.cumsum(dl.add_at(dl.zeros(entries, dl.int32), dl.maximum(indptr, 0), 1))
    out.assign(src[dl.where(begun == 0, len(src), begun - 1)])
