"""Makes an operator's cases from its signature and its real tiling."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import attrs

from dslc.lowering.dtypes import BY_NAME, LONGS
from dslc.lowering.interface import KernelFacts

from ..calling.abi import MAX_RANK
from ..errors import ArgumentError
from ..loading.operators import Operator
from ..loading.references import Reference
from .cases import POINTER_MODES, Case, Draft, reduces
from .dimensions import Dimensions, is_flat
from .domains import Domains
from .fills import NULL, Fill, value_range
from .forms import BROADCASTS, Form, column, row, same
from .invalid import invalid_cases
from .listing import Lists
from .modes import modes_together, other_modes
from .probing import Prober, Sweep, fewest_changes
from .searching import Search
from .sweeping import Sweeper

_DEEP_SIGNATURES = 4  # these get every boundary; the others a few sizes
_MOST_SCALAR_CASES = 100
_MOST_ELEMENTS = 1 << 25  # of a tensor
_FEW = 4  # elements
_VALUES = 4096  # elements in a case that is about values
_MOST_VALUES = 1 << 19
_INDICES = (
    ("negative", Fill("PLACES", (-1, 0))),
    ("duplicate", Fill("PLACES", (0, 0.06))),
    ("outside", Fill("PLACES", (-2, 2))),
    ("wild", None),  # at the ends of their dtype
)


def generate_cases(
    operator: Operator,
    domains: Domains,
    *,
    seed: int = 0,
    thorough: bool = False,
    reference: Reference | None = None,
) -> list[Case]:
    """The same arguments give the same cases. At least one launches a kernel."""
    prober, program = Prober(operator, domains, reference), operator.program
    search = Search(prober)
    deep = range(len(program.signatures)) if thorough else _varied(operator)
    cases: list[Case] = []
    names: Counter[str] = Counter()
    for number, signature in enumerate(program.signatures):
        if not any(kernel.signature == number for kernel in program.kernels):
            continue
        if (form := search.find(signature)) is None:
            continue
        drafts = _drafts(
            prober,
            search,
            form,
            deep=number in deep,
            thorough=thorough,
            first=not cases,
        )
        invalid = () if cases else invalid_cases(prober, form)
        prefix = "_".join(dict.fromkeys(dtype.name for dtype in signature))
        for about, case in itertools.chain(drafts, invalid):
            name = re.sub(r"\W+", "_", f"{prefix} {about}").strip("_")
            names[name] += 1
            cases.append(
                attrs.evolve(
                    case,
                    name=f"{name}_{names[name]}",
                    description=about,
                    seed=(seed * 100_003 + len(cases) + 1) % 2**32,
                )
            )
    if not cases:
        reason = f" ({prober.refusal})" if prober.refusal else ""
        raise ArgumentError(
            f"found no call of {program.name} that launches a kernel{reason}; "
            "give each condition a `dl.require` of its own, its attributes and shapes "
            "a `domain`, or its cases in a CSV file"
        )
    return cases


def _drafts(
    prober: Prober,
    search: Search,
    form: Form,
    *,
    deep: bool,
    thorough: bool,
    first: bool,
) -> Iterator[Draft]:
    """The cases of a signature: all of one form, and fewer of each other mode."""
    maker = _Maker(prober, search, form, deep=deep, thorough=thorough, first=first)
    yield from maker.drafts()
    reached = maker.reached
    for mode, other in other_modes(prober, search, form):
        is_new = not prober.kernels(other.shaped(other.probe)) <= reached
        is_deep = thorough or (first and is_new)
        maker = _Maker(
            prober, search, other, deep=is_deep, thorough=thorough, first=False
        )
        maker.reached = reached
        drafts = maker.drafts() if thorough else maker.fewer_drafts(is_new or first)
        yield from ((f"{mode} {about}", case) for about, case in drafts)


def _varied(operator: Operator) -> list[int]:
    """A few signatures, of different element sizes as far as there are any."""
    by_sizes: dict[tuple[int, ...], list[int]] = {}
    for number, signature in enumerate(operator.program.signatures):
        by_sizes.setdefault(tuple(dtype.size for dtype in signature), []).append(number)
    rounds = itertools.zip_longest(*by_sizes.values())
    return [n for each in rounds for n in each if n is not None][:_DEEP_SIGNATURES]


class _Maker:
    """The cases of one form."""

    def __init__(
        self,
        prober: Prober,
        search: Search,
        form: Form,
        *,
        deep: bool,
        thorough: bool,
        first: bool,
    ) -> None:
        self._prober = prober
        self._form = form
        self._deep = deep
        self._thorough = thorough
        self._sweeper = sweeper = Sweeper(prober, deep=deep, thorough=thorough)
        self._dimensions = Dimensions(prober, search, sweeper, form, first or thorough)
        self._lists = Lists(
            prober, search, sweeper, self._dimensions, form, first or thorough
        )
        self._inputs = [n for n in prober.inputs if form.case.tensors[n].fill != NULL]
        launches = prober.plan(form.shaped(form.probe)) or ()
        self._is_flat = is_flat(prober, form)
        self._reduces = any(map(reduces, launches))
        self._moves = all(k.moves_only for x in launches for k in x.kernels)
        self.reached: set[KernelFacts] = set()

    def drafts(self) -> Iterator[Draft]:
        sections = [self._sizes, self._values, self._shapes, self._scalars]
        sections += [self._indices, self._lists.drafts, self._modes]
        if self._deep and self._form.has_shapes:
            sections.append(self._dimensions.drafts)
        if self._prober.program.unit.any_pointers:
            sections.append(self._pointer_modes)
        return self._valid(section() for section in sections)

    def fewer_drafts(self, with_values: bool) -> Iterator[Draft]:
        """For a mode other than the first."""
        sections = [self._sizes, self._indices, self._lists.of_tensors]
        sections += [self._values] * with_values + [self._shapes] * self._deep
        return self._valid(section() for section in sections)

    def _valid(self, sections: Iterable[Iterable[Draft]]) -> Iterator[Draft]:
        """Each once."""
        prober, made = self._prober, set[str]()
        for about, case in itertools.chain.from_iterable(sections):
            if repr(case) in made or (launches := prober.plan(case)) is None:
                continue
            made.add(repr(case))
            # An empty axis has no valid index, and a reference may refuse any other.
            if 0 in prober.indices(case).values() and not prober.has_answer(case):
                continue
            if prober.elements(case) <= _MOST_ELEMENTS:
                self.reached.update(k for x in launches for k in x.kernels)
                yield about, case

    # Sizes

    def _sizes(self) -> Iterator[Draft]:
        form = self._form
        yield "plain", form.shaped(form.probe)
        yield "empty", form.sized(0)
        for sweep in self._sweeps(form):
            yield from self._sweeper.along(sweep)
        if self._thorough:  # the extents that the precision standard asks for
            for size in (2**k - less for k in range(21) for less in (1, 0)):
                yield "power of two", form.sized(size)

    def _sweeps(self, form: Form) -> list[Sweep]:
        if is_flat(self._prober, form):
            return [form.sized]
        return [lambda n: form.sized(n, rows=4), lambda n: form.sized(5, rows=n)]

    # Values

    def _values(self) -> Iterator[Draft]:
        form, inputs = self._form, self._inputs
        if not inputs:
            return
        size = _VALUES * min(len(inputs), 2)
        wide = (
            self._at_most(form, size)
            if self._is_flat
            else self._at_most(form, 33, rows=size // 32)
        )
        yield "normal values", self._filled(wide, "NORMAL")
        yield "wide values", self._filled(wide, "WIDE")
        if longs := [n for n in inputs if BY_NAME[wide.tensors[n].dtype] in LONGS]:
            yield "carries", self._filled(wide, "CARRIES", longs)
        # An input of a few elements gets few values from a fill, and if one of them is
        # NaN, it hides all else.
        shapes = {name: wide.tensors[name].each for name in inputs}
        few = [n for n, s in shapes.items() if s and math.prod(s[0]) <= _FEW]
        if many := [name for name in inputs if few and name not in few]:
            for method in ("WIDE", "SPECIAL", "LIMITS")[: 1 if self._reduces else 3]:
                yield "free values", self._filled(wide, method, many)
        if not self._reduces:
            yield from self._few_special_values(self._at_most(form, 37, rows=3), few)
            yield "special values", self._filled(wide, "SPECIAL")
            yield "limits", self._filled(wide, "LIMITS")
            if self._moves or len(inputs) == 1:
                yield "any bits", self._filled(wide, "BITS")
            return
        # One NaN hides all else in a reduction, so special values come few at a time.
        short = [form.sized(n) for n in (1, 2, 3, 5)]
        if not self._is_flat:
            short = [
                self._at_most(form, 1, rows=512),
                self._at_most(form, 3, rows=512),
                self._at_most(form, 512, rows=3),
            ]
        for case in short:
            yield "special values", self._filled(case, "SPECIAL")
        several = self._sweeper.several_tiles(self._sweeps(form)[0])
        for case in (self._at_most(form, 37, rows=3), several):
            yield from self._few_special_values(case, inputs)

    def _at_most(self, form: Form, columns: int, rows: int = 1) -> Case:
        """Smaller than asked, if the operator has a limit or its tensors are square."""
        prober, case = self._prober, form.sized(columns, rows)
        while columns * rows > 1 and not 0 < prober.elements(case) <= _MOST_VALUES:
            columns, rows = (
                (columns // 2, rows) if columns > rows else (columns, rows // 2)
            )
            case = form.sized(columns, rows)
        return case

    def _filled(self, case: Case, method: str, names: Sequence[str] = ()) -> Case:
        """With no `names`, every input is filled."""
        prober, names = self._prober, names or self._inputs
        fills = {n: Fill(method, prober.domain(n).numbers) for n in names}
        return case.with_tensors(fill=fills)

    def _few_special_values(self, case: Case, names: Sequence[str]) -> Iterator[Draft]:
        for name in names:
            if name in self._prober.indices(case):
                continue
            domain, tensor = self._prober.domain(name), case.tensors[name]
            dtype = BY_NAME[tensor.dtype]
            least, most = value_range(dtype)
            ends = (max(least, domain.low), min(most, domain.high))
            is_float = dtype.category in ("float", "complex")
            specials = [math.nan, math.inf, -math.inf] if is_float else []
            fills = [
                *(
                    ("one special value", Fill("ONE", (value, *tensor.fill.numbers)))
                    for value in (*specials, *ends)
                    if value in domain
                ),
                *(
                    ("constant", Fill("VALUE", (value,), "NORM"))
                    for value in (0, -math.inf if is_float else ends[0])
                    if value in domain
                ),
            ]
            if name not in self._prober.shaped:  # a dl.Scalar may have a list of values
                fills += [
                    ("listed value", Fill("VALUE", (v,))) for v in domain.also if v == v
                ]
            for about, low, high in (("negative", -5, -1), ("positive", 1, 5)):
                if least <= low and high <= most and low in domain and high in domain:
                    fills.append((f"{about} values", Fill("UNIFORM", (low, high))))
            for about, fill in fills:
                yield about, case.with_tensors(fill={name: fill})

    def _indices(self) -> Iterator[Draft]:
        """All other cases have valid ones. A kind that the reference refuses is left
        out."""
        form, prober = self._form, self._prober
        if not prober.program.unit.index_tensors:
            return
        small = self._at_most(form, 37, rows=5)
        large = [self._sweeper.several_tiles(self._sweeps(form)[0])] * self._deep
        for name, (about, fill) in itertools.product(prober.indices(small), _INDICES):
            least, most = value_range(BY_NAME[small.tensors[name].dtype])
            fill = fill or Fill("LIMITS", (least, most))
            cases = [case.with_tensors(fill={name: fill}) for case in (small, *large)]
            if (least < 0 or fill.numbers[1] > 0) and prober.has_answer(cases[0]):
                yield from ((f"{about} indices", case) for case in cases)

    # Shapes and scalars

    def _shapes(self) -> Iterator[Draft]:
        form = self._form
        if not form.has_shapes:
            return
        last = math.prod(form.shape((5,))[-1:])
        for rank in range(MAX_RANK + 1) if self._deep else (0, 1, 3):
            yield from self._dimensions.at_rank(rank)
        for dim in range(len(form.probe)):
            shape = form.shape((3, 5))
            yield "empty", form.shaped((*shape[:dim], 0, *shape[dim + 1 :]))
        yield from self._like_the_output()
        for other in self._broadcast_forms():
            sweeps: list[Sweep] = [
                lambda n, other=other: other.sized(7, rows=n + 1),  # type: ignore[misc]
                lambda n, other=other: other.sized(n + 1, rows=3),  # type: ignore[misc]
            ]
            if not (kernels := self._prober.kernels(sweeps[0](2))):
                continue
            is_new = not kernels <= self.reached
            for sweep in sweeps:
                if is_new:
                    yield from (
                        (f"broadcast {a}", c) for a, c in self._sweeper.along(sweep)
                    )
                elif self._deep:
                    yield "broadcast several tiles", self._sweeper.several_tiles(sweep)
            yield "broadcast", other.shaped((2, 3, 2, 3, last))
            if self._deep:
                yield "broadcast rank 8", other.shaped((2, 3, 2, 2, 3, 2, 2, last))
                yield "broadcast empty", other.shaped((0, last))

    def _like_the_output(self) -> Iterator[Draft]:
        """An input may go with the result, as a bias does that is added last."""
        form, prober = self._form, self._prober
        names = [n for n in self._inputs if form.rules.get(n, same) is not same]
        small = form.shaped(form.probe)
        shapes = prober.shapes(small)
        outputs = (p.name for p in prober.program.tensors if p.role == "out")
        output = next(
            (n for n in outputs if shapes.get(n, form.probe) != form.probe), ""
        )
        if not (names and output):
            return
        large = self._sweeper.several_tiles(self._sweeps(form)[0])
        for name, rule in itertools.product(names, (same, row, column)):
            cases = [
                form.reshaped(case, name, rule(prober.shapes(case).get(output, ())))
                for case in (small, large)
            ]
            if cases[0] != small and prober.has_answer(cases[0]):
                yield from ((f"{name} like the output", case) for case in cases)

    def _broadcast_forms(self) -> Iterator[Form]:
        """Each input in turn repeated in each way, and two across each other."""
        form, prober = self._form, self._prober
        shaped = [name for name in self._inputs if name in form.rules]
        full = [name for name in shaped if form.rules[name] is same]
        for rule, name in itertools.product(BROADCASTS, shaped[::-1]):
            other = form.with_rules({name: rule})
            if name in full and len(full) > 1:
                yield other
            elif name not in full:  # such as a weight for all, or one for each column
                sizes = {math.prod(r(form.probe)) for r in (rule, form.rules[name])}
                if len(sizes) > 1 and prober.has_answer(other.shaped(form.probe)):
                    yield other
        for a, b in itertools.pairwise(full):
            yield form.with_rules({a: column, b: row})

    def _other_scalars(self) -> Iterator[Form]:
        form = self._form
        options = {
            name: list(dict.fromkeys([form.case.scalars[name], *values]))
            for name, values in self._prober.choices.items()
            if name not in (form.count, *form.recipes, *self._prober.number_lists)
        }
        singles = sum(len(values) - 1 for values in options.values())
        most = max(singles, _MOST_SCALAR_CASES * self._deep)
        for chosen in itertools.islice(
            fewest_changes([*options.values()]), 1, 1 + most
        ):
            changes = dict(zip(options, chosen, strict=True))
            yield form.with_scalars(changes)

    def _modes(self) -> Iterator[Draft]:
        for form in modes_together(self._prober, self._form) if self._deep else ():
            yield "modes together", form.shaped(form.probe)

    def _pointer_modes(self) -> Iterator[Draft]:
        for mode in POINTER_MODES[1:]:
            case = attrs.evolve(self._form.sized(_VALUES), pointer_mode=mode)
            yield f"{mode} pointers to scalars", case

    def _scalars(self) -> Iterator[Draft]:
        for form in self._other_scalars():
            small = form.sized(37, rows=3)
            if form.has_shapes:
                small = self._at_most(form, 37, rows=3)
            kernels = self._prober.kernels(small)
            if not kernels <= self.reached:
                for sweep in self._sweeps(form):
                    yield from (
                        (f"scalars {a}", c) for a, c in self._sweeper.along(sweep)
                    )
                for about, case in self._lists.of_tensors(form):
                    yield f"scalars {about}", case
                for method in ("WIDE", "SPECIAL")[: 2 - self._reduces]:
                    yield "scalars values", self._filled(
                        self._at_most(form, _VALUES), method
                    )
            elif kernels and form.count:  # increments change how a tile is moved
                yield "scalars", self._sweeper.several_tiles(form.sized)
            else:
                yield "scalars", small
        if self._form.count:
            yield "negative count", self._form.sized(-1)
            nulls = dict.fromkeys(self._form.case.tensors, NULL)
            yield "empty and null", self._form.sized(0).with_tensors(fill=nulls)
