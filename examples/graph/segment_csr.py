"""The sum, mean or maximum of `src[indptr[i] : indptr[i + 1]]` for each i; 0 if empty.

The pointers must not fall. If they do, they are taken in their sorted order.
"""

from itertools import pairwise
from typing import Any, Literal, TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float32, dl.float16)


def reference(src: Any, indptr: Any, reduce: str) -> Any:
    out = np.zeros((len(indptr) - 1, *src.shape[1:]))
    for row, (start, end) in enumerate(pairwise(np.sort(indptr).clip(0))):
        if len(part := src[start:end]):
            out[row] = getattr(np, reduce)(part, axis=0)
    return out


@dl.operator("SegmentCsr", reference=reference)
def segment_csr(
    src: dl.In[F],
    indptr: dl.In[dl.int64],
    out: dl.Out[F],
    reduce: Literal["sum", "mean", "max"] = "sum",
) -> None:
    dl.require(src.ndim > 0 and indptr.ndim == 1 and indptr.size > 0)
    begun = dl.cumsum(dl.add_at(dl.zeros(len(src), dl.int32), dl.maximum(indptr, 0), 1))
    rows = dl.where(begun == 0, len(indptr), begun - 1)
    shape, x = (len(indptr) - 1, *src.shape[1:]), src.astype(dl.float32)
    if reduce == "sum":
        out.assign(dl.add_at(dl.zeros(shape), rows, x).astype(F))
        return
    counts = dl.add_at(dl.zeros(shape[0]), rows, 1)
    if reduce == "mean":
        totals = dl.add_at(dl.zeros(shape), rows, x).T / counts
    else:
        totals = dl.maximum_at(dl.full(shape, -dl.inf), rows, x).T
    out.assign(dl.where(counts == 0, 0, totals).T.astype(F))
