"""Correlates each channel of images (N, C, H, W) with a filter of its own."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.bfloat16, dl.float32)
DOMAIN = {
    "weight": lambda s: (s[1], 3, 2),
    "bias": lambda s: s[1:2],
    "kernelSize": [(3, 2)],
    "stride": [(1, 1), (2, 3)],
    "padding": [(1, 1), (2, 0)],
    "dilation": [(1, 1), (1, 2)],
    "groups": lambda s: s[1],
}


def reference(x: Any, weight: Any, bias: Any, **given: Any) -> Any:
    (down, across), (high, wide) = given["stride"], given["dilation"]
    padded = np.pad(x, [(0, 0), (0, 0), *((n, n) for n in given["padding"])])
    reach = (np.array(weight.shape[1:]) - 1) * (high, wide) + 1
    every = np.lib.stride_tricks.sliding_window_view(padded, reach, (2, 3))
    windows = every[:, :, ::down, ::across, ::high, ::wide]
    return np.einsum("nchwij,cij->nchw", windows, weight) + bias[:, None, None]


@dl.operator("DepthwiseConv2D", reference=reference, domain=DOMAIN)
def depthwise_conv_2d(
    x: dl.In[F],
    weight: dl.In[F],
    bias: dl.In[F],
    y: dl.Out[F],
    kernelSize: list[int],
    stride: list[int],
    padding: list[int],
    dilation: list[int],
    groups: int,
) -> None:
    (rows, columns), (down, across) = kernelSize, stride
    (top, left), (high, wide) = padding, dilation
    dl.require(min(kernelSize + stride + dilation) > 0 and groups == x.shape[1])
    dl.require(weight.shape == (groups, rows, columns) and bias.shape == (groups,))
    padded = dl.pad(x, ((0, 0), (0, 0), (top, top), (left, left)))
    reach = (rows - 1) * high + 1, (columns - 1) * wide + 1
    every = dl.sliding_window_view(padded, reach, (2, 3))
    terms = every[:, :, ::down, ::across, ::high, ::wide] * weight[:, None, None]
    y.assign(dl.sum(terms, axis=(4, 5)) + bias[:, None, None])
