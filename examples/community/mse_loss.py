"""The squared error of a prediction: of each element, summed, or averaged.

Formula:
    loss = (predict - label) ** 2
    y = loss, sum(loss) or mean(loss), by `reduction`

Args:
    predict: The predicted values.
    label: The true values.
    y: The loss: of the inputs' shape for "none", and else of shape [1].
    reduction: What becomes of the elements' losses.
"""

from typing import Any, Literal, TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.bfloat16, dl.float16, dl.float32)


def reference(predict: Any, label: Any, reduction: str) -> Any:
    loss = (predict - label) ** 2
    if reduction == "none":
        return loss
    return np.sum(loss).reshape(1) / (loss.size if reduction == "mean" else 1)


@dl.operator("MseLoss", reference=reference)
def mse_loss(
    predict: dl.In[F],
    label: dl.In[F],
    y: dl.Out[F],
    reduction: Literal["none", "mean", "sum"] = "mean",
) -> None:
    dl.require(predict.shape == label.shape)
    loss = (predict - label) ** 2
    if reduction == "none":
        y.assign(loss)
    else:
        y.shape = (1,)
        y[()] = dl.sum(loss) / (loss.size if reduction == "mean" else 1)
