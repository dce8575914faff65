"""Cases that vary the lists: of tensors, and of numbers."""

import itertools
import random
from collections.abc import Iterator, Sequence
from typing import Any

import attrs

from dslc.lowering.limits import MAX_ITEMS

from .cases import Case, Draft, Shape
from .dimensions import Dimensions
from .forms import Form
from .in_place import in_place_cases
from .probing import Prober
from .searching import Search
from .sweeping import Sweeper

_LENGTHS = (1, 2, 5, 0, MAX_ITEMS)
_COUNTS = (3, 1, 37, 2, 8, 5, 17)  # along an axis, for one tensor after another
_SMALL = (2, 3, 2, 2, 3, 4, 5, 7)
_MOST_ELEMENTS = 1 << 20
_MOST_TENSORS = 32  # in a call that is planned over and over
_MOST_RECIPES = 24
_WALK = 30  # valid steps


class Lists:
    """The cases of one form. Without `full`, a few of each kind."""

    def __init__(
        self,
        prober: Prober,
        search: Search,
        sweeper: Sweeper,
        dimensions: Dimensions,
        form: Form,
        full: bool,
    ) -> None:
        self._prober = prober
        self._search = search
        self._sweeper = sweeper
        self._dimensions = dimensions
        self._form = form
        self._full = full

    def drafts(self) -> Iterator[Draft]:
        return itertools.chain(self.of_tensors(), self._moderate(self._numbers()))

    def of_tensors(self, form: Form | None = None) -> Iterator[Draft]:
        return self._moderate(self._tensors(form or self._form))

    def _moderate(self, drafts: Iterator[Draft]) -> Iterator[Draft]:
        return (d for d in drafts if self._prober.elements(d[1]) <= _MOST_ELEMENTS)

    # Lists of tensors

    def _tensors(self, usual: Form) -> Iterator[Draft]:
        if not self._prober.tensor_lists:
            return
        for length in _LENGTHS:
            if (form := self._search.with_length(usual, length)) is None:
                continue
            about = f"list of {length}"
            yield about, form.counted((2, 3))
            if length > 1:
                yield from ((f"{about} unlike", c) for c in self._unlike(form, _COUNTS))
            if length == 5:
                yield from self._mixed(form)
        plain = usual.counted((2, 3))
        for name in self._prober.tensor_lists:
            shorter = (plain.tensors[name].shapes or ())[:-1]
            yield "lists of unequal length", plain.with_tensors(shapes={name: shorter})

    def _unlike(self, form: Form, counts: Sequence[int]) -> Iterator[Case]:
        """Tensors that differ along one axis, for each axis along which they may."""
        for axis in reversed(range(len(form.axes))):
            shapes = [_along(form, axis, count) for count in counts]
            if self._prober.plan(case := form.listed(shapes)) is not None:
                yield case
                if not self._full or form.length == MAX_ITEMS:
                    return

    def _mixed(self, form: Form) -> Iterator[Draft]:
        """Empty, small and large tensors in one list, and tensors of several ranks."""
        for counts in ((0, 3, 37, 1, 5), (3, 37, 0, 5, 0), (5, 0, 0, 37, 3)):
            yield from (("list with empty", c) for c in self._unlike(form, counts))
        shape = form.shape(_SMALL)
        ranks = [shape, shape[-1:], (), (2, *shape), (1,) * len(shape)]
        for shapes in (ranks, ranks[::-1], [shape, shape[-1:]], [shape, (2, *shape)]):
            yield "list of several ranks", form.listed(shapes)
        for axis in range(len(form.axes))[0 if self._full else -1 :]:
            large = self._sweeper.several_tiles(
                lambda n, axis=axis: form.shaped(_along(form, axis, n))  # type: ignore[misc]
            )
            most = large.longest_extent
            counts = (3, 2 * most + 1, 0, most // 3 + 1, most)
            case = form.listed([_along(form, axis, count) for count in counts])
            shrunk = attrs.evolve(case, cores=large.cores, ub_bytes=large.ub_bytes)
            yield "list large and small", shrunk
            for each in in_place_cases(self._prober.operator, shrunk):
                yield "list in place", each
            if self._full:
                counts = (40_001, 1, 0, 9001, 70)
                shapes = [_along(form, axis, count) for count in counts]
                yield "list over all cores", form.listed(shapes)

    # Lists of numbers

    def _numbers(self) -> Iterator[Draft]:
        form, names = self._form, self._prober.number_lists
        if not names:
            return
        ranks = dict.fromkeys([len(form.probe), *((3, 1, 4) if self._full else ())])
        forms = [self._search.adapt(form, rank, {}) for rank in ranks]
        for place, each in enumerate(filter(None, forms)):
            for name in names:
                yield from self._recipes(each, name, self._full and place < 2)
            if self._full and place < 2:
                yield from self._walk(each)

    def _recipes(self, form: Form, name: str, many: bool) -> Iterator[Draft]:
        """Other items for one list: those that lead to other kernels, and some more."""
        prober, search = self._prober, self._search
        options = form.distinct(name, prober.choices[name])
        most = _MOST_RECIPES if many else 6
        if isinstance(prober.domains.get(name), list):
            found = (search.adapt(form, len(form.probe), {name: o}) for o in options)
            forms, most = list(filter(None, found)), len(options)
        else:
            changed = [form.with_scalars({name: option}) for option in options]
            forms = list(_spread(changed, name))
        valid = (f for f in forms if prober.plan(f.shaped(f.probe)) is not None)
        seen = prober.kernels(form.shaped(form.probe))
        for number, each in enumerate(valid):
            case = each.shaped(each.probe)
            is_new = not prober.kernels(case) <= seen
            seen |= prober.kernels(case)
            if number < most or is_new:
                yield f"{name} items", case
            grows = is_new or (number < most and (number % 4 == 2 or most < 6))
            grows &= len(prober.shapes(case)) <= _MOST_TENSORS
            if grows and (measured := search.settled(each)):
                for about, case in self._dimensions.growing_once(measured):
                    yield f"{name} items {about}", case

    def _walk(self, form: Form) -> Iterator[Draft]:
        """From one valid call to the next, by a small change to any attribute."""
        prober, draw, found = self._prober, random.Random(0), 0
        names = [*prober.number_lists * 2, *prober.choices]
        for _ in range(10 * _WALK):
            name = draw.choice(names)
            now = form.shaped(form.probe).scalars[name]
            value = draw.choice(prober.choices[name])
            is_free = not isinstance(prober.domains.get(name), list)
            if isinstance(now, tuple) and now and is_free and draw.random() < 0.8:
                value = _nudged(now, len(form.probe), draw)
                if not all(prober.allows(name, item) for item in value):
                    continue
            other = form.with_scalars({name: value})
            case = other.shaped(other.probe)
            if case.scalars[name] == now or not prober.plan(case):
                continue
            is_long = len(prober.shapes(case)) > _MOST_TENSORS
            if is_long or prober.elements(case) > _MOST_ELEMENTS // 16:
                continue
            form, found = other, found + 1
            yield "lists together", case
            if found % 5 == 0 and (measured := self._search.settled(form)):
                for about, case in self._dimensions.growing_once(measured):
                    yield f"lists together {about}", case
            if found == _WALK:
                return


def _along(form: Form, axis: int, count: int) -> Shape:
    """A leading shape that is small but along one axis."""
    counts = [1] * len(form.axes)
    counts[-1], counts[0] = 3, 2
    counts[axis] = count
    return form.shape(counts)


def _spread(forms: Sequence[Form], name: str) -> Iterator[Form]:
    """One of each length in turn, the two longest and then from the shortest."""
    draw = random.Random(0)
    by_length: dict[int, list[Form]] = {}
    for form in forms:
        value = form.shaped(form.probe).scalars[name]
        by_length.setdefault(len(value) if isinstance(value, tuple) else 0, []).append(
            form
        )
    groups = [  # a very long list is slow to plan, so only the likeliest are tried
        group[:6] if length > _MOST_TENSORS else draw.sample(group, len(group))
        for length, group in sorted(by_length.items())
    ]
    for each in itertools.zip_longest(*groups[-2:], *groups[:-2]):
        yield from filter(None, each)


def _nudged(items: tuple[Any, ...], rank: int, draw: random.Random) -> tuple[Any, ...]:
    """One item changed, dropped or added; two swapped; or an amount moved."""
    changed = list(items)
    a, b = (draw.randrange(len(items)) for _ in range(2))
    move = draw.randrange(6 if type(items[0]) is int else 3)
    if move == 0:
        changed[a], changed[b] = items[b], items[a]
    elif move == 1:
        del changed[a]
    elif move == 2:
        changed.insert(a, draw.randint(-1, rank) if type(items[b]) is int else items[b])
    elif move == 3:
        changed[a] += draw.choice((-rank, rank, -1, 1))
    elif move == 4:
        changed[a] = draw.randint(-2, 6)
    else:
        amount = draw.choice((1, items[a]))
        changed[a] -= amount
        changed[b] += amount
    return tuple(changed)
