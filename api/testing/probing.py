"""Finds out what an operator accepts, and where its tiling changes, by asking `plan`.

Nothing here knows an operator, or the arithmetic of tiling.
"""

import bisect
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from dslc.lowering.diagnostics import CompileError
from dslc.lowering.dtypes import BY_NAME, DType
from dslc.lowering.interface import KernelFacts
from dslc.lowering.limits import MAX_ITEMS
from dslc.lowering.parameters import (
    Attribute,
    AttributeType,
    Parameter,
    Tensor,
    parameter_name,
)

from ..calling.abi import Launch
from ..calling.calls import Call
from ..calling.placement import index_extents
from ..errors import ArgumentError
from ..loading.operators import Operator
from ..loading.references import Reference, expected_results
from .cases import Case, Shape, prepare
from .domains import EVERYTHING, Domain, Domains
from .fills import NULL, Fill
from .recipes import leading_shape, recipes_for
from .running import make_arrays

Sweep = Callable[[int], Case]  # one kind of call, at any size

_LARGEST = 1 << 23  # no size is sought beyond this
_INTEGERS = (1, 2, -1, 3, -2, 0, 9, -11, 300)
_FLOATS = (1.5, -0.75, 0.0, 1.0)  # few bits, so that they add little rounding
_COMPLEX = (1.5 - 0.5j, -0.75 + 0j, 2j, 0j, 1 + 0j)


class _Answer(NamedTuple):
    launches: tuple[Launch, ...] | None
    shapes: Mapping[str, Shape]
    refusal: str = ""


class Prober:
    """Plans cases of one operator."""

    def __init__(
        self, operator: Operator, domains: Domains, reference: Reference | None = None
    ) -> None:
        self._reference = reference or operator.reference
        self.operator = operator
        self.program = program = operator.program
        self.domains = domains
        inputs = [p for p in program.tensors if p.role != "out" and not p.on_host]
        self.inputs = [p.name for p in inputs]  # those that are filled
        self.shaped = [p.name for p in inputs if not p.is_scalar]
        self.rules = {n: rule for n, rule in domains.items() if callable(rule)}
        self.tensor_lists = [p.name for p in inputs if p.is_list]
        self.optional = [p.name for p in inputs if p.optional]
        # A number in the source is likely to be one that a branch tests.
        code = operator.entry.body.__code__ if operator.entry else None
        self.constants = _numbers_in(code.co_consts if code else ())
        if any(p.is_list and p.role == "out" for p in program.tensors):
            self.constants += [] if self.tensor_lists else [MAX_ITEMS - 1, MAX_ITEMS]
        types = {p.name: kind for p in program.parameters if (kind := _type_of(p))}
        self.number_lists = [name for name, kind in types.items() if kind.is_list]
        self._whole = [name for name, kind in types.items() if kind.kind == "int"]
        scalars = [p for p in program.parameters if p.name in types]
        self.choices = {p.name: self._choices(p, i) for i, p in enumerate(scalars)}
        self.refusal = ""  # the first that was met
        self._answers: dict[tuple[object, ...], _Answer] = {}
        self.integers = [
            p.name
            for p in program.attributes
            if p.type.name == "int" and not p.graph_only
        ]

    def prepare(self, case: Case) -> Call:
        """Every question to the operator goes through here."""
        return prepare(self.operator, case)

    def forget(self) -> None:
        """Drops the answers so far."""
        self._answers.clear()

    def plan(self, case: Case) -> tuple[Launch, ...] | None:
        """None if the case is refused."""
        return self._ask(case).launches

    def objection(self, case: Case) -> str | None:
        """Why the case launches no kernel; None if it does."""
        answer = self._ask(case)
        self.refusal = self.refusal or answer.refusal
        return None if answer.launches else answer.refusal or "no launch"

    def kernels(self, case: Case) -> set[KernelFacts]:
        return {k for launch in self.plan(case) or () for k in launch.kernels}

    def shapes(self, case: Case) -> Mapping[str, Shape]:
        """Those of an operator's inputs and outputs; none if the case is refused."""
        return self._ask(case).shapes

    def elements(self, case: Case) -> int:
        """Of the largest tensor or list, or for a routine, of the largest launch."""
        if self.program.kind == "routine":
            return max((launch.total for launch in self.plan(case) or ()), default=0)
        sizes: Counter[str] = Counter()
        for name, shape in self.shapes(case).items():
            sizes[parameter_name(name)] += math.prod(shape)
        return max(sizes.values(), default=0)

    def has_answer(self, case: Case) -> bool:
        """Whether both the operator and its reference take a small case."""
        try:
            planned = prepare(self.operator, case)
            if self._reference is not None:
                call = prepare(self.operator, case, make_arrays(case, planned))
                expected_results(self._reference, call)
        except (ArgumentError, CompileError):
            return False
        return True

    def indices(self, case: Case) -> dict[str, int]:
        """The extents for the inputs that hold indices and have no stated domain."""
        extents = index_extents(self.program, self.plan(case) or ())
        return {n: e for n, e in extents.items() if self.domain(n) is EVERYTHING}

    def domain(self, name: str) -> Domain:
        domain = self.domains.get(name)
        return domain if isinstance(domain, Domain) else EVERYTHING

    def allows(self, name: str, value: int) -> bool:
        """Whether a scalar's domain holds the value, or a list's the item."""
        stated = self.domains.get(name, EVERYTHING)
        return callable(stated) or value in stated

    def limit(self, sweep: Sweep) -> int:
        """The largest size that is accepted, or the largest that is ever sought."""
        if self.plan(sweep(_LARGEST)) is not None or self.plan(sweep(1)) is None:
            return _LARGEST
        return least_where(lambda n: self.plan(sweep(n)) is None, 1, _LARGEST) - 1

    def first_size(self, sweep: Sweep, holds: Callable[[Launch], bool]) -> int | None:
        """A size at which `holds` is true of a launch, though not at the one before."""

        def is_true(size: int) -> bool:
            return any(map(holds, self.plan(sweep(size)) or ()))

        low, high, most = 0, 1, _LARGEST
        while not any(map(holds, (launches := self.plan(sweep(high))) or ())):
            if launches is None and low > 0 and most == _LARGEST:
                most = self.limit(sweep)
                if low < most < high:
                    high = most
                    continue
            if high >= most:
                return None
            low, high = high, min(8 * high, most)
        return least_where(is_true, low, high)

    def typical(self, name: str, dtype: DType) -> tuple[float, ...]:
        """The bounds of an input's ordinary values, as a fill spells them."""
        domain = self.domain(name)
        if domain == EVERYTHING:
            return ()
        is_whole = dtype.category in ("int", "bool")
        return (domain.low, domain.high) if is_whole else domain.typical

    def toggled(self, case: Case, name: str) -> Case:
        """`case` with an optional input absent if it is given, and the reverse."""
        tensor = case.tensors[name]
        usual = Fill("UNIFORM", self.typical(name, BY_NAME[tensor.dtype]))
        return case.with_tensors(fill={name: usual if tensor.fill == NULL else NULL})

    def _ask(self, case: Case) -> _Answer:
        """The searches along a sweep meet the same sizes again and again."""
        tensors = ((t.dtype, t.each, t.fill == NULL) for t in case.tensors.values())
        key = (case.cores, case.ub_bytes, *case.scalars.values(), *tensors)
        if key not in self._answers:
            try:
                call = self.prepare(case)
            except ArgumentError as refusal:
                self._answers[key] = _Answer(None, {}, str(refusal))
            else:
                arrays = ((n, a) for n, a in call.arrays.items() if a is not None)
                shapes = {n: a.shape for n, a in arrays if a.shape is not None}
                self._answers[key] = _Answer(call.plan.launches, shapes)
        return self._answers[key]

    def _choices(self, parameter: Parameter, position: int) -> list[Any]:
        """The values to try, the plainest first."""
        domain = self.domains.get(parameter.name, EVERYTHING)
        if isinstance(domain, list):
            return domain
        assert isinstance(domain, Domain)
        absent = [None] * parameter.optional
        if isinstance(parameter, Tensor):
            return [*self._recipes(parameter, domain), *absent]
        default = [] if parameter.default is None else [parameter.default]
        if parameter.graph_only and not parameter.is_required:
            return [parameter.default]
        if parameter.choices:
            return list(dict.fromkeys([*default, *parameter.choices, *absent]))
        if (
            isinstance(items := parameter.default or (), tuple)
            and parameter.type.is_list
        ):
            is_usual = items and all(item.real in domain for item in items)
            recipes = self._recipes(parameter, domain)
            return [*(default if is_usual else ()), *recipes, *absent]
        return [*self._numbers(parameter, position, domain), *absent]

    def _recipes(self, parameter: Parameter, domain: Domain) -> list[Any]:
        kind = _type_of(parameter)
        assert kind is not None
        counts = [int(c) for c in self.constants if c == int(c) and 0 < c <= MAX_ITEMS]
        axes = [name for name in self._whole if name != parameter.name]
        # With no input to give a shape, such a list is likely to be the output's.
        is_shape = not self.shaped and kind.kind == "int" and domain is EVERYTHING
        others = recipes_for(
            kind.kind, domain, counts, axes[:3], bool(self.tensor_lists)
        )
        return [*[leading_shape] * is_shape, *others]

    def _numbers(
        self, parameter: Attribute, position: int, domain: Domain
    ) -> list[Any]:
        default: list[Any] = [] if parameter.default is None else [parameter.default]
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
        inside = (
            v for v in [*default, *values] if v.real in domain and v.real == v.real
        )
        nans = [math.nan] if domain != EVERYTHING and math.nan in domain else []
        return list(dict.fromkeys(map(kind, [*inside, *nans])))


def _type_of(parameter: Parameter) -> AttributeType | None:
    """Of the value that host code reads, if it reads any."""
    return parameter.on_host if isinstance(parameter, Tensor) else parameter.type


def least_where(is_true: Callable[[int], bool], low: int, high: int) -> int:
    """Bisects: `is_true` is taken to be false at `low` and true at `high`."""
    return low + 1 + bisect.bisect_left(range(low + 1, high), True, key=is_true)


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
