"""Checks that operands which meet in an expression pair up as NumPy would pair them.

A kernel pairs operands of the loop's size by flat index, whatever their shapes, and
broadcasts smaller ones to the loop's shape.
"""

import functools
from collections.abc import Iterable

from ..diagnostics import Span
from ..ir import scalars
from ..ir.kernel import REDUCTIONS, Extent, Form, Kernel, Value, View
from ..ir.scalars import Scalar, both, compare, either
from .host_code import HostCode
from .views import shape_of

_TILE = Form(Extent.TILE)


def check_pairing(code: HostCode, kernel: Kernel, implied_loop: bool) -> None:
    """A result may still be stored to an output of its size and another shape."""
    sources: dict[Value, dict[View, None]] = {}
    for value in kernel.values:
        inherited = (view for operand in value.operands for view in sources[operand])
        sources[value] = dict.fromkeys(inherited)
        if value.op in REDUCTIONS:
            _check_together(code, kernel, sources[value], None, value.span)
            sources[value] = {}
        elif value.op == "load" and value.form == _TILE:
            sources[value] = {value.detail.view: None}
        elif value.op == "load" and kernel.loop.kind == "rows":
            _check_beside_rows(code, kernel.loop.shape, value)
    for store in kernel.stores:
        view, form = store.access
        target = view if implied_loop and form == _TILE else None
        _check_together(code, kernel, sources[store.value], target, store.span)


def _check_together(
    code: HostCode,
    kernel: Kernel,
    views: Iterable[View],
    target: View | None,
    span: Span,
) -> None:
    """With no loop written, what is broadcast must be broadcast to `target`."""
    loop = kernel.loop.shape
    named = {shape_of(view, span): view for view in views}
    shapes = list(named)
    stored = shape_of(target, span) if target else loop
    if not shapes or (len(shapes) == 1 and stored == loop):
        return
    if all(s.op == "shape" and len(s.arguments) <= 1 for s in (*shapes, stored, loop)):
        return
    if code.is_default_shape(loop, shapes) and (
        stored == loop or code.is_default_shape(stored, shapes)
    ):
        return
    result, total = functools.reduce(scalars.broadcast, shapes), scalars.size(loop)
    is_full = compare("==", scalars.size(result), total)
    broadcast = _spreads(result, loop)
    if target and stored != loop:
        broadcast = both(broadcast, either(is_full, _spreads(stored, loop)))
        named.setdefault(stored, target)
    flat = scalars.is_valid(result)
    for size in map(scalars.size, dict.fromkeys([result, *shapes])):
        flat = both(flat, either(compare("==", size, total), compare("==", size, 1)))
    names = ", ".join(dict.fromkeys(f"`{view.parameter}`" for view in named.values()))
    message = f"the shapes of {names} must broadcast to one shape of the loop's size"
    code.imply(either(broadcast, flat), message, span)


def _check_beside_rows(code: HostCode, loop: Scalar, load: Value) -> None:
    """The shapes of `x[:]` and of `x[row, 0]`, whose sizes are known to fit."""
    view, form = load.detail
    shape, name = shape_of(view, load.span), f"`{view.parameter}`"
    if form.extent is Extent.COLUMN:
        fits = compare("==", scalars.columns(shape), scalars.columns(loop))
        message = f"{name} must broadcast along the rows"
    else:
        rows, leading = (scalars.subshape(each, 0, -1) for each in (loop, shape))
        size = scalars.size(shape)
        is_list = either(
            compare("==", scalars.columns(shape), size),
            compare("==", scalars.columns(leading), size),
        )
        kept = both(compare("==", scalars.columns(shape), 1), _spreads(leading, rows))
        fits = either(is_list, either(_spreads(shape, rows), kept))
        message = f"{name} must broadcast across the rows"
    code.imply(fits, message, load.span)


def _spreads(shape: Scalar, target: Scalar) -> Scalar:
    """Whether NumPy stores `shape` to `target`, for which it drops leading ones."""
    wider = scalars.broadcast(shape, target)
    same = compare("==", scalars.size(wider), scalars.size(target))
    return scalars.TRUE if wider == target else both(scalars.is_valid(wider), same)
