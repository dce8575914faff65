"""Divides by the root mean square over the last axes, which are those of `gamma`."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.bfloat16, dl.float32)


def reference(x: Any, gamma: Any, epsilon: float) -> Any:
    axes = tuple(range(-gamma.ndim, 0))
    return x / np.sqrt(np.mean(x * x, axes, keepdims=True) + epsilon) * gamma


@dl.operator("RmsNorm", reference=reference, domain={"epsilon": (1e-6, 1e-3)})
def rms_norm(x: dl.In[F], gamma: dl.In[F], y: dl.Out[F], epsilon: float = 1e-6) -> None:
    dl.require(gamma.ndim > 0 and x.shape[-gamma.ndim :] == gamma.shape)
    square = dl.mean(x * x, axis=tuple(range(-gamma.ndim, 0)), keepdims=True)
    y.assign(x * dl.rsqrt(square + epsilon) * gamma)
