"""Complex: the complex tensor with these parts, broadcast. It keeps bits."""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

T = TypeVar("T", dl.float16, dl.float32)


def paired(real: Any, imag: Any, dtype: Any) -> Any:
    parts = np.stack(np.broadcast_arrays(real, imag), axis=-1)
    return parts.astype(f"f{dtype.itemsize // 2}").view(dtype)[..., 0]


@dl.operator("Complex", reference=paired)
def complex(
    real: dl.In[T],
    imag: dl.In[T],
    out: dl.Out[dl.Complex[T]],
    Tout: dl.GraphOnly[int] = 0,
) -> None:
    for tile in dl.tiles(out):
        out[tile] = dl.complex(real[tile], imag[tile])
