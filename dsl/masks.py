"""Results whose length depends on the data."""

from . import dtypes as dt
from . import primitives as dl
from .decorators import function
from .dtypes import Value


@function
def flatnonzero(x: Value) -> Value:
    """The int64 positions, in the flattened `x`, of the elements that are not 0."""
    return dl.arange(x.size).reshape(x.shape)[x.astype(dt.bool)]
