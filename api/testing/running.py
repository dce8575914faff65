"""Runs one case between guard bytes, and says what came of it."""

import math
from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from dslc.lowering.diagnostics import CompileError
from dslc.lowering.parameters import parameter_name
from dslc.runtime.acl import Direction
from dslc.runtime.errors import AclError, KernelFault

from ..arrays import numpy_dtype
from ..calling.abi import Launch
from ..calling.backends import Backend
from ..calling.calls import Call
from ..calling.device import allocate
from ..calling.placement import index_extents, needed_bytes
from ..errors import ArgumentError
from ..loading.operators import Operator
from ..loading.references import Reference
from .blas import call_routine
from .cases import Case, Status, prepare
from .fills import NULL, make_array
from .in_place import refusal_in_place, shared, sources
from .judging import Judge, Verdict, differing
from .mistakes import Mistake, describe_mistake, untouched

_GUARD_BYTES = 512  # which keeps an array at offset 0 as aligned as any chip wants
_POISON = 0x7B  # as a float of any width, far from every likely result
_LONGEST_UNUSED = 1 << 16


@attrs.frozen(kw_only=True)
class Outcome:
    """What came of a case. `problem` is None if it passed."""

    case: Case
    problem: str | None = None
    mistake: Mistake | None = None  # the first wrong element, if that is the problem
    launches: tuple[Launch, ...] = ()
    verdicts: tuple[Verdict, ...] = ()
    memory_bytes: int = 0  # of the tensors and the workspace
    smallest: "Outcome | None" = None  # the smallest size found that also fails
    command: str = ""  # repeats a failure
    refusal: str | None = None  # of a call in place, which is no failure

    @property
    def passed(self) -> bool:
        return self.problem is None


class _Guarded:
    """A copy of a host array on the device.

    An array that is written has guard bytes after it. One that is only read ends with
    its allocation, where the simulator sees a read that goes too far.
    """

    def __init__(
        self, backend: Backend, host: NDArray[Any], offset: int, written: bool
    ) -> None:
        self._start = _GUARD_BYTES * written + offset * host.itemsize
        self._end = self._start + host.nbytes
        self._bytes = allocate(backend, self._end + _GUARD_BYTES * written, np.uint8)
        self.address = self._bytes.pointer + self._start
        before = np.full(self._start, ~_POISON & 0xFF, np.uint8)
        after = before[: _GUARD_BYTES * written]
        target = self._bytes.pointer
        for part in (before, np.ravel(host), after):
            backend.acl.copy(target, part.ctypes.data, part.nbytes, Direction.TO_DEVICE)
            target += part.nbytes

    def fetch(self, like: NDArray[Any]) -> tuple[NDArray[Any], str | None]:
        """The array as it is now, and where a guard byte has changed, if one has."""
        data = self._bytes.numpy()
        array = data[self._start : self._end].view(like.dtype)
        before, after = (
            np.flatnonzero(guard != ~_POISON & 0xFF)
            for guard in (data[: self._start][::-1], data[self._end :])
        )
        damage = None
        if before.size:
            damage = f"byte {before[0] + 1} before its start"
        elif after.size:
            damage = f"byte {after[0] + 1} past its end"
        return array.reshape(like.shape), damage


def run_case(
    operator: Operator, reference: Reference, case: Case, precision: str
) -> Outcome:
    """Whatever is wrong with the operator or its reference is the outcome's problem."""
    try:
        planned = prepare(operator, case)
    except ArgumentError as refusal:
        return _without_launch(operator, case, str(refusal))
    is_in_place = case.in_place and case.expect in (
        Status.SUCCESS,
        Status.INVALID_VALUE,
    )
    if is_in_place and (reason := refusal_in_place(operator, case)):
        return Outcome(case=case, refusal=reason)
    if case.expect != Status.SUCCESS:
        return _without_launch(operator, case, None)
    return _run(operator, reference, case, planned, precision)


def make_arrays(case: Case, planned: Call) -> dict[str, NDArray[Any] | None]:
    """The data of a case. An operator's outputs start as poison."""
    program = planned.program
    needed = needed_bytes(program, planned.plan.launches)
    extents = index_extents(program, planned.plan.launches)
    arrays: dict[str, NDArray[Any] | None] = {}
    places = (
        (parameter, name, position + index * len(program.tensors))
        for position, parameter in enumerate(program.tensors)
        for index, name in enumerate(planned.names_of(parameter))
    )
    for parameter, name, position in places:
        tensor = case.tensors[parameter.name]
        array, dtype = planned.arrays[name], numpy_dtype(tensor.dtype)
        fill = tensor.fill
        if parameter.name in extents:
            fill = fill.as_indices(extents[parameter.name])
        if array is None:
            arrays[name] = None
        elif array.shape is None:  # as in ops-blas, the fill begins before the offset
            length = -(-needed[name] // dtype.itemsize) or _unused_length(case)
            shape = (tensor.offset + length,)
            data = make_array(fill, tensor.dtype, shape, case.seed, position)
            arrays[name] = data[tensor.offset :]
        elif parameter.role == "out":
            poison = np.full(math.prod(array.shape) * dtype.itemsize, _POISON, np.uint8)
            arrays[name] = poison.view(dtype).reshape(array.shape)
        else:
            arrays[name] = make_array(
                fill, tensor.dtype, array.shape, case.seed, position
            )
    return arrays


def _unused_length(case: Case) -> int:
    """For a vector that no kernel touches, though the reference may."""
    counts = [v for v in case.scalars.values() if isinstance(v, int) and v]
    return min(abs(math.prod(counts)), _LONGEST_UNUSED)


def _uses_c_api(operator: Operator, case: Case) -> bool:
    """A routine's C function knows no shrunk chip."""
    is_whole = case.cores is None and case.ub_bytes is None
    return operator.program.kind == "routine" and (is_whole or case.has_null_handle)


def _without_launch(operator: Operator, case: Case, refusal: str | None) -> Outcome:
    """A case that is refused, or that should be."""
    status = Status.SUCCESS if refusal is None else Status.INVALID_VALUE
    is_safe = refusal is not None or case.has_null_handle
    if is_safe and case.expect != Status.SUCCESS and _uses_c_api(operator, case):
        backend = operator.machine.backend
        spare = _Guarded(backend, np.empty(0, np.uint8), 0, written=True)
        given = (name for name, tensor in case.tensors.items() if tensor.fill != NULL)
        status = call_routine(operator, case, dict.fromkeys(given, spare.address))
    if status == case.expect:
        return Outcome(case=case)
    reason = f" ({refusal})" if refusal else ""
    problem = f"the status is {status.name}{reason}, and should be {case.expect.name}"
    return Outcome(case=case, problem=problem)


def _run(
    operator: Operator, reference: Reference, case: Case, planned: Call, precision: str
) -> Outcome:
    outcome = Outcome(case=case, launches=planned.plan.launches)
    try:
        # The reference gets separate arrays: in place, the results must be the same.
        views = shared(case, make_arrays(case, planned))
        in_place = sources(case, views)
        arrays = {
            name: view.copy() if view is not None and name in in_place else view
            for name, view in views.items()
        }
        call = prepare(operator, case, arrays)
        judge = Judge(reference, call, case, precision)
        given = {n: a for n, a in call.arrays.items() if isinstance(a, np.ndarray)}
        results, problem = _launch(operator, case, call, given)
    except (AclError, ArgumentError, CompileError, KernelFault) as failure:
        return attrs.evolve(outcome, problem=str(failure))
    except MemoryError as failure:  # no launches, so that no smaller size is sought
        return Outcome(case=case, problem=f"the data do not fit in memory: {failure}")
    verdicts, mistake = [], None
    for name in judge.expected:
        expected = judge.expected_for(name, results[name])
        if expected.shape != results[name].shape:
            lengths = f"{len(results[name])}, and should have {len(expected)}"
            problem = problem or f"`{name}` has length {lengths}"
            continue
        verdict, wrong = judge.judge(name, results[name])
        if verdict.elements:
            verdicts.append(verdict)
        if wrong.size and problem is None:
            mistake = describe_mistake(call, name, wrong[0], results[name], expected)
            problem = f"{verdict.wrong} of {verdict.elements} elements of `{name}` "
            problem += {
                "exact": "differ from the reference",
                "standard": "miss the precision standard",
                "mere": f"are too far off (MERE {verdict.mere:.3g}, "
                f"MARE {verdict.mare:.3g})",
            }[verdict.rule]
    for name, before in given.items():
        if name in in_place.values():
            continue
        gaps = untouched(call, name, before)
        changed = differing(np.ravel(results[name])[gaps], np.ravel(before)[gaps])
        if changed.size and problem is None:
            problem = f"{changed.size} elements of `{name}` changed that must be kept"
            first = np.arange(before.size)[gaps][changed[0]]
            mistake = describe_mistake(call, name, first, results[name], before)
    return attrs.evolve(
        outcome,
        problem=problem,
        mistake=mistake,
        verdicts=tuple(verdicts),
        memory_bytes=sum(a.nbytes for a in given.values()) + call.plan.workspace_bytes,
    )


def _launch(
    operator: Operator, case: Case, call: Call, arrays: Mapping[str, NDArray[Any]]
) -> tuple[dict[str, NDArray[Any]], str | None]:
    """Every array after the call, and what went wrong around them, if anything."""
    backend, in_place = operator.machine.backend, sources(case, arrays)
    written = {*call.written, *in_place.values()}
    offsets = {name: case.tensors[parameter_name(name)].offset for name in arrays}
    held = {
        name: _Guarded(backend, array, offsets[name], name in written)
        for name, array in arrays.items()
        if name not in in_place
    }
    held |= {name: held[source] for name, source in in_place.items()}
    addresses = dict.fromkeys(call.arrays, 0) | {n: g.address for n, g in held.items()}
    results, problem, counts = {}, None, {}
    if _uses_c_api(operator, case):
        if status := call_routine(operator, case, addresses):
            problem = f"the status is {status.name}, and should be SUCCESS"
    elif call.plan.launches:
        counts = call.launch_and_wait(addresses)
    for name, guarded in held.items():
        results[name], damage = guarded.fetch(arrays[name])
        if damage and problem is None:
            problem = f"the call wrote outside `{name}`, at {damage}"
    return call.shortened(results, counts), problem
