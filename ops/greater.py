"""Greater: x1 > x2, broadcast."""

import dslc.dsl as dl

from ._dtypes import Real


@dl.operator("Greater", reference=lambda x1, x2: x1 > x2)
def greater(x1: dl.In[Real], x2: dl.In[Real], y: dl.Out[dl.bool]) -> None:
    for tile in dl.tiles(y):
        y[tile] = x1[tile] > x2[tile]
