"""Tunes one call from end to end: builds, searches, checks and saves."""

import contextlib
import functools
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import attrs
import numpy as np

from dslc.dsl.decorators import Entry
from dslc.lowering.chips import Chip
from dslc.lowering.diagnostics import Code, CompileError
from dslc.lowering.interface import Choice
from dslc.lowering.parameters import AttributeValue
from dslc.lowering.program import Program
from dslc.runtime.timing import L2State

from ..arrays import widen
from ..calling.backends import Backend
from ..calling.calls import Call
from ..calling.choices import size_of
from ..errors import ArgumentError
from ..loading import tuning_file
from ..loading.compiling import compile_with
from ..loading.operators import Operator, shrunk_platform
from ..profiling.running import expendable_arrays, measure, record
from .checking import check
from .search import SWEEPS, Search, Setting, Trial, fastest

# What a setting must gain over a simpler one. Less would be the timer's noise.
_LEAST_GAIN = {"sim": 0.01, "npu": 0.02}
_FINALISTS = 3


class Progress(Protocol):
    """Told what is going on, and what share of all the work has just been done."""

    def __call__(self, doing: str, done: float = 0.0, /) -> None: ...


@attrs.frozen
class Outcome:
    """What tuning a call came to."""

    call: str
    method: str
    settings: int  # how many were timed
    untuned: Trial
    tuned: Trial
    agrees_with: str
    path: Path

    @property
    def improved(self) -> bool:
        return self.tuned is not self.untuned


class Tuner:
    """Making one builds the operator untuned, and checks the tuning file."""

    def __init__(self, entry: Entry, chip: Chip, backend: Backend, l2: L2State) -> None:
        if l2 == "cold" and backend.name != "sim":
            raise ArgumentError(
                "only the model has a cold L2; choose the back end `sim`"
            )
        self._entry, self._chip, self._backend, self._l2 = entry, chip, backend, l2
        self._path = tuning_file.path_to_write(entry)
        tuning_file.read(self._path)
        tuning_file.check_writable(self._path)
        program = compile_with(entry, chip)
        if program.unit.has_steps:
            raise ArgumentError(
                f"{entry.name} cannot be tuned: it has a tensor list or launches in a "
                "loop, so its launches are steps of one, and a tuning file has no way "
                "to name a step"
            )
        self.untuned = self._built(program)
        if backend.name == "npu" and backend.cores < chip.cores:
            raise ArgumentError(
                f"this device has {backend.cores} of the {chip.cores} vector cores of "
                f"{chip.name}, and a tuning is for the whole chip; use a whole one, or "
                "the back end `sim`"
            )

    def tune(
        self, arguments: Mapping[str, Any], buffers: Sequence[int], progress: Progress
    ) -> Outcome:
        """`buffers` are the counts to try, besides those that the queues have."""
        call = self.untuned.prepare(**arguments)
        if not call.plan.launches:
            raise ArgumentError(
                "this call launches nothing, so there is nothing to tune"
            )
        with self._timer(call) as time:
            searches = self._search(arguments, buffers, time, progress)
            untuned = searches[0].attempt(Setting())
            count, tuned = 0, untuned
            for challenger, search in searches.items():
                trial = self._finalist(search)
                gain = 1 - trial.microseconds / tuned.microseconds
                if gain >= _LEAST_GAIN[self._backend.name]:
                    count, tuned = challenger, trial
        how = "measured" if self._backend.name == "npu" else "modelled"
        method = f"{how}, L2 {self._l2}"
        times = f"{tuned.microseconds:.2f} us, untuned {untuned.microseconds:.2f} us"
        words = _as_typed(call)
        records = [
            tuning_file.Record(self._entry.name, f"{times} ({method})", choice)
            for choice in self._choices(searches[count], tuned, count, words)
        ]
        progress("checking the winner")
        choices = tuple(each.choice for each in records)
        winner = self._built(compile_with(self._entry, self._chip, choices=choices))
        agrees_with = check(winner, self.untuned, arguments)
        tuning_file.add(self._path, records)
        progress("done", 1.0)
        settings = sum(len(search.trials) for search in searches.values())
        return Outcome(words, method, settings, untuned, tuned, agrees_with, self._path)

    def _built(self, program: Program) -> Operator:
        platform = shrunk_platform(self._chip, None, None)
        entry = self._entry
        return Operator(program, entry.reference, self._backend, platform, entry)

    @contextlib.contextmanager
    def _timer(self, call: Call) -> Iterator[Callable[[Call], float]]:
        """Times any call that has the same arguments."""
        with expendable_arrays(call) as addresses:
            if self._backend.name == "sim":
                yield lambda each: record(each, addresses).model(self._l2).microseconds
            else:
                yield lambda each: measure(each, addresses).microseconds

    def _search(
        self,
        arguments: Mapping[str, Any],
        buffers: Sequence[int],
        time: Callable[[Call], float],
        progress: Progress,
    ) -> dict[int, Search]:
        """By count of buffers, from 0 for the operator as it is written."""
        programs = {0: self.untuned.program, **self._with_buffers(buffers)}
        share = 1 / (len(programs) * (SWEEPS + 1) + 1)
        searches: dict[int, Search] = {}
        for count, program in programs.items():
            title = f"buffers={count}" if count else "as written"
            progress(f"{title}: building")
            operator = self._built(program) if count else self.untuned
            doing = f"{title}: timing"
            progress(doing, share)
            prepare = functools.partial(_prepare, operator, arguments)
            if count and _layouts(prepare(Setting())) != _layouts(
                searches[0].prepare(Setting())
            ):  # a choice cannot change the layout, as when rows no longer fit
                progress(doing, share * SWEEPS)
                continue
            advance = functools.partial(_advance, progress, doing, share)
            searches[count] = Search(prepare, time, advance)
            searches[count].run(self._chip.cores)
        return searches

    def _with_buffers(self, counts: Sequence[int]) -> dict[int, Program]:
        """The programs that fit UB, and are not the untuned one over again."""
        programs = {}
        for count in counts:
            try:
                program = compile_with(self._entry, self._chip, buffers=count)
            except CompileError as failure:
                if failure.code != Code.UB_OVERFLOW:
                    raise
            else:
                if program.files != self.untuned.program.files:
                    programs[count] = program
        return programs

    def _finalist(self, search: Search) -> Trial:
        """On a device the best few run again, since the least of many noisy times is
        too low."""
        if self._backend.name == "sim":
            return fastest(search.trials)
        best = sorted(search.trials, key=lambda trial: trial.microseconds)[:_FINALISTS]
        return fastest(attrs.evolve(t, microseconds=search.time(t.call)) for t in best)

    def _choices(
        self, search: Search, trial: Trial, buffers: int, call: str
    ) -> Iterator[Choice]:
        for number, launch in enumerate(trial.call.plan.launches):
            # The launch's own figures read best, but asking for them may give others.
            setting = Setting(launch.cores, launch.tile)
            if search.prepare(setting).plan.launches[number] != launch:
                setting = trial.setting
            yield Choice(
                chip=self._chip,
                call=call,
                key=launch.key,
                layout=launch.layout,
                digest=launch.kernel.digest,
                size=size_of(launch),
                cores=setting.cores,
                tile=setting.tile,
                buffers=buffers,
            )


def _prepare(operator: Operator, arguments: Mapping[str, Any], asked: Setting) -> Call:
    cores = {"cores": asked.cores, "exact_cores": True} if asked.cores else {}
    return operator.on_platform(tile=asked.tile, **cores).prepare(**arguments)


def _advance(progress: Progress, doing: str, share: float, sweeps: float) -> None:
    progress(doing, share * sweeps)


def _layouts(call: Call) -> list[tuple[str, str]]:
    return [(each.kernel.layout, each.kernel.digest) for each in call.plan.launches]


def _typed(value: AttributeValue) -> str:
    if isinstance(value, tuple):
        return ",".join(map(_typed, value)) or "[]"
    return shlex.quote(value) if isinstance(value, str) else str(value).strip("()")


def _as_typed(call: Call) -> str:
    """The arguments as `dslc tune` takes them."""
    values = {name: _typed(value) for name, value in call.binding.scalars.items()}
    numbers = {p.name for p in call.program.tensors if p.is_scalar}
    for name, array in call.arrays.items():
        if array is None:
            values[name] = _typed(None)
        elif name in numbers and isinstance(array, np.ndarray):
            values[name] = _typed(widen(array).item())
        else:
            shape = ":" + "x".join(map(str, array.shape)) if array.shape else "[]"
            values[name] = f"{array.dtype.name}{shape}"
    return " ".join(f"{p.name}={values[p.name]}" for p in call.program.parameters)
