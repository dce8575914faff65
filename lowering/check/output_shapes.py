"""The shapes that a kernel reports, of the outputs whose length depends on the data.

They are laid out as CANN's OutputShapeDependOnCompute has them. A call reports each
such output, also on a path that gives it a shape which the host knows.
"""

from collections.abc import Iterable

import attrs

from ..diagnostics import Code, Span, error
from ..dtypes import INT64
from ..ir import host, scalars
from ..ir.kernel import Value, View
from ..ir.scalars import integer
from ..parameters import Parameter, Tensor, counted
from . import arrays
from .context import Context
from .host_code import HostCode


class NewlyCounted(Exception):
    """Starts the checks again, with this output known to be one of those."""

    def __init__(self, name: str) -> None:
        self.name = name

    def among(self, parameters: tuple[Parameter, ...]) -> tuple[Parameter, ...]:
        return tuple(
            (
                attrs.evolve(each, is_counted=True)
                if isinstance(each, Tensor) and each.name == self.name
                else each
            )
            for each in parameters
        )


def room(parameters: Iterable[Parameter], span: Span) -> host.Block:
    """It is the first temporary, so it starts the workspace."""
    words = host.SHAPE_WORDS * len(counted(parameters))
    shape = scalars.shape(scalars.constant(words))
    return (host.Temporary(host.OUTPUT_SHAPES, INT64, shape, span),) if words else ()


def check_may_count(code: HostCode, y: View, span: Span) -> None:
    outputs = {each.name: each for each in code.tensors if each.role == "out"}
    if not (y.parameter in outputs and code.is_unshaped(y)):
        message = f"`{y.name}` cannot take a length that depends on the data"
        help = (
            "assign that to a dl.Out of an operator, as its first use, and to no list"
        )
        raise error(Code.MISPLACED, span, message, help)
    if not outputs[y.parameter].is_counted:
        raise NewlyCounted(y.parameter)


def report(context: Context, name: str, length: Value | None, span: Span) -> None:
    """Stores an output's shape, with `length` in place of its first extent."""
    code, values = context.code, context.values
    shape = code.with_shape(View(name, INT64, None), span).known_shape
    words = scalars.shape(scalars.constant(host.SHAPE_WORDS))
    at = arrays.positions(context, words, span)
    record = values.coerce(
        integer("+", scalars.rank(shape), host.WIDE_SHAPE), INT64, span
    )
    for axis in range(host.SHAPE_WORDS - 1):
        extent = length if length and axis == 0 else scalars.extent(shape, axis)
        is_here = values.binary(">", at, scalars.constant(axis), span)
        record = values.where(is_here, extent, record, span)
    before = [each.name for each in counted(code.parameters)].index(name)
    offset = scalars.constant(before * host.SHAPE_WORDS * INT64.size)
    view = View(host.OUTPUT_SHAPES, INT64, words, offset, name="shapes", is_whole=False)
    context.body.put(view, record, None, span)
    code.path.reported |= {name}


def report_known(context: Context, names: Iterable[str], span: Span) -> None:
    """Those of them that this path has not reported, and whose shape the host knows."""
    for name in sorted(set(names) - context.code.path.reported):
        report(context, name, None, span)
