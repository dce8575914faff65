"""Finds out what an operator accepts, and where its tiling changes, by asking `plan`.

Nothing here knows an operator, or the arithmetic of tiling.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import attrs

from dslc.lowering.dtypes import DType
from dslc.lowering.interface import Parameter

from ..abi import Launch
from ..errors import ArgumentError
from ..operators import Operator
from .cases import Case, Tensor, prepare
from .domains import EVERYTHING, Domain, Domains
from .fills import Fill

Shape = tuple[int, ...]
Rule = Callable[[Shape], Shape]
Sweep = Callable[[int], Case]  # one kind of call, at any size

# How an input's shape may follow from the leading one. The first six broadcast to it.
RULES: dict[str, Rule] = {
    "same": lambda shape: shape,
    "row": lambda shape: shape[-1:],
    "scalar": lambda shape: (),
    "column": lambda shape: (*shape[:-1], 1),
    "one": lambda shape: (1,),
    "alternate": lambda s: tuple(n if i % 2 else 1 for i, n in enumerate(s, -len(s))),
    "leading": lambda shape: shape[:-1],
    "first": lambda shape: shape[:1],
    "twice": lambda shape: (*shape[:-1], 2 * math.prod(shape[-1:])),
    "pairs": lambda shape: (*shape, 2),
    "triples": lambda shape: (*shape, 3),
    "fours": lambda shape: (*shape, 4),
}
BROADCASTS = ("row", "scalar", "column", "one", "alternate")
LARGEST = 1 << 23  # no size is sought beyond this

_MOST_TRIES = 20_000
_LAST_AXES = (64, 256, 1, 2, 3, 4, 8, 16, 32, 128)
_INTEGERS = (1, 2, -1, 3, -2, 0, 9, -11, 300)
_FLOATS = (1.5, -0.75, 0.0, 1.0)  # few bits, so that they add little rounding
_COMPLEX = (1.5 - 0.5j, -0.75 + 0j, 2j, 0j, 1 + 0j)


@attrs.frozen
class Form:
    """Valid calls for one signature, at any size.

    An operator's last axis is a multiple of `granule`, or stays that of `probe` if the
    granule is 0. A routine's size is its scalar `count`, within `counts`, or fixed if
    it has none.
    """

    case: Case
    rules: Mapping[str, str] = attrs.field(factory=dict)
    probe: Shape = ()
    granule: int = 1
    takes_vectors: bool = False
    count: str | None = None
    counts: Domain = EVERYTHING

    def shaped(self, shape: Shape) -> Case:
        shapes = {name: RULES[rule](shape) for name, rule in self.rules.items()}
        return self.case.with_tensors(shape=shapes)

    def sized(self, columns: int, rows: int = 1) -> Case:
        if not self.rules:
            wanted, counts = rows * columns * self.granule, self.counts
            count = int(min(max(wanted, counts.low), counts.high))
            return self.case.with_scalars({self.count: count} if self.count else {})
        if self.granule == 0:
            tail = (rows * columns, *self.probe[-1:])[-len(self.probe) :]
            return self.shaped((*self.probe[:-2], *tail) if self.probe else ())
        if len(self.probe) == 1 or (rows == 1 and self.takes_vectors):
            return self.shaped((rows * columns * self.granule,))
        ones = (1,) * (len(self.probe) - 2)
        return self.shaped((*ones, rows, columns * self.granule))


class Prober:
    """Plans cases of one operator."""

    def __init__(self, operator: Operator, domains: Domains) -> None:
        self.operator = operator
        self.program = program = operator.program
        self.domains = domains
        self.inputs = [p.name for p in program.tensors if p.role != "out"]
        # A number in the source is likely to be one that a branch tests.
        code = operator.entry.body.__code__ if operator.entry else None
        self.constants = _numbers_in(code.co_consts if code else ())
        scalars = [p for p in program.parameters if not p.is_tensor]
        self.choices = {p.name: self._choices(p, i) for i, p in enumerate(scalars)}
        self.refusal = ""  # the first that was met
        self._last: Form | None = None

    def plan(self, case: Case) -> tuple[Launch, ...] | None:
        """None if the case is refused."""
        try:
            return prepare(self.operator, case).plan.launches
        except ArgumentError as refusal:
            self.refusal = self.refusal or str(refusal)
            return None

    def domain(self, name: str) -> Domain:
        domain = self.domains.get(name)
        return domain if isinstance(domain, Domain) else EVERYTHING

    def find_form(self, signature: Sequence[DType]) -> Form | None:
        """The simplest valid call that launches something, if there is one."""
        tensors = {
            p.name: Tensor(dtype.name, Fill("UNIFORM", self._typical(p.name, dtype)))
            for p, dtype in zip(self.program.tensors, signature, strict=True)
        }
        for form in itertools.islice(self._guesses(tensors), _MOST_TRIES):
            if self.plan(form.shaped(form.probe)):
                self._last = form
                is_routine = self.program.kind == "routine"
                return self._with_count(form) if is_routine else self._with_axes(form)
        return None

    def first_size(
        self, sweep: Sweep, holds: Callable[[Launch], bool], most: int = LARGEST
    ) -> int | None:
        """A size at which `holds` is true of a launch, though not at the one before."""

        def is_true(size: int) -> bool:
            return any(map(holds, self.plan(sweep(size)) or ()))

        low, high = 0, 1
        while not is_true(high):
            if high >= most:
                return None
            low, high = high, min(8 * high, most)
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if is_true(middle) else (middle, high)
        return high

    def _typical(self, name: str, dtype: DType) -> tuple[float, ...]:
        domain = self.domain(name)
        if domain == EVERYTHING:
            return ()
        is_whole = dtype.category in ("int", "bool")
        return (domain.low, domain.high) if is_whole else domain.typical

    def _choices(self, parameter: Parameter, position: int) -> list[Any]:
        """The values to try, the plainest first."""
        domain = self.domains.get(parameter.name, EVERYTHING)
        default = [] if parameter.default is None else [parameter.default]
        if isinstance(domain, list):
            return domain
        if parameter.graph_only and default:
            return default
        values: list[Any]
        if parameter.kind == "bool":
            values = [False, True]
        elif parameter.kind == "int":
            values = [*_INTEGERS, *(int(c) for c in self.constants if c == int(c))]
        elif parameter.kind == "float":  # no two parameters start alike
            values = [_FLOATS[0] + position / 4, *_FLOATS[1:], *self.constants]
        else:
            values = list(_COMPLEX)
        if domain != EVERYTHING:
            ends = (sum(domain.typical) / 2, domain.low, domain.high)
            finite = [end for end in ends if math.isfinite(end)]
            values += map(int if parameter.kind == "int" else float, finite)
            values += domain.also
        kind = {"bool": bool, "int": int, "float": float}.get(
            str(parameter.kind), complex
        )
        inside = (v for v in default + values if v.real in domain and v.real == v.real)
        nans = [math.nan] * (domain != EVERYTHING and math.nan in domain)
        return list(dict.fromkeys(map(kind, [*inside, *nans])))

    def _guesses(self, tensors: Mapping[str, Tensor]) -> Iterator[Form]:
        if self._last is not None:
            last = self._last
            yield attrs.evolve(last, case=attrs.evolve(last.case, tensors=tensors))
        names = self.inputs[::-1] if self.program.kind == "operator" else []
        probes = self._probes() if names else [()]
        options = [*([list(RULES)] * len(names)), *self.choices.values(), probes]
        if not names:  # a routine's count may have to be more than a few
            options[:-1] = [
                values if name in self.domains else [*values, 64]
                for name, values in self.choices.items()
            ]
        for *chosen, probe in fewest_changes(options):
            rules = dict(zip(names, chosen, strict=False))
            scalars = dict(zip(self.choices, chosen[len(names) :], strict=True))
            if not names or "same" in rules.values():
                yield Form(Case(scalars=scalars, tensors=tensors), rules, probe)

    def _probes(self) -> list[Shape]:
        sizes = [int(c) for c in self.constants if c == int(c) and c > 0]
        ranks = [(*(2,) * (rank - 2), 6, 12)[-rank:] for rank in (2, 1, *range(3, 9))]
        lasts = dict.fromkeys([*_LAST_AXES, *sizes])
        return [*ranks, *((*s[:-1], n) for s in ranks[:4] for n in lasts), ()]

    def _with_axes(self, form: Form) -> Form:
        if not form.rules or not form.probe:
            return attrs.evolve(form, granule=0)
        *rest, last = form.probe
        form = attrs.evolve(form, takes_vectors=bool(self.plan(form.shaped((last,)))))
        for granule in (n for n in range(1, last + 1) if last % n == 0):
            shapes = ((*rest, last + granule), (*rest, last + 2 * granule))
            if all(self.plan(form.shaped(shape)) for shape in shapes):
                return attrs.evolve(form, granule=granule)
        return attrs.evolve(form, granule=0)

    def _with_count(self, form: Form) -> Form:
        """The count is the integer that adds the most work."""

        def work(changes: Mapping[str, int]) -> int:
            launches = self.plan(form.case.with_scalars(changes)) or ()
            return sum(launch.total for launch in launches)

        integers = [
            p.name
            for p in self.program.parameters
            if p.kind == "int" and not isinstance(self.domains.get(p.name), list)
        ]
        count = max(integers, key=lambda name: work({name: 1024}), default=None)
        if count is None or work({count: 1024}) <= work({}):
            return form
        granule = next(
            n for n in range(1, 1025) if work({count: 1024 + n}) or n == 1024
        )
        return attrs.evolve(
            form, count=count, counts=self.domain(count), granule=granule
        )


def fewest_changes(options: Sequence[Sequence[Any]]) -> Iterator[tuple[Any, ...]]:
    """Every choice of one from each list, by how many are not their list's first."""
    for changes in range(len(options) + 1):
        for changed in itertools.combinations(range(len(options)), changes):
            yield from itertools.product(
                *(o[1:] if i in changed else o[:1] for i, o in enumerate(options))
            )


def _numbers_in(constants: tuple[Any, ...]) -> list[float]:
    found: list[float] = []
    for constant in constants:
        if isinstance(constant, tuple | frozenset):
            found += _numbers_in(tuple(constant))
        elif type(constant) in (int, float) and abs(constant) <= 1 << 16:
            found.append(constant)
    return sorted(set(found))
