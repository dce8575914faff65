"""The shape that the reductions share."""

import dslc.dsl as dl


@dl.function
def reduced_shape(x: dl.Value, last_axis: bool, keep_dims: bool) -> dl.Value:
    """What is left of x's shape without its last axis, or without any."""
    rows = x.shape[:-1]
    ones = x.shape[:0]
    for axis in range(8):
        ones = (*ones, 1) if axis < x.ndim and keep_dims else ones
    return ((*rows, 1) if keep_dims else rows) if last_axis and x.ndim > 0 else ones
