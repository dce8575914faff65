"""Runs a tuned call on real data, and judges what it gives."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import ArgumentError
from ..loading.operators import Operator
from ..loading.references import expected_results
from ..precision import compare

_CHUNK = 1 << 20  # elements; a comparison holds several float64 copies

Results = Mapping[str, NDArray[Any]]


def check(tuned: Operator, untuned: Operator, arguments: Mapping[str, Any]) -> str:
    """Says what the results agree with, or raises. No array of `arguments` changes."""
    call = untuned.prepare(**arguments)
    if untuned.reference is None:
        standard, expected = "the untuned results", _run(untuned, arguments)
    else:
        standard, expected = "the reference", expected_results(untuned.reference, call)
    mistake = _first_mistake(_run(tuned, arguments), expected, call.moves_only)
    if mistake is None:
        return standard
    if _first_mistake(_run(untuned, arguments), expected, call.moves_only):
        cause = f"{untuned.name} disagrees with {standard} even when it is not tuned"
    else:
        cause = f"at its fastest setting, {untuned.name} disagrees with {standard}"
    raise ArgumentError(f"{cause}: {mistake}; nothing was saved")


def _run(operator: Operator, arguments: Mapping[str, Any]) -> Results:
    written = {p.name for p in operator.program.tensors if p.role != "in"}
    copies = {
        name: value.copy()
        for name, value in arguments.items()
        if name in written and isinstance(value, np.ndarray)
    }
    return operator.prepare(**{**arguments, **copies}).run()


def _first_mistake(actual: Results, expected: Results, exact: bool) -> str | None:
    for name, array in expected.items():
        ours, theirs = np.ravel(actual[name]), np.ravel(array)
        for start in range(0, ours.size, _CHUNK):
            part = slice(start, start + _CHUNK)
            wrong = compare(ours[part], theirs[part], exact=exact).wrong
            if wrong.size:
                at = start + wrong[0]
                index = list(map(int, np.unravel_index(at, actual[name].shape)))
                return f"{name}{index} is {ours[at]!s} and should be {theirs[at]!s}"
    return None
