"""Makes one call of a folder, and says what is wrong with it."""

from collections.abc import Iterator, Mapping
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from dslc.lowering.diagnostics import CompileError
from dslc.lowering.dtypes import BY_NAME

from ..calling.calls import Call
from ..errors import ArgumentError
from ..folders.calls import POISON, FolderCall, poisoned
from ..folders.findings import Finding
from ..folders.folder import Model, Run, Tiled
from ..folders.nodes import node_of
from ..loading.folders import FolderOperator
from ..loading.operators import Operator
from ..loading.references import Reference, takes
from ..profiling import profile_call
from ..testing.cases import Case, prepare
from ..testing.fills import UNIFORM, Fill
from ..testing.judging import Judge, Verdict, differing
from ..testing.running import make_arrays

Arrays = Mapping[str, NDArray[Any]]

# Integers may be indices or divisors. A fault counts only if each of these shows one.
_INTEGERS = (Fill("UNIFORM", (1, 100)), Fill("VALUE", (1,)), Fill("VALUE", (0,)))


@attrs.frozen(kw_only=True)
class Trial:
    """What came of a call that tiling has accepted."""

    case: Case
    tiled: Tiled
    findings: tuple[Finding, ...]
    calls: int  # of the API
    verdicts: tuple[Verdict, ...] = ()

    @property
    def passed(self) -> bool:
        return not any(each.is_fault for each in self.findings)


@attrs.frozen(kw_only=True)
class Trials:
    """Cases are calls of `caller`: the folder itself, or what it is set against."""

    operator: FolderOperator
    caller: Operator
    reference: Reference | None = None
    precision: str = "auto"
    given: Arrays = attrs.Factory(dict)  # the contents of some inputs

    def plan(self, case: Case) -> tuple[Call, Tiled]:
        """Raises `ArgumentError` if either refuses, and `HostFault`."""
        call = prepare(self.caller, case, self.given)
        if isinstance(call, FolderCall):
            return call, call.tiled
        folder = self.operator.folder
        for p in call.program.attributes:
            is_known = any(p.name == each.name for each in folder.program.attributes)
            if not is_known and call.binding.scalars[p.name] != p.default:
                raise ArgumentError(f"the definition has no attribute `{p.name}`")
        facts = call.program, call.binding, call.arrays, call.lengths
        return call, folder.plan(node_of(folder.definition, *facts))

    def run(self, case: Case) -> Trial:
        """Also raises `BuildFailure`, and `CompileError` if the reference fails."""
        first: Trial | None = None
        failure: CompileError | None = None
        for each in self._with_integers(case):
            try:
                trial, has_ended = self._run(each)
            except CompileError as error:
                failure = failure or error
                continue
            if has_ended:
                return trial
            first = first or trial
        if first is None:
            assert failure is not None
            raise failure
        return first

    def microseconds(self, case: Case) -> tuple[float, float]:
        """The modelled times of the folder and of the caller, cold."""
        planned, tiled = self.plan(case)
        arrays = self._arrays(case, planned)
        timing = self.operator.folder.run(tiled, arrays, Model("cold")).timing
        assert timing is not None
        ours = profile_call(self._call(case, arrays)).cold()
        return timing.microseconds, ours.microseconds

    def _with_integers(self, case: Case) -> Iterator[Case]:
        names = [
            p.name
            for p in self.caller.program.tensors
            if p.role != "out" and not (p.on_host or p.name in self.given)
            if BY_NAME[case.tensors[p.name].dtype].category == "int"
            if case.tensors[p.name].fill == UNIFORM
        ]
        if not names or self.caller is not self.operator:
            yield case
        else:
            yield from (
                case.with_tensors(fill=dict.fromkeys(names, f)) for f in _INTEGERS
            )

    def _arrays(self, case: Case, planned: Call) -> dict[str, NDArray[Any]]:
        made = make_arrays(case, planned).items()
        return {n: self.given.get(n, array) for n, array in made if array is not None}

    def _call(self, case: Case, arrays: Arrays) -> Call:
        return prepare(self.caller, case, arrays)

    def _run(self, case: Case) -> tuple[Trial, bool]:
        """The trial, and whether the kernel ran to its end."""
        planned, tiled = self.plan(case)
        self._require_attributes(planned)
        arrays = self._arrays(case, planned)
        run = self.operator.folder.run(tiled, arrays)
        findings = [self._with_inference(each, tiled) for each in run.findings]
        verdicts = []
        if self.caller is not self.operator:
            findings += self._misshapen(tiled)
        if run.fault is None and self.reference is None:
            findings += self._unwritten(tiled, arrays, run)
        elif run.fault is None and self.reference is not None:
            call = self._call(case, arrays)
            judge = Judge(self.reference, call, case, self.precision)
            for name, expected in judge.expected.items():
                if (result := run.result(name)).shape != expected.shape:
                    summary = f"the kernel reports the shape {list(result.shape)} for"
                    wanted = f"`{name}`, and not {list(expected.shape)}"
                    findings.append(Finding("shape", f"{summary} {wanted}"))
                    continue
                verdict, wrong = judge.judge(name, result)
                verdicts.append(verdict)
                if wrong.size:
                    shown = _first_wrong(name, wrong[0], run.arrays, expected, arrays)
                    findings.append(_wrong_values(verdict, shown))
            findings += _changed_inputs(call, arrays, run)
        trial = Trial(
            case=case,
            tiled=tiled,
            findings=tuple(findings),
            calls=run.calls,
            verdicts=tuple(verdicts),
        )
        return trial, run.fault is None

    def _require_attributes(self, call: Call) -> None:
        """A reference that lacks an attribute can stand only for its default."""
        if self.reference is None or self.caller is not self.operator:
            return
        for p in call.program.attributes:
            is_stated = p.name not in self.operator.folder.definition.undecided
            is_changed = is_stated and call.binding.scalars[p.name] != p.default
            if is_changed and not takes(self.reference, p.name):
                raise ArgumentError(
                    f"the reference takes no `{p.name}`, and the call changes that"
                )

    def _with_inference(self, finding: Finding, tiled: Tiled) -> Finding:
        """The cause of an output's overrun may be the shape that it was given."""
        given = {slot.shape for own in tiled.node.inputs for slot in own}
        for name, _, shape, _ in tiled.node.results:
            is_doubted = self.caller is self.operator and shape not in given
            if is_doubted and finding.overrun_tensor == name:
                note = f"note:    `{name}` has the shape {list(shape or ())}; "
                note += "if that is too small, see shape inference"
                return attrs.evolve(finding, details=(*finding.details, note))
        return finding

    def _misshapen(self, tiled: Tiled) -> Iterator[Finding]:
        folder = self.operator.folder
        if not folder.definition.has_inference:
            return
        shapes = folder.infer(tiled.node)
        for slot, shape in zip(tiled.node.results, shapes, strict=True):
            if shape != slot.shape and {shape, slot.shape} != {(), (1,)}:
                summary = f"shape inference gives `{slot.name}` the shape {list(shape)}"
                yield Finding("shape", f"{summary}, and not {list(slot.shape or ())}")

    def _unwritten(self, tiled: Tiled, arrays: Arrays, run: Run) -> Iterator[Finding]:
        """Poison that stays may be a result, unless other poison stays there too."""
        read = {slot.name for own in tiled.node.inputs for slot in own}
        results = [slot.name for slot in tiled.node.results]
        results = [name for name in results if name not in {*read, *run.reported}]
        kept = {name: _same(run.arrays[name], arrays[name]) for name in results}
        if not any(each.any() for each in kept.values()):
            return
        other = {
            n: poisoned(arrays[n].shape, arrays[n].dtype, POISON - 1) for n in kept
        }
        again = self.operator.folder.run(tiled, {**arrays, **other})
        for name in kept if again.fault is None else ():
            at = np.flatnonzero(kept[name] & _same(again.arrays[name], other[name]))
            if at.size:
                shape = arrays[name].shape
                yield Finding(
                    "unwritten",
                    f"the kernel leaves elements of `{name}` as they were",
                    (
                        f"where:   {at.size:,} of {arrays[name].size:,} in "
                        f"{list(shape)}, the first at {_index(at[0], shape)}",
                        "help:    if shape inference overstates it, give its shape",
                    ),
                    is_fault=False,
                )


def _same(a: NDArray[Any], b: NDArray[Any]) -> NDArray[np.bool_]:
    same = np.ones(a.size, bool)
    same[differing(a, b)] = False
    return same


def _index(at: int, shape: tuple[int, ...]) -> list[int]:
    return list(map(int, np.unravel_index(at, shape)))


def _first_wrong(
    name: str, at: int, after: Arrays, expected: NDArray[Any], before: Arrays
) -> list[str]:
    shape = expected.shape
    got, wanted = np.ravel(after[name])[at], np.ravel(expected)[at]
    lines = [f"first:   {name}{_index(at, shape)} is {got!s}, and should be {wanted!s}"]
    alike = (n for n, a in before.items() if a.shape == shape and n != name)
    beside = [
        f"{n} = {np.ravel(before[n])[at]!s}"
        for n in alike
        if _is_input(n, before, after)
    ]
    return lines + [f"from:    {', '.join(beside[:4])}"] * bool(beside)


def _is_input(name: str, before: Arrays, after: Arrays) -> bool:
    return not differing(before[name], after[name]).size


def _wrong_values(verdict: Verdict, shown: list[str]) -> Finding:
    misses = {
        "exact": "differ from the reference",
        "standard": "miss the precision standard",
        "mere": "are too far off by MERE and MARE",
    }
    count = f"wrong:   {verdict.wrong:,} of {verdict.elements:,} elements"
    summary = f"{verdict.dtype} values of `{verdict.name}` {misses[verdict.rule]}"
    return Finding("wrong-value", summary, (count, *shown))


def _changed_inputs(call: Call, arrays: Arrays, run: Run) -> Iterator[Finding]:
    for name in arrays.keys() & run.arrays.keys() - set(call.written):
        if not _is_input(name, arrays, run.arrays):
            yield Finding("wrong-value", f"the kernel changes its input `{name}`")
