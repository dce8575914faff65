"""Closes a loop into a kernel, with the checks that make its launch safe."""

import functools
from collections.abc import Iterable

from ..diagnostics import Code, Span, error
from ..ir import scalars
from ..ir.kernel import (
    REDUCTIONS,
    Access,
    Extent,
    Kernel,
    Loop,
    Succession,
    Value,
    View,
    in_order,
)
from ..ir.scalars import Scalar, compare, either, integer
from ..limits import MAX_OPERANDS, MAX_VALUES
from .host_code import HostCode, is_null
from .loops import LoopBody
from .pairing import check_pairing
from .values import Values
from .views import shape_of


def close(
    body: LoopBody, code: HostCode, values: Values, name: str, doc: str, span: Span
) -> Kernel:
    stores = tuple(body.stores.values())
    needed = in_order(store.value for store in stores)
    if len(needed) > MAX_VALUES or len(stores) + _count(needed, "load") > MAX_OPERANDS:
        message = f"a kernel has at most {MAX_VALUES} operations, {MAX_OPERANDS} copies"
        raise error(Code.TOO_LARGE, span, message, "split the operator")
    loads = tuple(body.load_of(value) for value in needed if value.op == "load")
    for load in loads:
        if values.owners[load.value] != body.owner:
            message = (
                f"this read of `{load.access.view.name}` is used by another launch"
            )
            help = "read it again in the loop that needs it"
            raise error(Code.MISPLACED, load.value.span, message, help)
    loop = body.loop or _implied_loop([s.access for s in stores], needed, span)
    names = {value: values.names[value] for value in needed if value in values.names}
    loaded = {load.access for load in loads}
    successions = tuple(
        each
        for each in body.successions.values()
        if (each.later in loaded if each.is_read else not _swaps(body, each))
    )
    kernel = Kernel(name, doc, loop, loads, stores, names, span, successions)
    if loop.shape.op == "broadcast":
        message = "the shapes of the operands must broadcast together"
        code.imply(scalars.is_valid(loop.shape), message, loop.span)
    for load in loads:
        _check_operand(code, loop, load.access, False, load.value.span)
    for store in stores:
        _check_operand(code, loop, store.access, True, store.span)
    check_pairing(code, kernel, implied_loop=body.loop is None)
    for value in needed:
        if value.op in REDUCTIONS:
            _check_reduction(code, kernel, value)
    _check_strides(kernel, code)
    return kernel


def _swaps(body: LoopBody, stores: Succession) -> bool:
    """Whether two parameters are exchanged, which changes nothing if they are one."""
    pair = stores.store, stores.later
    sources = tuple(body.stores[access].value.detail for access in reversed(pair))
    return sources == pair and pair[0].view.parameter != pair[1].view.parameter


def reduced_count(value: Value, loop: Loop | None) -> Scalar:
    """How many elements a reduction of `value` combines."""
    if loop and loop.kind == "rows":
        return scalars.columns(loop.shape)
    return scalars.size(loop_shape(_tiled_views([value]), value.span))


def _count(needed: list[Value], op: str) -> int:
    return sum(value.op == op for value in needed)


def loop_shape(views: Iterable[View], span: Span) -> Scalar:
    """The views' broadcast shape. With no view there is nothing to go over."""
    shapes = list(dict.fromkeys(shape_of(view, span) for view in views))
    return functools.reduce(scalars.broadcast, shapes or [scalars.shape(scalars.ZERO)])


def _tiled_views(results: Iterable[Value]) -> list[View]:
    """The tensors that these values are computed from, other than by a reduction."""
    found: dict[Value, dict[View, None]] = {}
    results = list(results)
    for value in in_order(results):
        found[value] = {}
        if value.form and value.form.extent is not Extent.ROW:
            own = [value.detail.view] if value.op == "load" else []
            inherited = [view for operand in value.operands for view in found[operand]]
            found[value] = dict.fromkeys(own + inherited)
    return list(dict.fromkeys(view for value in results for view in found[value]))


def _implied_loop(stored: list[Access], needed: list[Value], span: Span) -> Loop:
    """The loop for statements on whole tensors."""
    reduced = [value.operands[0] for value in needed if value.op in REDUCTIONS]
    loaded: list[Access] = [value.detail for value in needed if value.op == "load"]
    tiled = [access.view for access in stored if access.form.extent is Extent.TILE]
    views = tuple(tiled[:1] or _tiled_views(reduced))
    singles = any(access.form.extent is Extent.ROW for access in stored + loaded)
    if reduced or singles:
        return Loop("whole", views, loop_shape(views, span), 1, span)
    return Loop("tiles", views, loop_shape(views, span), 1, span)


def _check_operand(
    code: HostCode, loop: Loop, access: Access, written: bool, span: Span
) -> None:
    view, form = access
    shape, name = shape_of(view, span), f"`{view.name}`"
    size, total = scalars.size(shape), scalars.size(loop.shape)
    columns = scalars.columns(loop.shape)
    if not code.is_operator:
        given = either(
            compare("==", size, 0), scalars.negation(is_null(view.parameter))
        )
        code.imply(given, f"{name} must not be null", span)
    may_broadcast = False
    if form.extent is Extent.COLUMN:
        fits, message = compare("==", size, columns), "must have the length of a row"
    elif form.extent is Extent.ROW:
        rows = scalars.size(scalars.subshape(loop.shape, 0, -1))
        fits = compare("==", size, rows if loop.kind == "rows" else 1)
        message = "must have one element" + (" a row" if loop.kind == "rows" else "")
    elif loop.kind == "rows":
        leading = (
            scalars.size(scalars.subshape(s, 0, -1)) for s in (shape, loop.shape)
        )
        fits = scalars.both(
            compare("==", *leading), compare("==", scalars.columns(shape), columns)
        )
        message = "must have the rows and columns that the loop goes over"
        may_broadcast = not written and view.pitch is None
    else:
        indices = scalars.extent(shape, 0) if _is_grouped(access) else size
        if form.multiple > 1 and not _is_grouped(access):
            total = integer("*", total, form.multiple)
        fits = compare("==", indices, total)
        message = "must have the size that the loop goes over"
        may_broadcast = not written and form.multiple == 1 and view.step is None
    if may_broadcast:
        fits = either(fits, Scalar("broadcasts_to", "bool", (shape, loop.shape)))
        message = "must broadcast to the shape that the loop goes over"
    code.imply(fits, f"{name} {message}", span)


def _is_grouped(access: Access) -> bool:
    shape = access.view.shape
    return access.form.multiple > 1 and shape is not None and shape.op == "shape"


def _check_reduction(code: HostCode, kernel: Kernel, value: Value) -> None:
    loop, span = kernel.loop, value.span
    count = reduced_count(value.operands[0], loop)
    unseen = scalars.FALSE
    if loop.kind == "rows":
        rows = scalars.size(scalars.subshape(loop.shape, 0, -1))
        unseen = compare("==", rows, 0)
    else:
        message = f"dl.{value.op} must go over all that the launch goes over"
        code.imply(compare("==", count, scalars.size(loop.shape)), message, span)
    if value.op != "sum" and any(
        s.access.form.extent is Extent.ROW for s in kernel.stores
    ):
        message = f"dl.{value.op} needs at least one element"
        code.imply(either(unseen, compare(">", count, 0)), message, span)


def _check_strides(kernel: Kernel, code: HostCode) -> None:
    """Strided views and broadcasting are not combined in one launch."""
    if any(access.view.step is not None for access in kernel.accesses):
        total = scalars.size(kernel.loop.shape)
        for load in kernel.loads:
            view, form = load.access
            if form == (Extent.TILE, 1):
                same = compare("==", scalars.size(shape_of(view, kernel.span)), total)
                message = (
                    f"`{view.name}` must be as long as the strided views beside it"
                )
                code.imply(same, message, load.value.span)
