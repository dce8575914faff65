"""What the references of the BLAS routines share."""

from typing import Any


def vector(array: Any, n: int, inc: int) -> Any:
    """A BLAS vector as a NumPy view. A negative increment starts at the far end."""
    return array[:: abs(inc)][: max(n, 0)][:: 1 if inc > 0 else -1]
