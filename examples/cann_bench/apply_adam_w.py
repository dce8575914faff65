"""The weights after one step of AdamW."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.bfloat16, dl.float32)


def reference(var: Any, grad: Any, m: Any, v: Any, **given: float) -> Any:
    first, second = (
        (beta * old + (1 - beta) * new) / (1 - beta ** given["step"])
        for beta, old, new in [(given["beta1"], m, grad), (given["beta2"], v, grad**2)]
    )
    change = first / (np.sqrt(second) + given["epsilon"])
    change += var * given["weight_decay"] if given["weight_decay"] else 0
    return var + change * given["lr"] * (1 if given["maximize"] else -1)


DOMAIN = {"v": (0, 5), "beta1": (0, 0.99), "beta2": (0, 0.999), "step": (1, 100)}


@dl.operator("ApplyAdamW", reference=reference, domain=DOMAIN)
def apply_adam_w(
    var: dl.In[F],
    grad: dl.In[F],
    m: dl.In[F],
    v: dl.In[F],
    y: dl.Out[F],
    lr: float,
    beta1: float,
    beta2: float,
    weight_decay: float,
    epsilon: float = 1e-8,
    step: int = 1,
    maximize: bool = False,
) -> None:
    first = (beta1 * m + (1 - beta1) * grad) / (1 - beta1**step)
    second = (beta2 * v + (1 - beta2) * grad * grad) / (1 - beta2**step)
    change = first / (dl.sqrt(second) + epsilon)
    if weight_decay != 0:
        change += var * weight_decay
    y.assign(var + change * (lr if maximize else -lr))
