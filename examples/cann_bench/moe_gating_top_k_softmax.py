"""Each token's k likeliest experts. A finished token gets one that does not exist."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.bfloat16, dl.float32)


def reference(x: Any, finished: Any, k: int) -> Any:
    e = np.exp(x - x.max(-1, keepdims=True))
    experts = np.lexsort((-x, x == x))[..., :k]  # NaN first
    y = np.take_along_axis(e / e.sum(-1, keepdims=True), experts, -1)
    if finished is not None:
        experts = np.where(finished[..., None], x.shape[-1], experts)
    return y, experts, np.arange(y.size).reshape(k, -1).T.reshape(y.shape)


@dl.operator("MoeGatingTopKSoftmax", reference=reference, domain={"k": (1, 8)})
def moe_gating_top_k_softmax(
    x: dl.In[F],
    finished: dl.In[dl.bool] | None,
    y: dl.Out[F],
    expert_idx: dl.Out[dl.int32],
    row_idx: dl.Out[dl.int32],
    k: int = 1,
) -> None:
    dl.require(x.ndim >= 2 and k > 0)
    best, experts = dl.topk(x, k)  # a softmax keeps the order
    total = dl.sum(dl.exp(x - best[..., :1]), axis=-1, keepdims=True)
    y.assign(dl.exp(best - best[..., :1]) / total)
    if finished is not None:
        dl.require(finished.shape == x.shape[:-1])
        experts = dl.where(finished[..., None], x.shape[-1], experts)
    expert_idx.assign(experts.astype(dl.int32))
    row_idx.shape = y.shape
    row_idx.reshape(-1, k).T[...] = dl.arange(y.size, dtype=dl.int32).reshape(k, -1)
