"""A softmax of each matrix, whose columns and rows are then normalised in turn."""

from typing import Any

import numpy as np

import dslc.dsl as dl

F = dl.float32
DOMAIN = {"iter_step": (1, 4), "eps": (1e-8, 1e-4)}


def reference(comb: Any, iter_step: int, eps: float) -> Any:
    e = np.exp(comb - comb.max(-1, keepdims=True, initial=-np.inf))
    m = e / e.sum(-1, keepdims=True) + eps
    for axis in [-2] + [-1, -2] * (iter_step - 1):
        m = m / (m.sum(axis, keepdims=True) + eps)
    return m


@dl.operator("MhcSinkhorn", reference=reference, domain=DOMAIN)
def mhc_sinkhorn(
    comb: dl.In[F], comb_out: dl.Out[F], iter_step: int = 20, eps: float = 1e-6
) -> None:
    e = dl.exp(comb - dl.max(comb, axis=-1, keepdims=True))
    m = e / dl.sum(e, axis=-1, keepdims=True) + eps
    m /= dl.sum(m, axis=-2, keepdims=True) + eps
    for _ in range(iter_step - 1):
        m /= dl.sum(m, axis=-1, keepdims=True) + eps
        m /= dl.sum(m, axis=-2, keepdims=True) + eps
    comb_out.assign(m)
