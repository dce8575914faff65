"""Builds random array programs, calls them, and holds the results against NumPy.

    PYTHONPATH=tests python tests/property/array_trials.py 0 2000

runs programs 0 to 1999 on both chips. A failure names its program, which runs alone
with its number and the next; `--show` prints it. Those from 10000 on also have indices,
scans, sorts, windows and loops.
"""

import collections
import functools
import random
import re
import sys
import textwrap
import traceback
from pathlib import Path
from unittest import mock

import numpy as np
from array_model import Model, Unjudged
from array_programs import FAMILY, array_program, outputs, parameters, perform
from index_programs import FIRST, index_program
from model_values import numpy_dtype
from random_bodies import indented
from random_trials import load_strictly
from trial_command import parser_for, run_command

import dslc
from dslc.loading import compiling
from dslc.loading.modules import find_entry
from dslc.lowering.chips import find_chip
from dslc.lowering.passes.verify import verify
from support import SOCS
from support.operators import shrunk

_BUDGETS = (12, 60, 400, 3000, 12_000)  # a call for each: about so many elements
_UB_BYTES = (4096, 8192, 16384, 24576, 49152, 98304)


def program_of(number):
    return array_program(number) if number < FIRST else index_program(number)


def source_of(programs):
    """One entry, in which the attribute `which` picks a program."""
    kinds, body = parameters(programs[0].dtype) | {"which": "int"}, []
    written = outputs(programs[0].dtype)
    for program in programs:
        unused = [
            f"{name}.shape = (0,)"
            for name in written
            if not any(line.startswith(f"{name}.") for line in program.lines)
        ]
        body += [f"{'elif' if body else 'if'} which == {program.number}:"]
        body += indented(unused + program.lines)
    body += ["else:", *indented(f"{name}[...] = False" for name in [*written, "z"])]
    listed = indented(f"{name}: {kind}," for name, kind in kinds.items())
    head = ["import dslc.dsl as dl", '@dl.operator("Trial")', "def trial(", *listed]
    return "\n".join([*head, ") -> None:", *indented(body), ""])


class Call:
    """Arguments for a program, and NumPy's results for them or its `objection`."""

    def __init__(self, program, chance, budget):
        self.kinds = parameters(program.dtype)
        self.arguments, self.objection = {"which": program.number}, None
        self.cores = chance.choice([1, 2, 3, 5, 8])
        self.ub_bytes = chance.choice(_UB_BYTES[:4])
        model = Model(outputs(program.dtype), budget)
        for step in program.steps:
            try:
                perform(step, chance, model, self.arguments)
            except (ValueError, IndexError, TypeError, ZeroDivisionError) as error:
                if not isinstance(step, str) or isinstance(error, TypeError):
                    raise Unjudged from error
                self.objection = error
                break
        self.expected = {
            name: model.names[name]
            for name, kind in self.kinds.items()
            if "Out[" in kind and name in model.names
        }

    def results(self, operator, shares=None):
        arguments, written = {}, []
        for name, kind in self.kinds.items():
            role, _, dtype = kind.removesuffix("]").partition("[dl.")
            written += [name] * role.endswith("Out")
            if role in ("dl.In", "dl.InOut"):
                idle = np.zeros((), numpy_dtype(dtype))
                arguments[name] = self.arguments.get(name, idle).copy()
            elif role != "dl.Out":
                arguments[name] = self.arguments.get(name, kind == "int" and 0)
        if shares:
            arguments["y"] = arguments[shares]
        results = operator(**arguments, which=self.arguments["which"])
        return dict(zip(written, results, strict=True))

    def shrunk_results(self, operator):
        """UB grows until the smallest tile fits."""
        while True:
            try:
                return self.results(shrunk(operator, self.cores, self.ub_bytes))
            except dslc.ArgumentError as error:
                if (
                    "UB is too small" not in str(error)
                    or self.ub_bytes == _UB_BYTES[-1]
                ):
                    raise
                self.ub_bytes = _UB_BYTES[_UB_BYTES.index(self.ub_bytes) + 1]

    def _may_share(self):
        """Then the call is refused, or gives the same results."""
        x, y = self.arguments.get("x0"), self.expected.get("y")
        return x is not None and y is not None and x.shape == y.shape

    def fault(self, operator):
        runs = {"whole": self.results, "shrunk": self.shrunk_results}
        if self._may_share():
            runs["with `y` in `x0`"] = lambda op: self.results(
                shrunk(op, 3, _UB_BYTES[-1]), "x0"
            )
        for chip, run in runs.items():
            try:
                results = run(operator)
            except (dslc.ArgumentError, dslc.KernelFault) as error:
                if self.objection and isinstance(error, dslc.ArgumentError):
                    return ""
                if "`y` in" in chip and re.search("overlap|overwrite", str(error)):
                    return ""
                return f"{chip}: {type(error).__name__}: {error}"
            if self.objection:
                return f"the call was accepted, though NumPy says: {self.objection}"
            for name, expected in self.expected.items():
                got = results[name]
                if got.shape != expected.shape:
                    return f"`{name}` has shape {got.shape}, not {expected.shape}"
                if len(wrong := np.argwhere(got != expected)):
                    at = tuple(wrong[0].tolist())
                    return (
                        f"{chip}: {len(wrong)} of {got.shape} in `{name}` are wrong:"
                        f" {got[at]} at {at}, not {expected[at]}"
                    )
        return ""

    def __str__(self):
        given = {k: getattr(v, "shape", v) for k, v in self.arguments.items()}
        return f"{given}, shrunk to {self.cores} cores and UB {self.ub_bytes}"


def calls_of(program):
    """Some that NumPy accepts, and at most two that it does not."""
    chance, refused = random.Random(f"calls {program.number}"), []
    for budget in _BUDGETS + (200_000,) * (program.number % 8 == 0):
        for attempt in range(40):
            try:
                call = Call(program, chance, budget if attempt < 25 else 200)
            except Unjudged:
                continue
            if not call.objection:
                yield call
                break
            refused.append(call)
    yield from refused[:2]


class Campaign:
    """Collects a count of what ran in `tally`, and descriptions in `failures`."""

    def __init__(self, folder, builds=True):
        self.folder, self.builds = Path(folder), builds
        self.tally = collections.Counter()
        self.failures = []

    def run(self, numbers, socs=SOCS):
        """`numbers` are of one family."""
        programs = [program_of(number) for number in numbers]
        calls = {p.number: list(calls_of(p)) if self.builds else [] for p in programs}
        for soc in socs:
            self._run_batch(programs, calls, soc)

    def _load(self, batch, soc, builds):
        path = self.folder / f"arrays_{batch[0].number}_{len(batch)}_{soc}.py"
        path.write_text(source_of(batch), "utf-8")
        verified = functools.partial(compiling.Options, observe=verify)
        with mock.patch.object(compiling, "Options", verified):
            if not builds:
                return compiling.compile_entry(find_entry(str(path)), find_chip(soc))
            return load_strictly(path, soc)

    def _run_batch(self, batch, calls, soc):
        try:
            operator = self._load(batch, soc, self.builds)
        except Exception as error:
            self._narrow(batch, calls, soc, error)
            return
        for program in batch:
            for call in calls[program.number]:
                if fault := call.fault(operator):
                    self._fail(program, soc, f"{fault}\nwith {call}")
                    break
                self.tally["calls refused" if call.objection else "calls right"] += 1
            else:
                ran = any(not call.objection for call in calls[program.number])
                self.tally[
                    f"programs {'right' if ran else 'only compiled'} on {soc}"
                ] += 1

    def _narrow(self, batch, calls, soc, error):
        """Finds the programs that do not build, and runs the others."""
        if len(batch) == 1:
            is_told = isinstance(error, dslc.CompileError | dslc.ToolchainError)
            lines = traceback.format_exception(error, limit=-4)
            self._fail(batch[0], soc, str(error) if is_told else "".join(lines))
            return
        sound = []
        for program in batch:
            try:
                self._load([program], soc, builds=False)
                sound.append(program)
            except Exception as own:
                self._narrow([program], calls, soc, own)
        half = len(batch) // 2
        for part in [sound] if sound != batch else [batch[:half], batch[half:]]:
            if part:
                self._run_batch(part, calls, soc)

    def _fail(self, program, soc, text):
        details = textwrap.indent("\n".join([*program.lines, text[:1500]]), "  ")
        title = f"program {program.number} ({program.dtype}) on {soc}"
        self.failures.append(f"{title}:\n{details}")


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--no-build", action="store_true", help="stop before the C++")
    options = parser.parse_args()
    campaign = functools.partial(Campaign, builds=not options.no_build)
    return run_command(options, lambda n: source_of([program_of(n)]), campaign, FAMILY)


if __name__ == "__main__":
    sys.exit(main())
