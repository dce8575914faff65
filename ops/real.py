"""Real: the real part of a complex tensor, or a real tensor unchanged.

Formula: output_i = \\operatorname{Re}(input_i)

Args:
    input: A complex tensor, or a real one.
    output: Its real parts.
    Tout: Not read, since the dtype of `input` decides that of `output`.
"""

from typing import Any, TypeVar

import dslc.dsl as dl

T = TypeVar("T", dl.float16, dl.float32)


def real_part(x: Any) -> Any:
    if x.dtype.name == "complex32":  # for which `.real` returns the array unchanged
        return x[..., None].view("float16")[..., 0]
    return x.real


@dl.kernel
def take_real(x: dl.In[dl.Complex[T]], y: dl.Out[T]) -> None:
    pairs = dl.queue(dl.Complex[T], buffers=2)
    reals = dl.queue(T, buffers=2)
    for tile in dl.tiles(y, align=128):
        with dl.copy_in:
            pairs[:] = x[tile]
        with dl.compute:
            reals[:] = dl.gather_mask(pairs.view(T), dl.EVEN)
        with dl.copy_out:
            y[tile] = reals


@dl.kernel
def pass_through(x: dl.In[T], y: dl.Out[T]) -> None:
    values = dl.queue(T)  # no compute stage touches it, so it becomes a TQueBind
    for tile in dl.tiles(y, align=128):
        with dl.copy_in:
            values[:] = x[tile]
        with dl.copy_out:
            y[tile] = values


# Key 3 is reserved for complex128, which CANN runs on the AI CPU.
@dl.operator("Real", reference=real_part)
def real(
    input: dl.In[T | dl.Complex[T]], output: dl.Out[T], Tout: dl.GraphOnly[int] = 0
) -> None:
    if input.dtype == dl.complex32:
        take_real(input, output, key=1)
    elif input.dtype == dl.complex64:
        take_real(input, output, key=2)
    elif input.dtype == dl.float16:
        pass_through(input, output, key=4)
    else:
        pass_through(input, output, key=5)
