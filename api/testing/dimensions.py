"""Cases that vary the rank, the integer attributes, and which dimension grows."""

import functools
import itertools
import random
from collections.abc import Callable, Iterator, Mapping, Sequence

from ..calling.abi import MAX_RANK
from .cases import Case, Draft, Shape
from .forms import Form, same
from .probing import Prober, Sweep
from .searching import Search
from .sweeping import Sweeper

_WITH_ONES = (2, 1, 3, 2, 1, 2, 3, 5)  # a rank takes the last of these counts
_WITHOUT_ONES = (2, 3, 2, 2, 2, 3, 4, 5)
# While one dimension grows, the counts of the other two: narrow, and unaligned.
_OTHERS = ((3, 1), (1, 2), (2, 3), (5, 19))
_AROUND_EXTENTS = range(-6, 7)  # as bounds, these lie inside and outside 3, 4 and 5
_FAR = (11, -11)  # no axis is so far from 0
_MOST_COMBINATIONS = 40


class Dimensions:
    """The cases of one form that has shapes. With `full`, every boundary of each."""

    def __init__(
        self, prober: Prober, search: Search, sweeper: Sweeper, form: Form, full: bool
    ) -> None:
        self._prober = prober
        self._search = search
        self._sweeper = sweeper
        self._form = form
        self._full = full
        tied = {name for axis in form.axes for name in axis.scalars}
        tied |= form.recipes.keys()
        self._integers = [name for name in prober.integers if name not in tied]
        self._others = itertools.cycle(_OTHERS)
        self._turns = itertools.count()

    def at_rank(self, rank: int) -> Iterator[Draft]:
        if case := self._small(self._form, rank, {}, _WITH_ONES):
            yield f"rank {rank}", case

    def growing_once(self, form: Form) -> Iterator[Draft]:
        """One dimension takes several tiles, and with each call another."""
        if axes := _growing_axes(form):
            about, axis = axes[-1 - next(self._turns) % len(axes)]
            sweep = _sweep(form, axis, next(self._others))
            yield f"{about} several tiles", self._sweeper.several_tiles(sweep)

    def drafts(self) -> Iterator[Draft]:
        """Each dimension of a form with a middle one grows, under each attribute."""
        form = self._form
        if len(form.probe) < 3:
            form = self._search.adapt(form, 3, {}) or form
        if self._full and not self._small(form, 6, {}, _WITH_ONES):  # such as images
            higher = (
                self._search.adapt(form, r, {}) for r in range(5, len(form.probe), -1)
            )
            form = next(filter(None, higher), form)
        rank = len(form.probe)
        axes = [name for name in self._integers if self._is_like_an_axis(form, name)]
        yield from self._growing(form, self._full and not is_flat(self._prober, form))
        for scalars in self._choices(form, axes, rank):
            if other := self._search.adapt(form, rank, scalars):
                is_new = self._full and min(scalars.values()) >= 0
                yield from self._growing(other, is_new)
        if not self._full:
            return
        for each in range(MAX_RANK + 1):
            for scalars in self._choices(form, axes, each):
                if case := self._small(form, each, scalars, _WITHOUT_ONES):
                    yield f"axes of rank {each}", case
        free = [name for name in self._integers if name not in axes]
        for name in free:
            yield from self._integer(form, name)
        if free and len(self._integers) > 1:
            yield from self._combinations(form)

    def _is_like_an_axis(self, form: Form, name: str) -> bool:
        far = [v for v in (*_FAR, *self._tried(name)) if abs(v) > MAX_RANK]
        return not any(self._adapted(form, {name: value}) for value in far)

    def _tried(self, name: str) -> list[int]:
        return [value for value in self._prober.choices[name] if value is not None]

    def _adapted(self, form: Form, scalars: Mapping[str, int]) -> Form | None:
        if all(itertools.starmap(self._prober.allows, scalars.items())):
            return self._search.adapt(form, len(form.probe), scalars)
        return None

    def _choices(
        self, form: Form, names: list[str], rank: int
    ) -> Iterator[dict[str, int]]:
        """Values from -rank to rank, and -1 for rank 0.

        Each name takes each value, and at low ranks, with each value of another.
        """
        values = range(-max(rank, 1), rank + 1)
        options = [[v for v in values if self._prober.allows(n, v)] for n in names]
        for name, each in zip(names, options, strict=True):
            yield from ({name: value} for value in each)
        if len(names) > 1 and rank <= max(len(form.probe), 3):
            inside = ([v for v in each if 0 <= v < rank] for each in options)
            for chosen in itertools.islice(itertools.product(*inside), 256):
                yield dict(zip(names, chosen, strict=True))

    def _small(
        self, form: Form, rank: int, scalars: Mapping[str, int], counts: tuple[int, ...]
    ) -> Case | None:
        prober = self._prober
        case = form.with_scalars(scalars).shaped(counts[MAX_RANK - rank :])
        if prober.plan(case) is None:
            if (adapted := self._search.adapt(form, rank, scalars)) is None:
                return None
            case = adapted.counted(counts)
        # An operator may take rank 0 for one row, though NumPy finds no axis in it.
        has_axis = rank > 0 or is_flat(prober, form)
        return case if has_axis or prober.has_answer(case) else None

    def _growing(self, form: Form, every_boundary: bool) -> Iterator[Draft]:
        if every_boundary:
            yield from self._boundaries(form)
        else:
            yield from self._several_tiles(form, [next(self._others)])
        if self._full:
            yield from self._unequal(form)

    def _boundaries(self, form: Form) -> Iterator[Draft]:
        for about, axis in _growing_axes(form):
            sweeps = [_sweep(form, axis, others) for others in _OTHERS]
            parts = [
                *map(self._sweeper.boundaries, sweeps),
                self._sweeper.large(sweeps[1]),
            ]
            for edge, case in itertools.chain(*parts):
                yield f"{about} {edge}", case

    def _unequal(self, form: Form) -> Iterator[Draft]:
        """One input, or one tensor of each list, longer than the others in one
        dimension, as in a concatenation."""
        names = [name for name, rule in form.rules.items() if rule is same]
        small = form.shape(_WITHOUT_ONES)
        longer: list[Callable[[Shape], Case]] = [
            functools.partial(form.reshaped, form.shaped(small), name)
            for name in (names if len(names) > 1 else ())
        ]
        if self._prober.tensor_lists:
            longer.append(lambda shape: form.listed([small, shape]))
        for make, (at, axis) in itertools.product(longer, enumerate(form.axes)):
            for more in (1, 1500):
                counts = list(_WITHOUT_ONES[-len(form.axes) :])
                counts[at] += more
                case = make(form.shape(counts))
                if not axis.scalars and self._prober.has_answer(case):
                    yield "unequal extents", case

    def _integer(self, form: Form, name: str) -> Iterator[Draft]:
        """An attribute that may be a step, a bound, a width or a count of groups."""
        for value in dict.fromkeys([*_AROUND_EXTENTS, *self._tried(name)]):
            if other := self._adapted(form, {name: value}):
                yield f"{name} near an extent", other.counted(_WITHOUT_ONES)
                if abs(value) <= 3:
                    for about, case in self._several_tiles(other, _OTHERS):
                        yield f"{name} {about}", case
        if not self._resizes(form, name):
            return
        for about, axis in _growing_axes(form):
            case = self._sweeper.several_tiles(_sweep(form, axis, _OTHERS[2]))
            extent = case.longest_extent
            for value in (extent // 2 | 1, -(extent // 2 | 1), extent):
                if self._prober.allows(name, value):
                    yield f"{name} large {about}", case.with_scalars({name: value})

    def _resizes(self, form: Form, name: str) -> bool:
        """Whether the attribute changes the shape of an output."""
        case = form.counted(_WITHOUT_ONES)
        cases = (case.with_scalars({name: value}) for value in (-1, 1, 2, 3))
        shapes = {tuple(self._prober.shapes(each).values()) for each in cases}
        return len(shapes - {()}) > 1

    def _several_tiles(
        self, form: Form, others: Sequence[tuple[int, int]]
    ) -> Iterator[Draft]:
        for (about, axis), each in itertools.product(_growing_axes(form), others):
            case = self._sweeper.several_tiles(_sweep(form, axis, each))
            yield f"{about} several tiles", case

    def _combinations(self, form: Form) -> Iterator[Draft]:
        """All integer attributes at once: a step together with an axis and bounds."""
        draw, found = random.Random(0), 0
        values = range(-3, 5)
        alone = {
            name: [value for value in values if self._adapted(form, {name: value})]
            for name in self._integers
        }
        for turn in range(10 * _MOST_COMBINATIONS):
            # Of many attributes, one would nearly always be refused.
            scalars = {
                name: draw.choice(taken if taken and turn % 2 else values)
                for name, taken in alone.items()
            }
            if (other := self._adapted(form, scalars)) and other.axes:
                sweep = _sweep(other, found % len(other.axes), draw.choice(_OTHERS[2:]))
                yield "attributes together", other.counted(_WITHOUT_ONES)
                yield "attributes together", self._sweeper.several_tiles(sweep)
                if (found := found + 1) == _MOST_COMBINATIONS:
                    return


def is_flat(prober: Prober, form: Form) -> bool:
    """Whether the plan and the outputs depend only on the number of elements."""
    if len(form.axes) < 2:
        return True
    places = range(len(form.axes))
    shapes = [form.shape([3000 if i == at else 2 for i in places]) for at in places]
    cases = list(map(form.shaped, shapes))
    return len(set(map(prober.plan, cases))) == 1 and all(
        each == shape or set(each) <= {1}
        for shape, case in zip(shapes, cases, strict=True)
        for each in prober.shapes(case).values()
    )


def _growing_axes(form: Form) -> list[tuple[str, int]]:
    """Every axis, or of many, the first two, a middle one and the last two."""
    last = len(form.axes) - 1
    chosen = sorted({0, 1, last // 2, last - 1, last} & set(range(last + 1)))
    words = {0: "first", last: "last"}
    return [(f"{words.get(axis, 'middle')} dimension", axis) for axis in chosen]


def _sweep(form: Form, axis: int, others: tuple[int, int]) -> Sweep:
    """One axis grows. The first and the last of the rest have the counts `others`."""
    rest = [1] * (len(form.axes) - 1)
    if rest:
        rest[0], rest[-1] = others

    def sweep(count: int) -> Case:
        return form.counted((*rest[:axis], count, *rest[axis:]))

    return sweep
