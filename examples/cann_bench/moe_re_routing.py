"""Tokens that come rank by rank, each rank's by expert, in the order of their experts.

The counts must add up to the number of tokens. The last block takes what they leave.
"""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

T = TypeVar("T", dl.float16, dl.bfloat16, dl.int8)
N = TypeVar("N", dl.int32, dl.int64)


def reference(
    tokens: Any, expert_token_num_per_rank: Any, per_token_scales: Any, **_: int
) -> Any:
    counts, count = expert_token_num_per_rank, len(tokens)
    firsts = (np.cumsum(counts) - counts.ravel()).reshape(counts.shape).T.ravel()
    lengths = [*counts.T.ravel()[:-1], count]
    order = np.concatenate([a + np.arange(n) for a, n in zip(firsts, lengths)])[:count]
    scales = np.zeros(count) if per_token_scales is None else per_token_scales
    moved = (
        np.insert(x, count, 0, 0)[np.minimum(order, count)] for x in (tokens, scales)
    )
    return *moved, order, counts.sum(0)


@dl.operator(
    "MoeReRouting", reference=reference, domain={"expert_token_num_per_rank": (0, 9)}
)
def moe_re_routing(
    tokens: dl.In[T],
    expert_token_num_per_rank: dl.In[N],
    per_token_scales: dl.In[dl.float32] | None,
    permute_tokens: dl.Out[T],
    permute_per_token_scales: dl.Out[dl.float32],
    permute_token_idx: dl.Out[dl.int32],
    expert_token_num: dl.Out[N],
    expert_token_num_type: int = 1,
    idx_type: int = 0,
) -> None:
    counts = expert_token_num_per_rank.astype(dl.int32)
    dl.require(tokens.ndim == 2 and counts.ndim == 2 and counts.size > 0)
    dl.require(expert_token_num_type == 1 and idx_type == 0)
    sources = dl.cumsum(counts).reshape(counts.shape) - counts
    targets = dl.cumsum(counts.T) - counts.T.reshape(-1)
    shifts = sources.T.reshape(-1) - targets
    # From token to token the source goes up by 1, and at a block's start by more.
    permute_token_idx.assign(dl.ones(len(tokens), dl.int32))
    dl.add_at(permute_token_idx, targets[1:], shifts[1:] - shifts[:-1])
    order = dl.cumsum(permute_token_idx) - 1
    permute_token_idx[...] = order
    permute_tokens.assign(tokens[order])
    if per_token_scales is None:
        permute_per_token_scales.assign(dl.zeros(len(tokens)))
    else:
        dl.require(per_token_scales.shape == tokens.shape[:1])
        permute_per_token_scales.assign(per_token_scales[order])
    expert_token_num.assign(dl.sum(expert_token_num_per_rank, axis=0))
