"""Sign: -1, 0 or 1; NaN for NaN."""

import numpy as np

import dslc.dsl as dl

from ._dtypes import Real


@dl.operator("Sign", reference=lambda x: np.sign(x))
def sign(x: dl.In[Real], y: dl.Out[Real]) -> None:
    for tile in dl.tiles(y):
        y[tile] = dl.sign(x[tile])
