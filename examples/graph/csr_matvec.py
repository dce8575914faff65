"""A sparse matrix times `x`. Row i has the entries from `indptr[i]` to `indptr[i + 1]`.

The pointers must not fall. If they do, they are taken in their sorted order.
"""

from itertools import pairwise
from typing import Any

import numpy as np

import dslc.dsl as dl

F, N = dl.float32, dl.int32


def reference(values: Any, columns: Any, indptr: Any, x: Any) -> Any:
    products, ends = values * x[columns], np.sort(indptr).clip(0)
    return np.array([products[start:end].sum() for start, end in pairwise(ends)])


@dl.operator("CsrMatvec", reference=reference)
def csr_matvec(
    values: dl.In[F], columns: dl.In[N], indptr: dl.In[N], x: dl.In[F], y: dl.Out[F]
) -> None:
    dl.require(values.ndim == indptr.ndim == x.ndim == 1 and indptr.size > 0)
    dl.require(columns.shape == values.shape)
    begun = dl.cumsum(dl.add_at(dl.zeros(len(values), N), dl.maximum(indptr, 0), 1))
    rows = dl.where(begun == 0, len(indptr), begun - 1)
    y.assign(dl.add_at(dl.zeros(len(indptr) - 1), rows, values * x[columns]))
