"""RmsNorm: x * rstd * gamma, with rstd = 1 / sqrt(mean(x * x) + epsilon) a row."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.bfloat16, dl.float32)
SHRINK = 2.0**-80  # then 2 ** 31 squares of the largest float have a finite sum


def normalised(x: Any, gamma: Any, epsilon: float) -> Any:
    rstd = 1 / np.sqrt((x * x).sum(axis=-1, keepdims=True) / x.shape[-1] + epsilon)
    return x * rstd * gamma, rstd


@dl.operator("RmsNorm", reference=normalised)
def rms_norm(
    x: dl.In[F],
    gamma: dl.In[F],
    y: dl.Out[F],
    rstd: dl.Out[dl.float32],
    epsilon: float = 1e-6,
) -> None:
    dl.require(gamma.shape == (x.shape[-1],), "gamma must have the shape of one row")
    rstd.shape = (*x.shape[:-1], 1)
    for row in dl.rows(x):
        scale = dl.rsqrt(dl.mean(x[row] * x[row]) + epsilon)
        if x.dtype != dl.float16:  # the squares may have overflowed
            shrunk = dl.rsqrt(dl.mean((x[row] * SHRINK) ** 2) + epsilon * SHRINK**2)
            scale = dl.where(scale == 0, shrunk * SHRINK, scale)
        y[row] = x[row] * scale * gamma[:]
        rstd[row] = scale.astype(dl.float32)
