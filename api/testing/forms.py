"""A form: a family of valid calls of one signature, at any size.

One leading shape stands for the call. Each input's shape follows from it by a rule, and
each of its dimensions belongs to an axis, which knows the extents that it may have.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence

import attrs

from dslc.lowering.parameters import AttributeValue

from .cases import Case, Shape
from .domains import EVERYTHING, Domain
from .recipes import Context, Recipe

Setting = AttributeValue | Recipe
Rule = Callable[[Shape], Shape]


def same(shape: Shape) -> Shape:
    return shape


def row(shape: Shape) -> Shape:
    return shape[-1:]


def scalar(shape: Shape) -> Shape:
    return ()


def column(shape: Shape) -> Shape:
    return (*shape[:-1], 1)


def one(shape: Shape) -> Shape:
    return (1,)


def alternate(shape: Shape) -> Shape:
    return tuple(n if i % 2 else 1 for i, n in enumerate(shape, -len(shape)))


def leading(shape: Shape) -> Shape:
    return shape[:-1]


BROADCASTS: tuple[Rule, ...] = (row, scalar, column, one, alternate)
COMMON: tuple[Rule, ...] = (
    same,
    *BROADCASTS,
    leading,
    lambda shape: shape[:1],
    lambda shape: (*shape[:-1], 2 * math.prod(shape[-1:])),
    lambda shape: (*shape, 2),
    lambda shape: (*shape, 3),
    lambda shape: (*shape, 4),
)


def rules_for(probe: Shape, lengths: Sequence[int]) -> list[Rule]:
    """The rules that give different shapes at `probe`, the likeliest first.

    `lengths` are those that a vector of a fixed length may have.
    """
    rules: list[Rule] = [
        *COMMON,
        *(rule for dim in range(len(probe)) for rule in _rules_at(dim)),
        lambda shape: (math.prod(shape),),
        lambda shape: (math.prod(shape[:-1]),),
        lambda shape: (1,) * len(shape),
        lambda shape: shape[:-2] + shape[-2:][::-1],
        lambda shape: (*shape[:-1], math.prod(shape[-1:]) // 2),
        *map(_fixed, lengths),
    ]
    by_shape: dict[Shape, Rule] = {}
    for rule in rules:
        by_shape.setdefault(rule(probe), rule)
    return list(by_shape.values())


def _rules_at(dim: int) -> Iterator[Rule]:
    yield lambda shape: shape[dim : dim + 1]
    yield lambda shape: shape[:dim] + shape[dim + 1 :]
    yield lambda shape: tuple(1 if i == dim else n for i, n in enumerate(shape))
    yield lambda shape: tuple(n if i == dim else 1 for i, n in enumerate(shape))
    yield lambda shape: shape[dim:]
    yield lambda shape: shape[:dim]


def _fixed(length: int) -> Rule:
    return lambda shape: (length,)


@attrs.frozen
class Axis:
    """Dimensions that must be equal, and the attributes that must equal them.

    Its extents are `least` and every `step`th after it, or if the step is None, `least`
    times a power of two.
    """

    dims: tuple[int, ...]
    scalars: tuple[str, ...] = ()
    least: int = 1
    step: int | None = 1

    def extent(self, count: int) -> int:
        """The extent of about `count` steps."""
        if count == 0:
            return 0
        if self.step is None:
            return self.least << (count - 1).bit_length()
        return max(self.least, count * self.step - -self.least % self.step)


@attrs.frozen
class Form:
    """`probe` is a leading shape that is valid. Dimensions of no axis stay as in it.

    A call with no shapes grows by its scalar `count`, in steps of `granule` and within
    `counts`, or is fixed if it has none. A scalar with a recipe follows the shape, and
    each tensor list holds `length` tensors of one shape.
    """

    case: Case
    rules: Mapping[str, Rule] = attrs.field(factory=dict)
    probe: Shape = ()
    axes: tuple[Axis, ...] = ()
    takes_vectors: bool = False  # whether the last dimension may stand alone
    count: str | None = None
    counts: Domain = EVERYTHING
    granule: int = 1
    recipes: Mapping[str, Recipe] = attrs.field(factory=dict)
    length: int = 3

    def shaped(self, shape: Shape) -> Case:
        """The call with this leading shape, which may be refused."""
        case = self.case
        for name, rule in self.rules.items():
            case = self.reshaped(case, name, rule(shape))
        case = case.with_scalars(self.tied(shape))
        for _ in range(min(len(self.recipes), 2)):  # one may name another's dimension
            context = Context(shape, self.length, case.scalars)
            case = case.with_scalars({n: r(context) for n, r in self.recipes.items()})
        return case

    def reshaped(self, case: Case, name: str, shape: Shape) -> Case:
        """`case` with this shape for an input, or for each tensor of a list."""
        if case.tensors[name].shapes is None:
            return case.with_tensors(shape={name: shape})
        return case.with_tensors(shapes={name: (shape,) * self.length})

    def listed(self, shapes: Sequence[Shape]) -> Case:
        """The tensors of each list follow these leading shapes, over and over."""
        case = self.shaped(shapes[0])
        each = [shapes[at % len(shapes)] for at in range(self.length)]
        lists = (n for n in self.rules if case.tensors[n].shapes is not None)
        changes = {name: tuple(map(self.rules[name], each)) for name in lists}
        return case.with_tensors(shapes=changes)

    def tied(self, shape: Shape) -> dict[str, int]:
        """The attributes that equal an extent."""
        return {
            name: shape[dim]
            for axis in self.axes
            for name in axis.scalars
            if (dim := axis.dims[-1] - len(self.probe)) >= -len(shape)
        }

    def distinct(self, name: str, settings: Sequence[Setting]) -> list[Setting]:
        """The first of the settings that give each value at the probe.

        An empty list suits most operators and tries little, so it comes last.
        """
        context = Context(self.probe, self.length, self.shaped(self.probe).scalars)
        by_value: dict[AttributeValue, Setting] = {}
        for each in settings:
            by_value.setdefault(each(context) if callable(each) else each, each)
        return [by_value[v] for v in sorted(by_value, key=lambda value: value == ())]

    def shape(self, counts: Sequence[int]) -> Shape:
        """The leading shape with so many steps along each of the last axes."""
        shape = list(self.probe)
        padded = (*(1,) * len(self.axes), *counts)
        for axis, count in zip(self.axes[::-1], padded[::-1], strict=False):
            for dim in axis.dims:
                shape[dim] = axis.extent(count)
        return tuple(shape)

    def counted(self, counts: Sequence[int]) -> Case:
        return self.shaped(self.shape(counts))

    def sized(self, columns: int, rows: int = 1) -> Case:
        """The call with so many steps along the last axis and the one before it."""
        if not self.has_shapes:
            wanted, counts = rows * columns * self.granule, self.counts
            count = int(min(max(wanted, counts.low), counts.high))
            return self.case.with_scalars({self.count: count} if self.count else {})
        if len(self.axes) < 2:
            return self.counted((rows * columns,))
        shape = self.shape((rows, columns))
        return self.shaped(shape[-1:] if rows == 1 and self.takes_vectors else shape)

    @property
    def has_shapes(self) -> bool:
        """Whether anything follows the leading shape."""
        return bool(self.rules or self.recipes)

    def with_scalars(self, changes: Mapping[str, Setting]) -> "Form":
        values = {name: None if callable(v) else v for name, v in changes.items()}
        settings = {**self.recipes, **changes}
        recipes = {name: each for name, each in settings.items() if callable(each)}
        return attrs.evolve(self, case=self.case.with_scalars(values), recipes=recipes)

    def with_rules(self, changes: Mapping[str, Rule]) -> "Form":
        return attrs.evolve(self, rules={**self.rules, **changes})
