"""Calls of leaves, whose operands and results are dense arrays.

A leaf needs a flat sweep, so it is never fused into what reads it: its result is an
array in the workspace, or is made in the dense output that it is stored to.
"""

from collections.abc import Callable, Sequence

import attrs

from ..diagnostics import Span
from ..dtypes import DType
from ..ir import scratch
from ..ir.kernel import LeafCall, Load, Positions, Reduce, Value, View, in_order
from ..ir.leaves import Leaf
from ..ir.scalars import Scalar
from . import arrays
from .bodies import Body
from .context import Context


def table(context: Context, value: Value, span: Span) -> Load:
    """The array in GM. It is float32 if a 16-bit value has more precision."""
    if not _is_dense(context, scratch.unretyped(value), value.shape):
        value = arrays.in_scratch(context, value, span)
    load = scratch.unretyped(value)
    assert isinstance(load, Load)
    return load


def viewed(context: Context, load: Load, dtype: DType) -> Load:
    """The same array as another type of its size."""
    values, view = context.values, attrs.evolve(load.view, dtype=dtype)
    owner = values.owners.get(load, context.body.owner)
    made = values.load(view, load.shape, 1, load.version, owner, load.span)
    assert isinstance(made, Load)
    return made


def call(
    context: Context,
    leaf: Leaf,
    dtype: DType,
    shape: Scalar,
    span: Span,
    *,
    tiles: Sequence[Value] = (),
    tables: Sequence[Load] = (),
    numbers: Sequence[Scalar] = (),
    detail: str = "",
    combines: bool = False,
    indices: Sequence[tuple[str, Scalar]] = (),
    finish: Callable[[Value], Value] = lambda value: value,
) -> Value:
    """`tiles` have `shape`. `finish` converts the result in the leaf's own sweep."""
    result = finish(
        LeafCall(
            dtype=dtype,
            shape=shape,
            span=span,
            operands=(*(_flat(context, each, shape, span) for each in tiles), *tables),
            multiple=1,
            leaf=leaf,
            tiles=len(tiles),
            numbers=tuple(numbers),
            detail=detail,
            combines=combines,
            indices=tuple(indices),
        )
    )

    def recipe(body: Body, view: View) -> None:
        body.put(view, result, None, span)

    return arrays.made(context, leaf.name, [result], shape, recipe, span)


def _flat(context: Context, value: Value, shape: Scalar, span: Span) -> Value:
    """A value that a flat sweep over `shape` can compute."""
    sources = (each for each in in_order([value]) if isinstance(each, Load | Reduce))
    if all(_is_dense(context, each, shape) for each in sources):
        return value
    return arrays.in_scratch(context, value, span)


def _is_dense(context: Context, value: Value, shape: Scalar) -> bool:
    return (
        isinstance(value, Load)
        and value.multiple == 1
        and value.view.strides is None
        and value.view.memory is not Positions.ALL
        and context.code.facts.same(value.view.known_shape, shape)
    )
