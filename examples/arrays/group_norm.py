"""Group normalisation of an (N, C, ...) tensor, with a scale and a shift for each C."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.bfloat16, dl.float32)


def reference(x: Any, gamma: Any, beta: Any, groups: int, epsilon: float) -> Any:
    if x.size == 0:
        return x
    g = x.reshape(x.shape[0], groups, x.shape[1] // groups, -1)
    centred = g - g.mean(axis=(2, 3), keepdims=True)
    unit = centred / np.sqrt(g.var(axis=(2, 3), keepdims=True) + epsilon)
    scaled = unit * gamma.reshape(groups, -1, 1) + beta.reshape(groups, -1, 1)
    return np.reshape(scaled, x.shape)


@dl.operator("GroupNorm", reference=reference, domain={"epsilon": (1e-6, 1e-2)})
def group_norm(
    x: dl.In[F],
    gamma: dl.In[F],
    beta: dl.In[F],
    y: dl.Out[F],
    groups: int,
    epsilon: float = 1e-5,
) -> None:
    dl.require(x.ndim >= 2, "x needs a batch axis and a channel axis")
    dl.require(groups > 0, "groups must be positive")
    dl.require(x.shape[1] % groups == 0, "groups must divide the channels")
    dl.require(gamma.shape == (x.shape[1],), "gamma needs one element a channel")
    dl.require(beta.shape == gamma.shape, "beta needs one element a channel")
    g = x.reshape(x.shape[0], groups, x.shape[1] // groups, -1)
    centred = g - dl.mean(g, axis=(2, 3), keepdims=True)
    unit = centred * dl.rsqrt(dl.var(g, axis=(2, 3), keepdims=True) + epsilon)
    scaled = unit * gamma.reshape(groups, -1, 1) + beta.reshape(groups, -1, 1)
    y.assign(scaled.reshape(x.shape))
