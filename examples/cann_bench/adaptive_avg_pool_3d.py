"""Means over windows that share the last three axes out, as evenly as they can."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

F = TypeVar("F", dl.float16, dl.bfloat16, dl.float32)


def reference(x: Any, output_size: Any) -> Any:
    for count in output_size:
        size = x.shape[-3]
        windows = (
            x[..., i * size // count : -(-(i + 1) * size // count), :, :]
            for i in range(count)
        )
        x = np.stack([each.mean(-3) for each in windows], -1)
    return x


@dl.operator("AdaptiveAvgPool3D", reference=reference)
def adaptive_avg_pool_3d(x: dl.In[F], y: dl.Out[F], output_size: list[int]) -> None:
    dl.require(x.ndim in (4, 5) and len(output_size) == 3 and min(output_size) > 0)
    for axis in (-3, -2, -1):
        size, count = x.shape[axis], output_size[axis]
        dl.require(0 < size * count < 2**31 - count)
        window = dl.arange(count, dtype=dl.int32)[:, None]
        start, stop = window * size // count, ((window + 1) * size + count - 1) // count
        place = start + dl.arange((size - 1) // count + 2, dtype=dl.int32)
        parts = dl.take(x, dl.where(place < stop, place, size), axis)
        width = (stop - start).astype(dl.float32).astype(F, rounded=False)
        x = dl.sum(parts, axis) / width.reshape([-1] + [1] * (-1 - axis))
    y.assign(x)
