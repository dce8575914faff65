"""The calls that an export's example, unit tests and design document are made from."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from dslc.lowering.export.job import Array, Planned, Sample, Tolerance
from dslc.lowering.interface import KernelFacts
from dslc.lowering.parameters import element_name, parameter_name
from dslc.lowering.program import Program

from ..arrays import is_floating, parts, widen
from ..calling.calls import Call
from ..errors import ArgumentError
from ..loading.operators import Operator
from ..loading.references import expected_results
from ..precision import TOLERANCES, compare
from ..testing.case_files import CaseFormat
from ..testing.cases import Case, Draft, prepare
from ..testing.domains import EVERYTHING, read_domains
from ..testing.fills import NULL, Fill
from ..testing.forms import BROADCASTS, Form
from ..testing.generating import generate_cases
from ..testing.probing import Prober, fewest_changes
from ..testing.running import make_arrays
from ..testing.searching import Search
from . import boundaries

_SMALL_INTEGERS = Fill("UNIFORM", (-9, 9))
_UNWRITTEN = Fill("VALUE", (-999,), "NORM")
_LARGE_SIZES = ((1000, 1000), (1_000_000, 4))  # columns and rows
_MOST_TRIES = 60  # for each signature, to reach its kernels
_FEW_VALUES = 32
_PERIOD = 13  # divides no block or tile, so that a wrong offset shows
_L2_OF_TEST_FRAMES = 32 << 20


class Sampler:
    """Finds valid calls of an operator by asking its generated tiling."""

    def __init__(self, operator: Operator) -> None:
        self._operator = operator
        program, entry = operator.program, operator.entry
        self._domains = read_domains(program, entry.domain if entry else {})
        self._prober = Prober(operator, self._domains)
        launching = {kernel.signature for kernel in program.kernels}
        search = Search(self._prober)
        found = {n: search.find(program.signatures[n]) for n in launching}
        self._forms = {n: form for n, form in sorted(found.items()) if form}
        if not self._forms:
            reason = f" ({self._prober.refusal})" if self._prober.refusal else ""
            raise ArgumentError(
                f"found no call of {program.name} to make an example of{reason}; "
                "give its attributes a `domain`"
            )
        self.disagrees = False  # with its reference, in a call that was run

    def small(self) -> tuple[Sample, ...]:
        """A call for each signature, with few and plain values, run once."""
        return tuple(self._run(case, "plain") for case in self._small_cases)

    def large(self) -> tuple[Sample, ...]:
        """A planned call for each kernel that one can be found for."""
        return tuple(_sample(prepare(self._operator, c), {}) for c in self._large_cases)

    def edges(self) -> tuple[Sample, ...]:
        """Small calls at the boundaries that the reference takes, run once. A few
        signatures get them all."""
        drafts: list[Draft] = []
        for number, form in self._forms.items():
            varied = (each for each, _ in self._variations(form, _LARGE_SIZES[:1]))
            modes = list(itertools.islice(varied, _MOST_TRIES))
            drafts += boundaries.to_run(self._prober, modes, number in self._deep)
        judged = (each for each in drafts if self._prober.has_answer(each[1]))
        return tuple(self._run(case, about) for about, case in judged)

    def planned(self) -> tuple[Sample, ...]:
        """Calls at the tiling's boundaries, on the chip of upstream's test frames."""
        operator = self._operator.on_platform(l2_bytes=_L2_OF_TEST_FRAMES)
        prober = Prober(operator, self._domains)
        drafts = [("plain", case) for case in self._small_cases]
        drafts += [("large", case) for case in self._large_cases]
        for number in self._deep:
            drafts += boundaries.to_plan(prober, self._forms[number])
        return tuple(_sample(prepare(operator, c), {}, about) for about, c in drafts)

    def refused(self) -> tuple[Sample, ...]:
        """Calls that the tiling refuses. Their outputs are those of a valid call."""
        form = next(iter(self._forms.values()))
        valid = _sample(prepare(self._operator, form.shaped(form.probe)), {})
        return tuple(
            _changed(valid, case, self._operator.program, about, reason)
            for about, case, reason in boundaries.to_refuse(self._prober, form)
        )

    @functools.cached_property
    def _small_cases(self) -> list[Case]:
        return [
            (
                case
                if self._prober.plan(case := form.sized(4, 2))
                else form.shaped(form.probe)
            )
            for form in self._forms.values()
        ]

    @functools.cached_property
    def _large_cases(self) -> list[Case]:
        cases = []
        for signature, form in self._forms.items():
            kernels = self._operator.program.kernels
            unreached: set[KernelFacts] = {
                k for k in kernels if k.signature == signature
            }
            tries = (f.sized(*size) for f, size in self._variations(form, _LARGE_SIZES))
            for case in itertools.islice(tries, _MOST_TRIES):
                reached = {launch.kernel for launch in self._prober.plan(case) or ()}
                if reached & unreached:
                    cases.append(case)
                if not (unreached := unreached - reached):
                    break
        return cases

    @functools.cached_property
    def _deep(self) -> list[int]:
        """The signatures of the narrowest elements and of the widest."""
        rows = self._operator.program.signatures
        by_size = sorted(self._forms, key=lambda n: sum(d.size for d in rows[n]))
        return sorted({by_size[0], by_size[-1]})

    def csv(self) -> str:
        """The cases of `dslc test`, with only what ops-blas's own files have."""
        program = self._operator.program
        outputs = [p.name for p in program.tensors if p.role == "out"]
        cases = []
        for case in generate_cases(self._operator, self._domains):
            is_ours = case.in_place or case.pointer_mode != "host"
            if is_ours or self._answers_by_convention(case):
                continue
            fills = {
                name: _UNWRITTEN if name in outputs else tensor.fill.for_upstream()
                for name, tensor in case.tensors.items()
                if tensor.fill != NULL
            }
            whole_chip = attrs.evolve(case, cores=None, ub_bytes=None)
            cases.append(whole_chip.with_tensors(fill=fills))
        lines = CaseFormat(program).as_file(cases).splitlines(keepends=True)
        return "".join(line for line in lines if not line.startswith("#"))

    def _answers_by_convention(self, case: Case) -> bool:
        """Whether a result is written with no look at a vector that is not empty.

        Versions of BLAS differ there, as on a norm with a negative increment.
        """
        (form,) = self._forms.values()
        launches, count = self._prober.plan(case), case.scalars.get(form.count or "")
        if not (launches and isinstance(count, int) and count > 0):
            return False
        return all(each.written for launch in launches for each in launch.operands)

    def _variations(
        self, form: Form, sizes: Sequence[tuple[int, int]]
    ) -> Iterator[tuple[Form, tuple[int, int]]]:
        scalars = {
            name: [form.recipes.get(name, value), *self._prober.choices[name][:3]]
            for name, value in form.case.scalars.items()
            if name != form.count
        }
        rules = {name: [rule, *BROADCASTS[:1]] for name, rule in form.rules.items()}
        options: list[Sequence[Any]] = [
            *scalars.values(),
            *rules.values(),
            *((None, name) for name in self._prober.optional),
            sizes,
        ]
        for *chosen, size in fewest_changes(options):
            varied = attrs.evolve(
                form.with_scalars(dict(zip(scalars, chosen, strict=False))),
                rules=dict(zip(rules, chosen[len(scalars) :], strict=False)),
            )
            toggled = filter(None, chosen[len(scalars) + len(rules) :])
            case = functools.reduce(self._prober.toggled, toggled, varied.case)
            yield attrs.evolve(varied, case=case), size

    def _run(self, case: Case, about: str) -> Sample:
        operator, prober = self._operator, self._prober
        fills = {
            name: _SMALL_INTEGERS
            for name, tensor in case.tensors.items()
            if "int" in tensor.dtype
            and tensor.fill.method not in (NULL.method, "SPECIAL")
            and prober.domain(name) == EVERYTHING
            and name not in operator.program.unit.index_tensors
        }
        case = case.with_tensors(fill=fills)
        planned = prepare(operator, case)
        made = make_arrays(case, planned)
        arrays = {name: array for name, array in made.items() if array is not None}
        for parameter in operator.program.tensors:
            for name in arrays.keys() & planned.names_of(parameter):
                if parameter.role == "out":
                    _values(arrays[name])[...] = 0
                elif case.tensors[parameter.name].fill.method != "SPECIAL":
                    self._simplify(parameter.name, arrays[name])
        before = {name: _listed(array) for name, array in arrays.items()}
        call = prepare(operator, case, arrays)
        reference = operator.reference
        expected = expected_results(reference, call) if reference else {}
        results = call.run()
        described = {}
        for name, array in arrays.items():
            dtype = call.binding.dtypes[parameter_name(name)]
            after = expected.get(name, results.get(name, array[None][:0]))
            standard = TOLERANCES.get(dtype.part.name)
            tolerance = Tolerance()
            if standard and not call.moves_only:
                tolerance = Tolerance(standard.rtol, standard.atol)
            if name in expected:
                self.disagrees |= results[name].shape != after.shape or not (
                    compare(results[name], after, exact=call.moves_only).passed
                )
            if name in results and after.shape != array.shape:  # zeros fill its room
                after = np.concatenate([after, np.zeros_like(array[len(after) :])])
            described[name] = Array(
                dtype, array.shape, before[name], _listed(after), tolerance
            )
        sample = _sample(call, described, about)
        return attrs.evolve(sample, cores=case.cores, ub_bytes=case.ub_bytes)

    def _simplify(self, name: str, array: NDArray[Any]) -> None:
        """Rounds floats to eighths, which read well, where that stays in the domain.

        Many values repeat, so that they can be written in a line.
        """
        if array.size > _FEW_VALUES:
            _values(array)[:] = np.resize(_values(array)[:_PERIOD], _values(array).size)
        if is_floating(array.dtype):
            values, domain = _values(array), self._prober.domain(name)
            rounded = np.round(widen(values) * 8) / 8
            fits = (rounded != 0) & (domain.low < rounded) & (rounded < domain.high)
            values[fits] = rounded[fits]


def _values(array: NDArray[Any]) -> NDArray[Any]:
    """A flat view of a contiguous array, in which a complex element is two values."""
    return parts(array).reshape(-1)


def _listed(array: NDArray[Any]) -> tuple[float, ...]:
    return tuple(widen(_values(array)).tolist())


def _sample(call: Call, with_values: dict[str, Array], about: str = "plain") -> Sample:
    dtypes = {p.name: call.binding.dtypes[p.name] for p in call.program.tensors}
    scalars = call.binding.scalars
    arrays = with_values or {
        name: Array(dtypes[parameter_name(name)], array.shape or ())
        for name, array in call.arrays.items()
        if array is not None
    }
    arrays |= {
        name: Array(dtypes[name], (len(items),), tuple(each.real for each in items))
        for name, items in scalars.items()
        if name in dtypes and isinstance(items, tuple)
    }
    launches = (
        Planned(
            launch.kernel,
            launch.max_tile,
            launch.tile,
            launch.shares,
            launch.cores,
            launch.main_sweep,
        )
        for launch in call.plan.launches
    )
    return Sample(dtypes, scalars, arrays, tuple(launches), about)


def _changed(
    valid: Sample, case: Case, program: Program, about: str, refusal: str
) -> Sample:
    """`valid`, with the inputs and the attributes of a case that has no plan."""
    scalars, arrays = {**valid.scalars, **case.scalars}, {}
    for parameter in program.tensors:
        name, dtype = parameter.name, valid.dtypes[parameter.name]
        shapes = case.tensors[name].each
        if parameter.on_host and isinstance(items := scalars[name], tuple):
            arrays[name] = Array(dtype, (len(items),))
        elif parameter.role == "out" or parameter.is_scalar:
            arrays |= valid.of(parameter)
        elif parameter.is_list:
            arrays |= {
                element_name(name, n): Array(dtype, s) for n, s in enumerate(shapes)
            }
        elif shapes and not parameter.on_host:
            arrays[name] = Array(dtype, shapes[0])
    return Sample(valid.dtypes, scalars, arrays, (), about, refusal=refusal)
