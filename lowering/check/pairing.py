"""Checks that operands which meet in a loop pair up as NumPy would pair them.

A loop pairs operands of its size by flat index, whatever their shapes, and broadcasts
smaller ones to its own shape.
"""

import functools

from ..diagnostics import Span
from ..ir import scalars
from ..ir.kernel import Value, View, above_reductions, in_order, loads_in
from ..ir.needs import Need
from ..ir.scalars import Scalar, both, compare, either
from .host_code import HostCode


def check_together(code: HostCode, loop: Scalar, value: Value, span: Span) -> None:
    """The result may still be stored to an output of its size and another shape."""
    loads = [
        load
        for load in loads_in(in_order([value], above_reductions))
        if load.multiple == 1 and load.shape.op != "reduced"
    ]
    named = {load.view.known_shape: load.view for load in loads}
    shapes = [shape for shape in named if shape != scalars.shape()]
    if len(shapes) < 2 or all(code.facts.covers(loop, shape) for shape in shapes):
        return
    if all(s.op == "shape" and len(s.arguments) <= 1 for s in (*shapes, loop)):
        return
    loop = functools.reduce(code.facts.broadcast, (load.shape for load in loads))
    result, total = functools.reduce(scalars.broadcast, shapes), scalars.size(loop)
    flat = scalars.is_valid(result)
    for size in map(scalars.size, dict.fromkeys([result, *shapes])):
        flat = both(flat, either(compare("==", size, total), compare("==", size, 1)))
    names = ", ".join(dict.fromkeys(f"`{view.parameter}`" for view in named.values()))
    message = Need.LOOP_PAIRING(names)
    code.imply(either(spreads(result, loop), flat), message, span)


def check_one_a_row(code: HostCode, loop: Scalar, view: View, span: Span) -> None:
    """The shape of `x[row, 0]`, besides its size."""
    shape = view.known_shape
    rows, leading = (scalars.subshape(each, 0, -1) for each in (loop, shape))
    size = scalars.size(shape)
    is_list = either(
        compare("==", scalars.columns(shape), size),
        compare("==", scalars.columns(leading), size),
    )
    kept = both(compare("==", scalars.columns(shape), 1), spreads(leading, rows))
    fits = either(is_list, either(spreads(shape, rows), kept))
    code.imply(fits, Need.ACROSS_ROWS(view.parameter), span)


def spreads(shape: Scalar, target: Scalar) -> Scalar:
    """Whether NumPy stores `shape` to `target`, for which it drops leading ones."""
    wider = scalars.broadcast(shape, target)
    same = compare("==", scalars.size(wider), scalars.size(target))
    return scalars.TRUE if wider == target else both(scalars.is_valid(wider), same)
