"""ClipByValue: x held between two bounds, broadcast."""

import numpy as np

import dslc.dsl as dl

from ._dtypes import Real


@dl.operator(
    "ClipByValue", reference=lambda x, low, high: np.maximum(np.minimum(x, high), low)
)
def clip_by_value(
    x: dl.In[Real],
    clip_value_min: dl.In[Real],
    clip_value_max: dl.In[Real],
    y: dl.Out[Real],
) -> None:
    for tile in dl.tiles(y):
        capped = dl.minimum(x[tile], clip_value_max[tile])
        y[tile] = dl.maximum(capped, clip_value_min[tile])
