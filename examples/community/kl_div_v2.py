"""The Kullback-Leibler divergence of a target from the log-probabilities `x`."""

from typing import Any, Literal, TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.bfloat16, dl.float16, dl.float32)
Reduction = Literal["none", "mean", "sum", "batchmean"]


def reference(x: Any, target: Any, reduction: str, log_target: bool) -> Any:
    if log_target:
        loss = np.exp(target) * (target - x)
    else:
        loss = target * (np.log(np.where(target == 0, 1, target)) - x)
    if reduction == "none":
        return loss
    counts = {"sum": 1, "mean": loss.size, "batchmean": (*loss.shape, 1)[0]}
    return np.sum(loss).reshape(1) / counts[reduction]


@dl.operator("KLDivV2", reference=reference, domain={"target": (0, 1)})
def kl_div_v2(
    x: dl.In[F],
    target: dl.In[F],
    y: dl.Out[F],
    reduction: Reduction = "mean",
    log_target: bool = False,
) -> None:
    if log_target:
        loss = dl.exp(target) * (target - x)
    else:
        loss = target * (dl.log(dl.where(target == 0, 1, target)) - x)
    if reduction == "none":
        y.assign(loss)
    else:
        count = (*loss.shape, 1)[0] if reduction == "batchmean" else loss.size
        y.assign((dl.sum(loss) / (1 if reduction == "sum" else count)).reshape(1))
