"""Judging a result: bit for bit, or by CANN's precision standard for operators."""

from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from .arrays import is_floating, name_of, parts, widen


@attrs.frozen
class Tolerance:
    """An element passes within `atol + rtol * |expected|`, and within the cap.

    The cap is the larger of `cap` and 32 units in the last place, as ops-blas reads it.
    """

    rtol: float
    atol: float
    cap: float
    fraction_bits: int


TOLERANCES = {
    "float32": Tolerance(2**-10, 2**-16, 0.01, 23),
    "float16": Tolerance(2**-9, 2**-9, 0.1, 10),
    "bfloat16": Tolerance(2**-6, 2**-6, 1.0, 7),
}


@attrs.frozen
class Comparison:
    """How a result stands to its reference. `wrong` holds flat indices."""

    exact: bool  # whether it was judged bit for bit
    wrong: NDArray[np.intp] = attrs.field(eq=False)
    max_error: float  # the largest absolute error where both are finite
    used: float = 0  # the largest error as a share of its element's tolerance

    @property
    def passed(self) -> bool:
        return self.wrong.size == 0


def compare(actual: NDArray[Any], expected: NDArray[Any], *, exact: bool) -> Comparison:
    """Judges arrays of one shape and dtype. Integers and booleans are always exact."""
    got, wanted = parts(actual), parts(expected)
    tolerance = TOLERANCES.get(name_of(got.dtype)) if is_floating(got.dtype) else None
    with np.errstate(all="ignore"):
        ours, theirs = (np.asarray(widen(array), np.float64) for array in (got, wanted))
        error = np.abs(ours - theirs)
        finite, used = np.isfinite(error), 0.0
        if exact or tolerance is None:
            bits = f"u{got.dtype.itemsize}"
            right = got.view(bits) == wanted.view(bits)
        else:
            ulp = np.ldexp(1.0, np.frexp(theirs)[1] - 1 - tolerance.fraction_bits)
            allowed = np.minimum(
                tolerance.atol + tolerance.rtol * np.abs(theirs),
                np.maximum(tolerance.cap, 32 * ulp),
            )
            same_special = (ours == theirs) | (np.isnan(ours) & np.isnan(theirs))
            right = np.where(finite, error <= allowed, same_special)
            used = float((error / allowed).max(initial=0.0, where=finite))
    return Comparison(
        exact=exact or tolerance is None,
        wrong=np.flatnonzero(~right.all(axis=1)),
        max_error=float(error.max(initial=0.0, where=finite)),
        used=used,
    )
