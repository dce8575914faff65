"""Finds the calls that an operator accepts, when its arguments constrain each other.

The search changes one thing at a time. A change that brings a refusal not yet heard has
got past a check, so the search goes on from there.
"""

import itertools
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import attrs

from dslc.lowering.dtypes import DType

from . import forms
from .cases import Case, Shape, Tensor
from .fills import NULL, Fill
from .forms import Form, Rule, Setting, rules_for, same
from .measuring import with_axes, with_count
from .probing import Prober, fewest_changes
from .recipes import list_length

Moves = Callable[[Form], Iterable[Form]]

_MOST_TRIES = 40_000
_TRIES_TO_GROW = 10_000  # once a call is found, if it has an extent of 1
_TRIES_FOR_MORE = 3000  # if it has none
_TRIES_TO_MEND = 4000  # a form that was valid until one thing changed
_TRIES_AT_A_RANK = 300  # for lists that suit it
_MOST_MEASURED = 40
_LIKELY_RECIPES = 48
_EXTENTS = (5, 7, 9, 10, 8, 4, 6, 12)  # all differ, so that no two rules look alike
_LENGTHS = (2, 1, 4, 5, 6, 8)  # of tensor lists, after a form's own
_RANKS = (2, 1, *range(3, 9))
_FIXED_EXTENTS = (64, 256, 1, 2, 3, 4, 8, 16, 32, 128)
_FREE = (2, 0, 0, True)  # the `_freedom` that ends the search


class Search:
    """Finds the forms of one operator."""

    def __init__(self, prober: Prober) -> None:
        self._prober = prober
        is_operator = prober.program.kind == "operator"
        free = [name for name in prober.shaped[::-1] if name not in prober.rules]
        self._inputs = free if is_operator else []
        self._stated = prober.rules if is_operator else {}
        sizes = [int(c) for c in prober.constants if c == int(c) and c > 0]
        self._lengths = list(dict.fromkeys([2, 3, 4, *sizes]))
        self._extents = list(dict.fromkeys([*_FIXED_EXTENTS, *sizes]))
        self._tries = 0
        self._last: Form | None = None

    def find(self, signature: Sequence[DType]) -> Form | None:
        """The plainest form that leaves the inputs free to grow, if there is any."""
        prober = self._prober
        tensors = {
            p.name: Tensor(
                dtype.name,
                Fill("UNIFORM", prober.typical(p.name, dtype)),
                shape=() if p.is_scalar else None,
                shapes=() if p.name in prober.tensor_lists else None,
            )
            for p, dtype in zip(prober.program.tensors, signature, strict=True)
        }
        if self._last is not None:
            case = attrs.evolve(self._last.case, tensors=tensors)
            if self._refusal(form := attrs.evolve(self._last, case=case)) is None:
                return self._measured(form)
        scalars = {name: values[0] for name, values in prober.choices.items()}
        rules = {**dict.fromkeys(self._inputs, same), **self._stated}
        start = Form(Case(scalars={}, tensors=tensors), rules, _probe(2))
        start = start.with_scalars(scalars)
        find = self._freest if start.has_shapes else self._without_shapes
        found = find(self._with_absences(start))
        self._last = found or self._last
        return found

    def _with_absences(self, start: Form) -> Form:
        """Optional inputs may exclude each other, so that not all can be given."""
        absences = [[{}, {name: NULL}] for name in self._prober.optional]
        for chosen in itertools.islice(fewest_changes(absences), 16 * bool(absences)):
            fills = {name: fill for each in chosen for name, fill in each.items()}
            form = attrs.evolve(start, case=start.case.with_tensors(fill=fills))
            if next(self._guided(form, self._moves), None):
                return form
        return start

    def settled(self, form: Form) -> Form | None:
        """A form that has changed, measured anew; None if it is no longer valid."""
        if self._refusal(start := _at(form, form.probe)) is not None:
            return None
        return self._measured(start)

    def mended(self, form: Form, kept: str) -> Form | None:
        """A valid form near this one, in which the parameter `kept` is as here."""

        def setting(each: Form) -> Setting:
            return each.recipes.get(kept, each.case.scalars.get(kept))

        def moves(each: Form) -> Iterator[Form]:
            for name in self._prober.optional:  # one that `kept` excludes, or needs
                if name != kept:
                    yield attrs.evolve(each, case=self._prober.toggled(each.case, name))
            yield from (f for f in self._moves(each) if setting(f) == setting(form))

        guided = self._guided(_at(form, form.probe), moves, _TRIES_TO_MEND)
        found = next(guided, None)
        return found and self._measured(found)

    def with_length(self, form: Form, length: int) -> Form | None:
        """`form` with so many tensors in each list, and other lists to match."""
        start = attrs.evolve(form, length=length)
        if self._prober.plan(start.shaped(start.probe)) is not None:
            return start
        return next(self._guided(start, self._other_lists, _TRIES_TO_MEND), None)

    def adapt(
        self, form: Form, rank: int, scalars: Mapping[str, Setting]
    ) -> Form | None:
        """`form` at another rank or with other attributes, and the shapes to match."""
        if rank == len(form.probe) and not scalars:
            return form
        bound = [name for name in self._inputs if form.rules[name] is not same]
        with_lists = rank != len(form.probe) and self._prober.number_lists
        tries = _TRIES_AT_A_RANK if with_lists else _MOST_TRIES

        def moves(form: Form) -> Iterator[Form]:
            yield from self._other_rules(form, bound)
            for probe in _divisible(form.probe, form.case):
                yield attrs.evolve(form, probe=probe)
            if with_lists:
                yield from self._other_lists(form)

        changed = form.with_scalars(scalars)
        for probe in _probes_like(form, rank):
            start = _at(changed, probe)
            if found := next(self._guided(start, moves, tries), None):
                return with_axes(self._prober, found)
        return None

    def _refusal(self, form: Form) -> str | None:
        """Why the probe launches nothing, without the sizes that the message names."""
        self._tries += 1
        refusal = self._prober.objection(form.shaped(form.probe))
        return refusal and re.sub(r"\([-\d, ]*\)|(?<![:\w])-?\d+", "", refusal)

    def _measured(self, form: Form) -> Form:
        measure = with_axes if form.has_shapes else with_count
        return measure(self._prober, form)

    def _without_shapes(self, start: Form) -> Form | None:
        options = {  # a count may have to be more than a few
            name: values if name in self._prober.domains else [*values, 64]
            for name, values in self._prober.choices.items()
        }
        for chosen in itertools.islice(
            fewest_changes([*options.values()]), _MOST_TRIES
        ):
            form = Form(start.case).with_scalars(
                dict(zip(options, chosen, strict=True))
            )
            if self._refusal(form) is None:
                return self._measured(form)
        return None

    def _freest(self, start: Form) -> Form | None:
        """The first valid call is not enough: in it, every input may be one element."""
        best: Form | None = None
        self._tries, most = 0, _MOST_TRIES

        def blind() -> Iterator[Form]:
            for form in self._guesses(start):
                if self._tries > most:
                    return
                if self._refusal(form) is None:
                    yield form

        guided = itertools.islice(self._guided(start, self._moves), _MOST_MEASURED)
        for found in itertools.chain(guided, blind()):
            form = self._measured(self._loosened(found))
            if best is None or _freedom(form) > _freedom(best):
                best = form
            if _freedom(best) == _FREE:
                break
            more = _TRIES_TO_GROW if 1 in best.probe else _TRIES_FOR_MORE
            most = min(most, self._tries + more)
        return best and self._understood(best)

    def _guided(
        self, start: Form, moves: Moves, tries: int = _MOST_TRIES
    ) -> Iterator[Form]:
        """Valid forms, by way of each refusal that a move brings for the first time."""
        heard: set[str] = set()
        pending: list[Iterable[Form]] = [[start]]
        most = self._tries + tries
        while pending and self._tries < most:
            for form in pending.pop():
                if (refusal := self._refusal(form)) is None:
                    yield form
                    if form is start:
                        pending.append(moves(form))
                elif refusal not in heard:
                    heard.add(refusal)
                    pending.append(moves(form))

    def _moves(self, form: Form) -> Iterator[Form]:
        rank = len(form.probe)
        yield from self._other_lists(form)
        for probe in _divisible(form.probe, form.case):
            yield attrs.evolve(form, probe=probe)
        for name, values in self._prober.choices.items():
            if name not in self._prober.number_lists:
                yield from (form.with_scalars({name: value}) for value in values[1:])
        cube = attrs.evolve(form, probe=form.probe[-1:] * rank)
        for name, extent in itertools.product(self._prober.integers, form.probe):
            if self._prober.allows(name, extent):
                yield from (each.with_scalars({name: extent}) for each in (form, cube))
        for other in (r for r in _RANKS if r > rank):
            yield attrs.evolve(form, probe=_probe(other))
        if len(self._inputs) > 1:
            yield from self._other_rules(form, self._inputs)
        for other in (r for r in _RANKS if r < rank):
            yield attrs.evolve(form, probe=_probe(other))
        yield from self._other_extents(form)
        yield cube
        for length in (*_LENGTHS, *self._lengths) if self._prober.tensor_lists else ():
            yield attrs.evolve(form, length=length)

    def _other_lists(self, form: Form) -> Iterator[Form]:
        """An integer that counts the tensors, or other items in a list of numbers."""
        prober = self._prober
        for name in prober.integers if prober.tensor_lists else ():
            if prober.allows(name, form.length):
                yield form.with_scalars({name: list_length})
        if not (names := prober.number_lists):
            return
        # A list gets every recipe if the refusal names it, or names nothing.
        refusal = prober.objection(form.shaped(form.probe))
        words = set(re.findall(r"\w+", (refusal or "").split(": ", 1)[-1]))
        named = [name for name in names if name in words]
        is_vague = refusal and not words & {p.name for p in prober.program.parameters}

        def changed(names: Sequence[str], part: slice) -> Iterator[Form]:
            for name in names:
                for each in form.distinct(name, prober.choices[name][part]):
                    yield form.with_scalars({name: each})

        yield from changed(named, slice(None))
        yield from changed([n for n in names if n not in named], slice(_LIKELY_RECIPES))
        # Lists may have to be as long as each other, or be checked under one message.
        for place in range(1, _LIKELY_RECIPES) if len(names) > 1 else ():
            yield form.with_scalars({n: prober.choices[n][:place][-1] for n in names})
        if is_vague:
            yield from changed(names, slice(_LIKELY_RECIPES, None))

    def _other_extents(self, form: Form) -> Iterator[Form]:
        for extent in dict.fromkeys([*form.probe, *self._extents]):
            for dim in reversed(range(len(form.probe))):
                probe = (*form.probe[:dim], extent, *form.probe[dim + 1 :])
                yield attrs.evolve(form, probe=probe)

    def _other_rules(self, form: Form, names: Sequence[str]) -> Iterator[Form]:
        """Another rule for one input, and then for several that stand together."""
        rules = rules_for(form.probe, self._lengths)
        for length in range(1, len(names) + 1):
            for first, rule in itertools.product(range(len(names) - length + 1), rules):
                yield form.with_rules(
                    dict.fromkeys(names[first : first + length], rule)
                )

    def _guesses(self, start: Form) -> Iterator[Form]:
        """For checks that share a message, and so show no progress."""
        ranks = (attrs.evolve(start, probe=_probe(rank)) for rank in _RANKS)
        extents = itertools.chain.from_iterable(map(self._other_extents, ranks))
        streams = (self._few_changes(start), self._few_rules(start), extents)
        for guesses in itertools.zip_longest(*streams):
            yield from (form for form in guesses if form)

    def _few_changes(self, start: Form) -> Iterator[Form]:
        names, choices = self._inputs, self._prober.choices
        ranks = [_probe(rank) for rank in _RANKS]
        lasts = [(*probe[:-1], n) for probe in ranks[:4] for n in self._extents]
        options = [*[forms.COMMON] * len(names), *choices.values()]
        for *chosen, probe in fewest_changes([*options, [*ranks, *lasts, ()]]):
            rules = dict(zip(names, chosen, strict=False))
            scalars = dict(zip(choices, chosen[len(names) :], strict=True))
            if same in rules.values():
                changed = start.with_scalars(scalars).with_rules(rules)
                yield attrs.evolve(changed, probe=probe)

    def _few_rules(self, start: Form) -> Iterator[Form]:
        """Any of the inputs under one other rule, or under two."""
        names = self._inputs
        likely = (forms.scalar, forms.row, forms.one, forms.leading, forms.column)
        sets: list[tuple[int, Sequence[Rule]]] = [(2, [rule]) for rule in likely]
        sets += [(2, pair) for pair in itertools.combinations(likely, 2)]
        for rank in _RANKS[:4]:
            others = rules_for(_probe(rank), self._lengths)[1:]
            sets += [(rank, [rule]) for rule in others]
        for rank, rules in sets:
            for chosen in itertools.product((same, *rules), repeat=len(names)):
                if {same, *rules} == set(chosen):
                    assigned = dict(zip(names, chosen, strict=True))
                    yield attrs.evolve(start.with_rules(assigned), probe=_probe(rank))

    def _loosened(self, form: Form) -> Form:
        """Gives the leading shape back to each input that may have it."""
        for name in (n for n in self._inputs if form.rules[n] is not same):
            if self._refusal(looser := form.with_rules({name: same})) is None:
                form = looser
        return form

    def _understood(self, form: Form) -> Form:
        """A reference may take one element only as `()`, or only as `(1,)`."""
        single = [name for name, rule in form.rules.items() if rule is forms.scalar]
        if not single or self._prober.has_answer(form.shaped(form.probe)):
            return form
        vectors = form.with_rules(dict.fromkeys(single, forms.one))
        return vectors if self._prober.has_answer(vectors.shaped(form.probe)) else form


def _freedom(form: Form) -> tuple[int, int, int, bool]:
    """Ranks forms: by ways to grow, up to two; by fewer fixed dimensions; by fewer
    inputs of several elements that never grow; and by having a leading input."""

    def grown(axis: forms.Axis) -> frozenset[tuple[str, int]]:
        larger = tuple(2 * n if d in axis.dims else n for d, n in enumerate(form.probe))
        return frozenset(
            (name, dim)
            for name, rule in form.rules.items()
            for dim, extent in enumerate(rule(larger))
            if extent != rule(form.probe)[dim]
        )

    if not form.rules:
        return min(len(form.axes), 2), 0, 0, True
    ways = set(map(grown, form.axes))
    growing = {name for way in ways for name, _ in way}
    stuck = sum(
        name not in growing and math.prod(rule(form.probe)) > 1
        for name, rule in form.rules.items()
    )
    fixed = len(form.probe) - len(ways)
    return min(len(ways), 2), -fixed, -stuck, same in form.rules.values()


def _probe(rank: int) -> Shape:
    return _EXTENTS[len(_EXTENTS) - rank :]


def _probes_like(form: Form, rank: int) -> list[Shape]:
    """Shapes of a rank that keep what is fixed, from the end or from the start."""
    old, new = form.probe, _probe(rank)
    free = {axis.dims[0] for axis in form.axes if axis == forms.Axis(axis.dims[:1])}
    kept = {dim: extent for dim, extent in enumerate(old) if dim not in free}
    probes = [
        tuple(kept.get(dim + shift, extent) for dim, extent in enumerate(new))
        for shift in (len(old) - rank, 0)
    ]
    return list(dict.fromkeys([*probes, new]))


def _at(form: Form, probe: Shape) -> Form:
    """The form at another probe, with its axes yet to be measured."""
    case = form.case.with_scalars(form.tied(probe))
    return Form(case, form.rules, probe, recipes=form.recipes, length=form.length)


def _divisible(probe: Shape, case: Case) -> Iterator[Shape]:
    """The probe with one extent, or all, a multiple of every integer attribute."""
    values = (value for value in case.scalars.values() if type(value) is int and value)
    factor = math.lcm(2, *values)
    scaled = [{dim} for dim in reversed(range(len(probe)))] + [set(range(len(probe)))]
    for dims in scaled:
        shape = tuple(n * factor if i in dims else n for i, n in enumerate(probe))
        if math.prod(shape) < 1 << 40:
            yield shape
