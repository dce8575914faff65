"""The calls that an export's example, unit tests and design document are made from."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from dslc.lowering.export.job import Array, Planned, Sample, Tolerance
from dslc.lowering.interface import KernelFacts
from dslc.lowering.parameters import parameter_name

from ..arrays import is_floating, parts, widen
from ..calling.calls import Call
from ..errors import ArgumentError
from ..loading.operators import Operator
from ..loading.references import expected_results
from ..precision import TOLERANCES, compare
from ..testing.case_files import CaseFormat
from ..testing.cases import Case, prepare
from ..testing.domains import EVERYTHING, read_domains
from ..testing.fills import NULL, Fill
from ..testing.forms import BROADCASTS, Form
from ..testing.generating import generate_cases
from ..testing.probing import Prober, fewest_changes
from ..testing.running import make_arrays
from ..testing.searching import Search

_SMALL_INTEGERS = Fill("UNIFORM", (-9, 9))
_UNWRITTEN = Fill("VALUE", (-999,), "NORM")
_LARGE_SIZES = ((1000, 1000), (1_000_000, 4))  # columns and rows
_MOST_TRIES = 60  # for each signature, to reach its kernels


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
        cases = (
            (
                case
                if self._prober.plan(case := form.sized(4, 2))
                else form.shaped(form.probe)
            )
            for form in self._forms.values()
        )
        return tuple(map(self._run, cases))

    def large(self) -> tuple[Sample, ...]:
        """A planned call for each kernel that one can be found for."""
        samples = []
        for signature, form in self._forms.items():
            kernels = self._operator.program.kernels
            unreached: set[KernelFacts] = {
                k for k in kernels if k.signature == signature
            }
            for case in itertools.islice(self._variations(form), _MOST_TRIES):
                reached = {launch.kernel for launch in self._prober.plan(case) or ()}
                if reached & unreached:
                    samples.append(_sample(prepare(self._operator, case), {}))
                if not (unreached := unreached - reached):
                    break
        return tuple(samples)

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

    def _variations(self, form: Form) -> Iterator[Case]:
        scalars = {
            name: [form.recipes.get(name, value), *self._prober.choices[name][:3]]
            for name, value in form.case.scalars.items()
            if name != form.count
        }
        rules = {name: [rule, *BROADCASTS[:1]] for name, rule in form.rules.items()}
        options: list[Sequence[Any]] = [
            *scalars.values(),
            *rules.values(),
            _LARGE_SIZES,
        ]
        for *chosen, size in fewest_changes(options):
            varied = attrs.evolve(
                form.with_scalars(dict(zip(scalars, chosen, strict=False))),
                rules=dict(zip(rules, chosen[len(scalars) :], strict=True)),
            )
            yield varied.sized(*size)

    def _run(self, case: Case) -> Sample:
        operator, prober = self._operator, self._prober
        fills = {
            name: _SMALL_INTEGERS
            for name, tensor in case.tensors.items()
            if "int" in tensor.dtype
            and tensor.fill != NULL
            and prober.domain(name) == EVERYTHING
        }
        case = case.with_tensors(fill=fills)
        planned = prepare(operator, case)
        made = make_arrays(case, planned)
        arrays = {name: array for name, array in made.items() if array is not None}
        for parameter in operator.program.tensors:
            for name in arrays.keys() & planned.names_of(parameter):
                if parameter.role == "out":
                    _values(arrays[name])[...] = 0
                else:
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
                verdict = compare(results[name], after, exact=call.moves_only)
                self.disagrees |= not verdict.passed
            described[name] = Array(
                dtype, array.shape, before[name], _listed(after), tolerance
            )
        return _sample(call, described)

    def _simplify(self, name: str, array: NDArray[Any]) -> None:
        """Rounds floats to eighths, which read well, where that stays in the domain."""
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


def _sample(call: Call, with_values: dict[str, Array]) -> Sample:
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
    return Sample(dtypes, scalars, arrays, tuple(launches))
