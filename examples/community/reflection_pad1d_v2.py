"""Pads the last axis with its own reflection, by `paddings` on the left and right."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float32, dl.float16, dl.bfloat16)


def reference(x: Any, paddings: Any) -> Any:
    return np.pad(x, [(0, 0)] * (x.ndim - 1) + [paddings], "reflect")


@dl.operator("ReflectionPad1dV2", reference=reference)
def reflection_pad1d_v2(
    x: dl.In[F], paddings: dl.HostIn[dl.int64], y: dl.Out[F]
) -> None:
    padded = dl.pad(x.reshape(-1, x.shape[-1]), ((0, 0), paddings), "reflect")
    y.assign(padded.reshape(*x.shape[:-1], padded.shape[1]))
