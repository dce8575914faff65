"""Each window of an image as a column, as torch.nn.functional.unfold gives it.

`x` is (N, C, H, W); or with one channel, (N, H, W) or (H, W).
"""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float32, dl.float16)


def reference(x: Any, **given: int) -> Any:
    kernel, stride, pad, dilation = (
        np.array([given[f"{name}_h"], given[f"{name}_w"]])
        for name in ("kernel", "stride", "pad", "dilation")
    )
    images = np.pad(
        x.reshape(*(*x.shape[:-2], 1, 1)[:2], *x.shape[-2:]),
        [(0, 0), (0, 0), *zip(pad, pad)],
    )
    reach = dilation * (kernel - 1) + 1
    every = np.lib.stride_tricks.sliding_window_view(images, reach, axis=(2, 3))
    windows = every[:, :, :: stride[0], :: stride[1], :: dilation[0], :: dilation[1]]
    n, c, h, w = windows.shape[:4]
    return windows.transpose(0, 1, 4, 5, 2, 3).reshape(n, c * kernel.prod(), h * w)


@dl.operator("Im2Col", reference=reference)
def im2_col(
    x: dl.In[F],
    z: dl.Out[F],
    kernel_h: int = 2,
    kernel_w: int = 2,
    stride_h: int = 1,
    stride_w: int = 1,
    pad_h: int = 0,
    pad_w: int = 0,
    dilation_h: int = 1,
    dilation_w: int = 1,
) -> None:
    dl.require(2 <= x.ndim <= 4)
    dl.require(min(kernel_h, kernel_w, stride_h, stride_w, dilation_h, dilation_w) > 0)
    n, c, h, w = (*x.shape[:-2], 1, 1)[:2] + x.shape[-2:]
    padded = dl.pad(x.reshape(n * c, h, w), ((0, 0), (pad_h, pad_h), (pad_w, pad_w)))
    _, h, w = padded.shape
    rows = (h - dilation_h * (kernel_h - 1) - 1) // stride_h + 1
    columns = (w - dilation_w * (kernel_w - 1) - 1) // stride_w + 1
    dl.require(rows > 0 and columns > 0, "the window must fit in the padded image")
    shape = (n * c, kernel_h, kernel_w, rows, columns)
    strides = (h * w, dilation_h * w, dilation_w, stride_h * w, stride_w)
    z.shape = (n, c * kernel_h * kernel_w, rows * columns)
    z.reshape(shape)[...] = dl.as_strided(padded, shape, strides)
