"""Imag: the imaginary part of a complex tensor."""

from typing import Any, TypeVar

import dslc.dsl as dl

T = TypeVar("T", dl.float16, dl.float32)


def imaginary_part(x: Any) -> Any:
    return x[..., None].view(f"f{x.itemsize // 2}")[..., 1]


@dl.kernel
def take_imag(x: dl.In[dl.Complex[T]], y: dl.Out[T]) -> None:
    pairs = dl.queue(dl.Complex[T])
    imags = dl.queue(T)
    for tile in dl.tiles(y):
        with dl.copy_in:
            pairs[:] = x[tile]
        with dl.compute:
            imags[:] = dl.gather_mask(pairs.view(T), dl.ODD)
        with dl.copy_out:
            y[tile] = imags


@dl.operator("Imag", reference=imaginary_part)
def imag(input: dl.In[dl.Complex[T]], output: dl.Out[T]) -> None:
    take_imag(input, output)
