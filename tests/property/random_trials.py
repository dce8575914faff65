"""Builds random programs, calls them, and holds the results against the model.

    PYTHONPATH=tests python tests/property/random_trials.py 0 2000

runs programs 0 to 1999 on both chips. A failure names its program, which runs alone
with its number and the next; `--show` prints it.
"""

import collections
import functools
import random
import re
import sys
import textwrap
from pathlib import Path
from unittest import mock

import attrs
import model_language as model
import numpy as np
from model_values import numpy_dtype
from random_bodies import indented
from random_data import STYLES, random_array
from random_programs import FAMILY, random_program
from trial_command import parser_for, run_command

import dslc
from dslc.lowering.diagnostics import Code
from dslc.lowering.limits import MAX_PARAMETERS
from dslc.runtime.simulator import generated_units
from support import A950, SOCS
from support.operators import shrunk

CALLS = 3  # of each program on each chip
TOO_LARGE = "programs refused as too large for UB, by chip"
_UB_BYTES = (4096, 8192, 16384, 24576, 49152, 98304, None)  # None: the chip's own
_ERRORS = (dslc.CompileError, dslc.ToolchainError, dslc.ArgumentError, dslc.KernelFault)


def parameters_of(programs):
    """Tensors come first, and an operator's outputs after its inputs."""
    merged = {name: kind for p in programs for name, kind in p.parameters.items()}
    merged["which"] = "dl.int32" if programs[0].is_routine else "int"
    roles = ("dl.In[", "dl.InOut[", "dl.Out[", "")
    ranks = {k: [v.startswith(r) for r in roles].index(True) for k, v in merged.items()}
    return {name: merged[name] for name in sorted(merged, key=ranks.get)}


def batches(programs):
    """Building is slow, so programs share an entry while their parameters fit."""
    batch = []
    for program in programs:
        if batch and len(parameters_of([*batch, program])) > MAX_PARAMETERS:
            yield batch
            batch = []
        batch.append(program)
    if batch:
        yield batch


def source_of(programs):
    """One entry, in which the attribute `which` picks a program."""
    parameters, body = parameters_of(programs), []
    for program in programs:
        unused = [
            f"{name}.shape = (0,)"
            for name, kind in parameters.items()
            if kind.startswith("dl.Out[")
            and not (name in program.parameters or program.is_routine)
        ]
        body += [f"{'elif' if body else 'if'} which == {program.number}:"]
        body += indented(unused + program.lines)
    entry = 'routine("aclblasTrial")' if programs[0].is_routine else 'operator("Trial")'
    listed = [f"{name}: {kind}," for name, kind in parameters.items()]
    head = ["import dslc.dsl as dl", f"@dl.{entry}", "def trial(", *indented(listed)]
    return "\n".join([*head, ") -> None:", *indented(body), ""])


class Trial:
    """One call of one program, and what the model expects of it.

    `refusal` matches the error that the call may get, and with `must_refuse` has to.
    """

    def __init__(self, program, seed):
        self.program, chance = program, random.Random(seed)
        self.attributes, shapes, self.same = program.draw(chance)
        self.misfit = None if self.same else program.draw_misfit(chance, shapes)
        self.cores = chance.choice([1, 2, 3, 5, 8, 13, 40])
        self.ub_bytes = chance.choice(_UB_BYTES)
        self._generator = np.random.default_rng(chance.getrandbits(32))
        self._style = chance.choice(STYLES)
        self.memories = {}
        reasons = ["broadcast|number of columns"] * bool(self.misfit)
        try:
            with np.errstate(all="ignore"):
                self._model(shapes)
        except model.Overflow:
            reasons.append("64 bits")
        self.must_refuse = bool(reasons)
        if any(memory.has_meeting for memory in self.memories.values()):
            reasons.append("overlap|overwrite each other")
        self.refusal = "|".join(reasons)

    def _tensor(self, operand, shape):
        """One array that is passed twice has one memory."""
        name = self.same[0] if self.same and operand.name in self.same else operand.name
        if name not in self.memories:
            array = random_array(self._generator, self._style, operand.dtype, shape)
            self.memories[name] = model.Memory(array)
        return model.Tensor.of(operand.name, self.memories[name])

    def _model(self, shapes):
        def default_shape():
            return np.broadcast_shapes(*shapes.values())

        names = {"dl": model.Language(), "int": model.HostInt, **self.attributes}
        for each in self.program.operands:
            make = functools.partial(self._tensor, each)
            names[each.name] = (
                make(shapes[each.name])
                if each.name in shapes
                else model.Output(make, default_shape)
            )
        exec("\n".join(self.program.lines), names)

    def run(self, operator, parameters):
        """The arrays after the call. UB grows until the smallest tile fits."""
        arrays = {name: memory.before.copy() for name, memory in self.memories.items()}
        arguments = {name: _idle(kind) for name, kind in parameters.items()}
        arguments |= {each.name: None for each in self.program.operands}
        arguments |= {**arrays, **self.attributes, "which": self.program.number}
        if self.same:
            arguments[self.same[1]] = arrays[self.same[0]]
        if self.misfit:
            name, shape = self.misfit
            arguments[name] = arrays[name].reshape(shape)
        while True:
            ub_bytes = self.ub_bytes or operator.machine.platform.ub_bytes
            try:
                shrunk(operator, self.cores, ub_bytes)(**arguments)
                return arrays
            except dslc.ArgumentError as error:
                if "UB" not in str(error) or self.ub_bytes is None:
                    raise
                self.ub_bytes = _UB_BYTES[_UB_BYTES.index(self.ub_bytes) + 1]

    def faults(self, arrays, tally):
        if self.must_refuse:
            yield f"the call was accepted, and not refused with `{self.refusal}`"
            return
        for name, memory in self.memories.items():
            with np.errstate(all="ignore"):
                fault = model.judge(memory, arrays[name], tally)
            if fault:
                yield f"`{name}`: {fault}"

    def __str__(self):
        shapes = {name: memory.before.shape for name, memory in self.memories.items()}
        shapes.update([self.misfit] * bool(self.misfit))
        same = f", {' is '.join(self.same)}" if self.same else ""
        return (
            f"{self.cores} cores, UB {self.ub_bytes}, {self.attributes} {shapes}{same}"
        )


def _idle(annotation):
    """An argument for a parameter that only other programs use."""
    role, _, dtype = annotation.removesuffix("]").partition("[dl.")
    if role not in ("dl.In", "dl.InOut", "dl.Out"):
        return 0
    return np.zeros((0,) if role == "dl.Out" else (), numpy_dtype(dtype))


class Campaign:
    """Collects a count of what ran in `tally`, and descriptions in `failures`."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.tally = collections.Counter()
        self.failures = []

    def run(self, numbers, socs=SOCS):
        """`numbers` are of one family. Now and then it runs in the staged form too."""
        for soc in socs:
            staged = numbers[0] // FAMILY % 8 == 4 * SOCS.index(soc)
            self.run_on(numbers, soc, staged)

    def run_on(self, numbers, soc, staged=False):
        """With `staged`, that form must agree."""
        programs = map(random_program, numbers)
        programs = [p for p in programs if soc == A950 or not p.needs_950]
        for program in programs:
            if program.is_carrying:
                self._expect_no_compile(program, soc)
        for batch in batches(p for p in programs if not p.is_carrying):
            self._run_batch(batch, soc, staged)

    def _expect_no_compile(self, program, soc):
        self.tally[f"programs on {soc}"] += 1
        try:
            self._load(f"program_{program.number}", source_of([program]), soc)
        except _ERRORS as error:
            if getattr(error, "code", "") == Code.MISPLACED and "carried" in str(error):
                self.tally["programs refused for a carried name, by chip"] += 1
            else:
                self._fail(program, soc, str(error))
        else:
            self._fail(program, soc, "it compiles, though it carries a name")

    def _load(self, name, source, soc):
        path = self.folder / f"{name}_{soc}.py"
        path.write_text(source, "utf-8")
        return load_strictly(path, soc)

    def _run_batch(self, batch, soc, staged):
        name = f"programs_{batch[0].number}_{batch[-1].number}"
        try:
            operators = [self._load(name, source_of(batch), soc)]
            compiled = operators[0].program
            if staged:
                operators.append(self._load(f"{name}_staged", compiled.staged(), soc))
        except _ERRORS as error:
            if len(batch) == 1 and getattr(error, "code", "") == Code.UB_OVERFLOW:
                self.tally[TOO_LARGE] += 1
                return
            if len(batch) == 1:
                self._fail(batch[0], soc, str(error))
                return
            before = self._setbacks()
            for program in batch:
                self._run_batch([program], soc, staged)
            if self._setbacks() == before:
                self._fail(batch[0], soc, f"only with the programs after it: {error}")
            return
        for program in batch:
            self.tally[f"programs on {soc}"] += 1
            self.tally["programs also in the staged form, by chip"] += staged
            for call in range(CALLS):
                trial = Trial(program, f"{program.number} {soc} {call}")
                if fault := self._try(trial, operators, parameters_of(batch)):
                    self._fail(program, soc, f"{fault}\nwith {trial}")
                    break

    def _setbacks(self):
        return len(self.failures) + self.tally[TOO_LARGE]

    def _try(self, trial, operators, parameters):
        self.tally["calls"] += 1
        try:
            arrays, *again = (trial.run(each, parameters) for each in operators)
        except _ERRORS as error:
            is_refusal = isinstance(error, dslc.ArgumentError) and trial.refusal
            if is_refusal and (found := re.search(trial.refusal, str(error))):
                self.tally[f"calls refused with `{found[0]}`"] += 1
                return ""
            return f"{type(error).__name__}: {error}"
        self.tally["calls that ran with one array passed twice"] += bool(trial.same)
        faults = list(trial.faults(arrays, self.tally))
        faults += [
            f"`{name}` has other bits in the staged form"
            for others in again
            for name in arrays
            if _bits(arrays[name]) != _bits(others[name])
        ]
        return "\n".join(faults)

    def _fail(self, program, soc, text):
        details = textwrap.indent(text[:2000], "  ")
        self.failures.append(f"program {program.number} on {soc}:\n{details}")


def load_strictly(path, soc):
    """Builds with warnings as errors."""

    def units(files):
        flags = ("-Wall", "-Wextra", "-Werror")
        return [attrs.evolve(u, flags=u.flags + flags) for u in generated_units(files)]

    with mock.patch("dslc.runtime.simulator.generated_units", units):
        return dslc.load(path, soc=soc, backend="sim")


def _bits(array):
    """Which NaN a sum of two of them gives is left open."""
    is_nan = array != array
    return is_nan.tobytes(), array[~is_nan].tobytes()


def main():
    options = parser_for(__doc__).parse_args()
    return run_command(
        options, lambda n: source_of([random_program(n)]), Campaign, FAMILY
    )


if __name__ == "__main__":
    sys.exit(main())
