"""Checks that the host's integers stay within 64 bits, where they might not."""

import itertools
import operator
from collections.abc import Callable, Mapping

from ..ir import scalars
from ..ir.scalars import Scalar, both, compare, either
from ..limits import MAX_ITEMS, MAX_RANK

LEAST, MOST = -(2**63), 2**63 - 1
MOST_ELEMENTS = 2**56  # of a tensor, as dslc::IsValid has it

#: The least and the greatest that an integer, or each size of a shape, can be.
Range = tuple[int, int]

_ANY = (LEAST, MOST)
_SIZES = (0, MOST_ELEMENTS)
_MONOTONE: dict[str, Callable[..., int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "negative": operator.neg,
    "maximum": max,
    "minimum": min,
}


def range_of(scalar: Scalar, known: Mapping[Scalar, Range]) -> Range:
    """Of a result that has passed its check. `known` has attributes and variables."""
    low, high = _unchecked_range(scalar, known)
    return max(low, LEAST), min(high, MOST)


def fits(result: Scalar, known: Mapping[Scalar, Range]) -> Scalar:
    """The condition that the last operation of `result` gives Python's integer."""
    op, arguments = result.op, result.arguments
    if result.kind != "int":
        return scalars.TRUE
    if op == "int" and arguments[0].kind == "float":
        above = compare(">=", arguments[0], float(LEAST))
        return both(above, compare("<", arguments[0], -float(LEAST)))
    if op in ("negative", "abs", "//") and range_of(arguments[0], known)[0] == LEAST:
        negates = compare("==", arguments[1], -1) if op == "//" else scalars.TRUE
        return either(scalars.negation(negates), compare("!=", arguments[0], LEAST))
    low, high = _unchecked_range(result, known)
    if op in ("+", "-", "*", "<<", "size") and (low < LEAST or high > MOST):
        return Scalar("fits", "bool", (result,))
    return scalars.TRUE


def _unchecked_range(scalar: Scalar, known: Mapping[Scalar, Range]) -> Range:
    op = scalar.op
    if scalar.kind == "bool":
        return 0, 1
    if scalar.kind == "float":
        return _ANY
    if scalar.is_constant:
        return scalar.whole, scalar.whole
    if op == "shape_of":
        return _SIZES
    if op in ("rank", "length", "length_of"):
        return 0, MAX_RANK if op == "rank" else MAX_ITEMS
    if op == "choose":
        lows, highs = zip(
            *(range_of(a, known) for a in scalar.arguments[1:]), strict=True
        )
        return min(lows), max(highs)
    if op == "range_length":
        (low, high), (first, last) = (range_of(a, known) for a in scalar.arguments[:2])
        step_low, step_high = range_of(scalar.arguments[2], known)
        upwards = last - low if step_high > 0 else 0
        return 0, max(0, upwards, high - first if step_low < 0 else 0)
    if op not in (
        *_MONOTONE,
        "<<",
        "//",
        "int",
        "subshape",
        "extent",
        "columns",
        "size",
    ):
        return known.get(scalar, _ANY)
    ranges = [range_of(argument, known) for argument in scalar.arguments]
    if op in _MONOTONE:
        corners = list(itertools.starmap(_MONOTONE[op], itertools.product(*ranges)))
        return min(corners), max(corners)
    if op == "//":
        largest = max(map(abs, ranges[0]))
        return -largest, largest
    if op == "<<" or (op == "size" and ranges[0] != _SIZES):
        return LEAST - 1, MOST + 1
    return ranges[0]
