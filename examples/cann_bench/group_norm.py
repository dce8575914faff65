"""Normalises each group of channels, then scales and shifts each channel."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.bfloat16, dl.float32)
In, Out = dl.In[F], dl.Out[F]


def reference(x: Any, gamma: Any, beta: Any, num_groups: int, epsilon: float) -> Any:
    g = x.reshape(len(x), num_groups, -1)
    unit = (g - g.mean(2, keepdims=True)) / np.sqrt(g.var(2, keepdims=True) + epsilon)
    return (unit.reshape(x.shape).swapaxes(1, -1) * gamma + beta).swapaxes(1, -1)


@dl.operator("GroupNorm", reference=reference, domain={"epsilon": (1e-6, 1e-3)})
def group_norm(
    x: In, gamma: In, beta: In, y: Out, num_groups: int, epsilon: float = 1e-5
) -> None:
    dl.require(gamma.shape == x.shape[1:2] and beta.shape == gamma.shape)
    g = x.reshape(x.shape[0], num_groups, x.shape[1] // num_groups, -1)
    centred = g - dl.mean(g, axis=(2, 3), keepdims=True)
    unit = centred * dl.rsqrt(dl.var(g, axis=(2, 3), keepdims=True) + epsilon)
    weight, bias = gamma.reshape(num_groups, -1, 1), beta.reshape(num_groups, -1, 1)
    y.shape = x.shape
    y.reshape(g.shape)[...] = unit * weight + bias
