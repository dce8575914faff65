"""Chooses a folder's calls, makes them, and gathers what they show."""

import collections
import contextlib
import functools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import attrs

from dslc.lowering.diagnostics import CompileError
from dslc.lowering.dtypes import BY_NAME
from dslc.runtime.compiler import in_parallel

from ..errors import ArgumentError
from ..folders.building import BuildFailure
from ..folders.findings import Finding, HostFault
from ..folders.folder import Tiled
from ..testing.cases import Case, Status, prepare
from ..testing.domains import read_domains
from ..testing.forms import Form
from ..testing.generating import generate_cases
from ..testing.probing import Prober, Sweep
from ..testing.running import Outcome
from ..testing.searching import Search
from ..testing.shrinking import shrink
from .causes import Cause, Causes, size_of
from .exploring import Explorer, guessed, other_values, sweeps
from .sizes import Depth, elements, sizes
from .trials import Trial, Trials

Track = Callable[[Sequence[Any], str], Iterable[Any]]

_DEEP_ROWS = 2  # of different element sizes; they get all the large calls
_MODEST_ROWS = 6  # the rest get a few sizes
_MOST_API_CALLS = 500_000  # that a launch is expected to make
_MOST_SHRUNK = 4  # causes
_LARGEST_SHRUNK = 1 << 18  # elements
_TIMED_ROWS = 4
_EMPTY = "help:    aclnn launches nothing for an empty result, so this may never be met"
_OVERRUNS = ("out-of-bounds", "ub-overflow")
_MISSHAPEN = (
    "help:    the folder's aclnn layer, which is not run, may refuse these shapes; "
    "if it takes them, this is a fault"
)


class Planned(NamedTuple):
    case: Case
    tiled: Tiled
    series: int | None = None  # calls of one series differ only in size, and grow


class Times(NamedTuple):
    """Modelled, in microseconds."""

    case: Case
    folder: float
    source: float


@attrs.frozen(kw_only=True)
class Result:
    trials: Trials
    made: Sequence[Trial]
    causes: Sequence[Cause]
    left_out: Sequence[str]  # what was not checked, and why
    times: Sequence[Times]

    @property
    def passed(self) -> bool:
        return not any(cause.finding.is_fault for cause in self.causes)


class Checker:
    """`track` may show the progress through the items that it is given."""

    def __init__(self, trials: Trials, track: Track) -> None:
        self._trials, self._track = trials, track
        self._folder = trials.operator.folder
        self._causes = Causes()
        self._left_out: collections.Counter[str] = collections.Counter()
        self._notes: list[str] = []
        self._planned: list[Planned] = []
        self._shapes_matter = False
        self._is_chosen = False  # whether the calls are our choice, or the user's

    def check(self, case: Case | None) -> Result:
        """One case, or with None those that it finds. Raises if nothing can run."""
        self._is_chosen = case is None
        if case is None:
            self._explore()
        elif tiled := self._plan(case):
            self._planned.append(Planned(case, tiled))
        self._build()
        made = list(self._make())
        if self._is_blind and self._shapes_matter and self._folder.layout.has_aclnn:
            self._doubt_shapes()
        for cause in self._causes.listed()[:_MOST_SHRUNK] if case is None else ():
            self._shrink(cause)
        counted = (f"{n} of the calls: {why}" for why, n in self._left_out.items())
        left_out = [*self._notes, *counted]
        result = Result(
            trials=self._trials,
            made=made,
            causes=self._causes.listed(),
            left_out=left_out,
            times=list(self._times(made)),
        )
        if result.passed and not (
            made if case else any(t.tiled.instance for t in made)
        ):
            raise ArgumentError(
                f"found no call of {self._folder.definition.type} that runs; "
                "give one as NAME=VALUE...\n  " + "\n  ".join(left_out[:3])
            )
        return result

    def _leave_out(self, refusal: ArgumentError) -> None:
        """Refusals that differ only in numbers count under the first one's words."""
        kind = _without_numbers(str(refusal))
        alike = (why for why in self._left_out if _without_numbers(why) == kind)
        self._left_out[next(alike, str(refusal))] += 1

    def _plan(self, case: Case) -> Tiled | None:
        try:
            return self._trials.plan(case)[1]
        except HostFault as fault:
            self._add(fault.finding, case)
        except ArgumentError:
            if not self._is_chosen:
                raise
        return None

    def _add(self, finding: Finding, case: Case) -> None:
        is_empty = any(0 in shape for t in case.tensors.values() for shape in t.each)
        if is_empty and self._is_blind:
            details = (*finding.details, _EMPTY)
            finding = attrs.evolve(finding, details=details, is_fault=False)
        if names := ", ".join(f"`{name}`" for name in self._guesses(case)):
            note = f"note:    {names} guessed by dslc; if invalid, tiling should refuse"
            finding = attrs.evolve(finding, details=(*finding.details, note))
        self._causes.add(finding, case)

    def _doubt_shapes(self) -> None:
        """Host code may leave it to aclnn to refuse shapes that do not go together.

        A read past a tensor is the sign of those, and no overrun is then certain.
        """
        faults = [cause for cause in self._causes.listed() if cause.finding.is_fault]
        if any(cause.finding.reads_past_tensor for cause in faults):
            for cause in (c for c in faults if c.finding.kind in _OVERRUNS):
                details = (*cause.finding.details, _MISSHAPEN)
                cause.finding = attrs.evolve(
                    cause.finding, details=details, is_fault=False
                )

    def _guesses(self, case: Case) -> list[str]:
        return guessed(self._trials.operator, case) if self._is_blind else []

    @property
    def _is_blind(self) -> bool:
        """Whether only the folder's own checks say that a call is valid."""
        return self._is_chosen and self._trials.caller is self._trials.operator

    def _explore(self) -> None:
        if count := self._folder.definition.rows_left_out:
            self._notes.append(f"{count} of the rows: dslc lacks a dtype or a format")
        is_own = self._trials.caller is self._trials.operator
        widths: list[object] = []
        rows = self._own_forms() if is_own else self._source_forms()
        for number, forms in enumerate(rows):
            width = [BY_NAME[t.dtype].size for t in forms[0].case.tensors.values()]
            deep = width not in widths and len(widths) < _DEEP_ROWS
            widths += [width] * deep
            depth = Depth.FULL if deep else Depth(number < _MODEST_ROWS)
            for form in forms:
                is_flat = self._is_flat(form)
                self._shapes_matter |= not is_flat
                has_guesses = bool(self._guesses(form.shaped(form.probe)))
                for sweep in sweeps(form, is_flat, has_guesses):
                    self._follow(sweep, depth if form is forms[0] else Depth.BRIEF)
            if deep and is_own and (tiled := self._plan(empty := forms[0].sized(0))):
                self._planned.append(Planned(empty, tiled))
            for case in other_values(forms[0]) if deep and self._is_judged else ():
                if tiled := self._plan(case):
                    self._planned.append(Planned(case, tiled))

    @property
    def _is_judged(self) -> bool:
        """Whether its own calls have a reference."""
        return self._is_blind and self._trials.reference is not None

    def _own_forms(self) -> Iterator[list[Form]]:
        """For each row, its plainest form, and then for the first its other modes."""
        explorer, is_first = Explorer(self._trials.operator), True
        for signature in self._track(self._folder.program.signatures, "finding calls"):
            if form := explorer.find(signature):
                yield [form, *(explorer.modes(form) if is_first else ())]
                is_first = False
            elif explorer.fault:
                self._add(explorer.fault[1].finding, explorer.fault[0])
            else:
                why = explorer.refusal or "no call has a result"
                self._notes.append(f"the row {', '.join(map(str, signature))}: {why}")

    def _source_forms(self) -> Iterator[list[Form]]:
        """Also plans the source's own cases, but for those that need more than a plain
        call on the whole chip."""
        source = self._trials.caller
        domains = read_domains(
            source.program, source.entry.domain if source.entry else {}
        )
        for case in self._track(generate_cases(source, domains), "finding calls"):
            is_plain = not (case.cores or case.ub_bytes or case.in_place)
            is_aligned = not any(tensor.offset for tensor in case.tensors.values())
            if is_plain and is_aligned and case.expect == Status.SUCCESS:
                try:
                    self._planned.append(Planned(case, self._trials.plan(case)[1]))
                except HostFault as fault:
                    self._add(fault.finding, case)
                except ArgumentError as refusal:
                    self._leave_out(refusal)
        search = Search(Prober(source, domains))
        yield from ([f] for f in map(search.find, source.program.signatures) if f)

    def _is_flat(self, form: Form) -> bool:
        """Whether tiling cares only for the number of elements."""
        if len(form.axes) < 2:
            return True
        try:
            cases = form.sized(5 * 67), form.sized(67, 5)
            one, other = (self._trials.plan(case)[1] for case in cases)
        except ArgumentError:
            return False
        return (one.key, one.words) == (other.key, other.words)

    def _follow(self, sweep: Sweep, depth: Depth) -> None:
        """Plans a sweep's sizes. None is tried above half of one that has hung."""

        @functools.cache
        def plan(size: int) -> Tiled | None:
            hangs = (c for c in self._causes.listed() if c.finding.kind == "hang")
            case = sweep(size)
            if any(0 < size_of(each.case) <= 2 * size_of(case) for each in hangs):
                return None
            tiled = self._plan(case)
            return tiled if tiled and tiled.instance else None

        series, last = len(self._planned), None
        for size in sizes(plan, depth):
            if (case := sweep(size)) != last and (tiled := plan(size)):
                self._planned.append(Planned(last := case, tiled, series))

    def _build(self) -> None:
        """All kernels at once. Raises if none builds."""

        def build(instance: str) -> BuildFailure | None:
            try:
                self._folder.kernel(instance)
            except BuildFailure as failure:
                return failure
            return None

        texts = (each.tiled.instance for each in self._planned)
        instances = list(dict.fromkeys(filter(None, texts)))
        for _ in self._track([instances], f"building {len(instances)} kernels"):
            failures = in_parallel(build, instances)
            if failures and failures[0] and all(failures):
                raise failures[0]

    def _make(self) -> Iterator[Trial]:
        last: dict[int | None, Trial] = {}
        failure, judged = None, 0
        for case, tiled, series in self._track(self._planned, "running"):
            if series is not None and (before := last.get(series)):
                growth = elements(tiled) / elements(before.tiled)
                if before.calls * growth > _MOST_API_CALLS:
                    self._left_out["they would take too long to simulate"] += 1
                    continue
            try:
                last[series] = trial = self._trials.run(case)
            except BuildFailure as error:
                summary = "a kernel does not build for the simulator"
                self._causes.add(Finding("build", summary, tuple(error.errors)), case)
            except HostFault as fault:
                self._add(fault.finding, case)
            except CompileError as error:
                failure = failure or error
                self._left_out["the reference fails"] += 1
            except ArgumentError as refusal:
                self._leave_out(refusal)
            else:
                judged += bool(tiled.instance)
                for finding in {each.cause: each for each in trial.findings}.values():
                    self._add(finding, case)
                yield trial
        if failure and not judged:
            raise failure

    def _shrink(self, cause: Cause) -> None:
        wanted, shown = cause.finding.cause, {}
        is_of_kernel = cause.finding.kind not in ("build", "hang", "deadlock")
        if not (cause.finding.is_fault and is_of_kernel) or self._guesses(cause.case):
            return

        def run(case: Case) -> Outcome:
            with contextlib.suppress(ArgumentError, BuildFailure, CompileError):
                for finding in self._trials.run(case).findings:
                    if finding.is_fault and finding.cause == wanted:
                        shown[str(finding)] = finding
                        return Outcome(case=case, problem=str(finding))
            return Outcome(case=case)

        with contextlib.suppress(ArgumentError):
            launches = prepare(self._trials.caller, cause.case).plan.launches
            if size_of(cause.case) <= _LARGEST_SHRUNK:
                failed = Outcome(case=cause.case, problem="", launches=launches)
                smallest = shrink(self._trials.caller, failed, run)
                if smallest and smallest.problem:
                    cause.case, cause.finding = smallest.case, shown[smallest.problem]

    def _times(self, made: Sequence[Trial]) -> Iterator[Times]:
        """Of the largest sound call of each of the first rows."""
        if self._trials.caller is self._trials.operator:
            return
        sound = [trial for trial in made if trial.passed and trial.tiled.instance]
        rows = list(dict.fromkeys(trial.tiled.node.row for trial in sound))
        for row in rows[:_TIMED_ROWS]:
            own = (trial for trial in sound if trial.tiled.node.row == row)
            case = max(own, key=lambda trial: elements(trial.tiled)).case
            yield Times(case, *self._trials.microseconds(case))


def _without_numbers(refusal: str) -> str:
    return re.sub(r"(?<![A-Za-z\d])-?\d+", "N", refusal)
