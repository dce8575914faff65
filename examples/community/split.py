"""Cuts a tensor along an axis. An axis of -1 stands for the flattened tensor.

One number is that of the equal sections; several are the positions between sections.
"""

from typing import Any, TypeVar

import numpy as np

import dslc.dsl as dl

T = TypeVar("T", dl.float32, dl.int32)


def reference(x: Any, indices_or_sections: Any, axis: int) -> Any:
    cuts = indices_or_sections
    return np.split(
        x.ravel() if axis == -1 else x, cuts[0] if len(cuts) == 1 else cuts, axis
    )


@dl.operator("Split", reference=reference)
def split(
    x: dl.In[T], y: list[dl.Out[T]], indices_or_sections: list[int], axis: int
) -> None:
    whole = x.reshape((x.size,) if axis == -1 else x.shape)
    if len(indices_or_sections) == 1:
        y.assign(dl.split(whole, indices_or_sections[0], axis))
    else:
        y.assign(dl.split(whole, indices_or_sections, axis))
