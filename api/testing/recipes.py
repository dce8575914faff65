"""Recipes: values of a list attribute or a dl.HostIn that follow the rest of a call.

A recipe is a count and a pattern of items. None knows what a list means: the operator
refuses those that do not suit it.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from dslc.lowering.limits import MAX_ITEMS
from dslc.lowering.parameters import AttributeValue, Number

from .cases import Shape
from .domains import EVERYTHING, Domain


class Context(NamedTuple):
    """What a recipe may depend on."""

    shape: Shape  # the leading one
    length: int  # of the tensor lists
    scalars: Mapping[str, AttributeValue]


Recipe = Callable[[Context], AttributeValue]
_Count = Callable[[Context], int]
_Pattern = Callable[[Context, int], Sequence[Number]]

_CYCLES: dict[str, tuple[tuple[Number, ...], ...]] = {
    "int": ((2, 1, 3), (1,), (0,), (2,), (1, 2), (0, 1), (-1,), (3, 0, 5, 1)),
    "float": (
        (1.5, -0.75, 2.0, 0.5, -1.25, 1.0, 0.25),
        (0.5, 0.25),
        (1.0,),
        (0.0, 2.0),
    ),
    "bool": ((True, False), (False, True, True), (True,), (False,)),
}
_DIMS = (0, -1, 1, 2)


def list_length(context: Context) -> int:
    return context.length


def leading_shape(context: Context) -> Shape:
    return context.shape


def recipes_for(
    kind: str, domain: Domain, counts: Sequence[int], axes: Sequence[str], lists: bool
) -> list[Recipe]:
    """The likeliest first. `counts` are fixed ones, and `axes` may name a dimension.

    With `lists`, the operator takes a list of tensors.
    """
    dims: list[int | str] = [*axes, *_DIMS]
    patterns = [_cycle(items) for items in _CYCLES[kind]]
    if kind == "int":
        rotated, *others = _axes()
        patterns[1:4] = [rotated, *patterns[1:3], *others, patterns[3]]
        patterns += [cut(dim) for dim in dims for cut in (_parts, _positions)]
        patterns += _extents()
    every: list[_Count] = [
        *[list_length] * lists,
        *(_by_rank(*each) for each in ((1, 0), (2, 0), (1, -1), (1, -2), (1, 1))),
        *(_by_rank(0, count) for count in dict.fromkeys([1, 2, 3, 4, 6, *counts, 0])),
        *[lambda context: context.length + 1] * lists,
    ]
    pairs = [
        *itertools.product(patterns[:1], [*every, *map(_extent, dims)]),
        *itertools.product(patterns[1:], every),
    ]
    return [_recipe(count, pattern, domain) for pattern, count in pairs]


def _recipe(count: _Count, pattern: _Pattern, domain: Domain) -> Recipe:
    def inside(item: Number) -> Number:
        if item.real in domain:
            return item
        nearest = min(max(item.real, domain.low), domain.high)
        if isinstance(item, float):
            return float(nearest)
        return math.ceil(nearest) if item.real < nearest else math.floor(nearest)

    def recipe(context: Context) -> AttributeValue:
        items = min(count(context), MAX_ITEMS + 1)
        made = pattern(context, items) if items > 0 else ()
        return tuple(made if domain is EVERYTHING else map(inside, made))

    return recipe


def _by_rank(times: int, more: int) -> _Count:
    return lambda context: times * len(context.shape) + more


def _extent(dim: int | str) -> _Count:
    """Of a dimension, or of the one that a parameter names; 1 if there is none."""

    def extent(context: Context) -> int:
        at = context.scalars[dim] if isinstance(dim, str) else dim
        at = at[0] if isinstance(at, tuple) and at else at
        rank = len(context.shape)
        return context.shape[at] if isinstance(at, int) and -rank <= at < rank else 1

    return extent


def _cycle(items: Sequence[Number]) -> _Pattern:
    return lambda _, count: [items[at % len(items)] for at in range(count)]


def _axes() -> Iterator[_Pattern]:
    """Sets of axes, which are permutations if there are enough of them."""
    yield lambda _, count: [(at + 1) % count for at in range(count)]
    yield lambda _, count: range(count)
    yield lambda _, count: range(count)[::-1]
    yield lambda _, count: range(-count, 0)
    yield lambda _, count: range(1, count + 1)
    yield lambda _, count: range(0, 2 * count, 2)


def _extents() -> Iterator[_Pattern]:
    """Shapes: the leading one, others of its size, and others that lie in it."""

    def last(context: Context, count: int) -> list[int]:
        return [*[2] * count, *context.shape][-count:]

    def merged(context: Context, count: int) -> list[int]:
        shape = (*(1,) * count, *context.shape)
        return [math.prod(shape[: len(shape) - count + 1]), *shape[-count:][1:]]

    yield last
    yield merged
    yield lambda context, count: merged(context, count)[::-1]
    yield lambda context, count: [-1, *merged(context, count)[1:]]
    yield lambda context, count: [n - 1 for n in last(context, count)]
    yield lambda context, count: [(n + 1) // 2 for n in last(context, count)]
    yield lambda context, count: [math.prod(context.shape[-1:]) - 1] * count


def _positions(dim: int | str) -> _Pattern:
    """Rising places in a dimension, ever further apart."""
    extent = _extent(dim)
    return lambda context, count: [
        extent(context) * at * (at + 1) // ((count + 1) * (count + 2))
        for at in range(1, count + 1)
    ]


def _parts(dim: int | str) -> _Pattern:
    """Unequal sizes that add up to an extent, none 0 if it is long enough."""
    extent = _extent(dim)

    def parts(context: Context, count: int) -> list[int]:
        least = int(extent(context) >= count)
        rest = extent(context) - least * count
        ends = (rest * at * at // (count * count) for at in range(count + 1))
        return [least + end - start for start, end in itertools.pairwise(ends)]

    return parts
