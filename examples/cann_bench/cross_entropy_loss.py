"""The cross entropy of scores for the classes along axis 1.

The target is a class, or a probability for each class.
"""

from typing import Any, Literal

import numpy as np

import dslc.dsl as dl

FLOATS = (dl.float16, dl.bfloat16, dl.float32)


def reference(input: Any, target: Any, reduction: str, ignore_index: int) -> Any:
    shifted = input - input.max(1, keepdims=True)
    surprise = np.log(np.exp(shifted).sum(1, keepdims=True)) - shifted
    if target.dtype.kind == "f":
        each = np.sum(surprise * target, 1)
        count = each.size
    else:
        counted = target != ignore_index
        places = np.where(counted, target, 0)[:, None]
        each, count = (
            np.where(counted, np.take_along_axis(surprise, places, 1)[:, 0], 0),
            counted.sum(),
        )
    return (
        each
        if reduction == "none"
        else each.sum() / (count if reduction == "mean" else 1)
    )


ROWS = [(f, t, f) for f in FLOATS for t in (dl.int32, dl.int64, f)]


@dl.operator("CrossEntropyLoss", reference=reference, dtypes=ROWS)
def cross_entropy_loss(
    input: dl.In,
    target: dl.In,
    loss: dl.Out,
    reduction: Literal["none", "mean", "sum"] = "mean",
    ignore_index: int = -100,
) -> None:
    top = dl.max(input, axis=1, keepdims=True)
    level = dl.log(dl.sum(dl.exp(input - top), axis=1, keepdims=True))
    if target.dtype == input.dtype:
        dl.require(target.shape == input.shape)
        terms = (level - (input - top)) * target
        count = input.size // max(input.shape[1], 1)
    else:
        dl.require(target.shape == input.shape[:1] + input.shape[2:])
        score = dl.take_along_axis(input, target[:, None], 1)
        terms = dl.where(target[:, None] != ignore_index, level - (score - top), 0)
        count = dl.sum((target != ignore_index).astype(input.dtype))
    if reduction == "none":
        loss.assign(dl.sum(terms, axis=1))
    else:
        loss.assign(dl.sum(terms) / count if reduction == "mean" else dl.sum(terms))
