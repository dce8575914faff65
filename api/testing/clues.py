"""The body's named values at a wrong element, beside the reference's of those names."""

import contextlib
import math
import sys
from collections.abc import Mapping
from types import FrameType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dslc.lowering.diagnostics import CompileError
from dslc.lowering.parameters import parameter_name
from dslc.runtime.errors import AclError, KernelFault

from ..arrays import convert, is_floating, widen
from ..calling.calls import Call
from ..errors import ArgumentError
from ..loading.operators import Operator
from ..loading.references import Reference, unrounded_results
from ..precision import compare
from .cases import prepare
from .running import Outcome, make_arrays

Shape = tuple[int, ...]
Index = tuple[int | slice, ...]

_MOST_ELEMENTS = 4  # that are shown of a value which has several for the wrong one


def clues_of_case(
    operator: Operator, reference: Reference, outcome: Outcome
) -> list[str]:
    mistake, case = outcome.mistake, outcome.case
    if mistake is None or mistake.key is None:
        return []
    call = prepare(operator, case, make_arrays(case, prepare(operator, case)))
    return clues(operator, reference, call, mistake.name, mistake.index)


def clues(
    operator: Operator,
    reference: Reference | None,
    call: Call,
    output: str,
    index: tuple[int, ...],
) -> list[str]:
    """Lines for a report; none if the body names nothing. `call` has not run."""
    try:
        values = _of_turn(operator.watcher.values(call), call, output)
    except (AclError, ArgumentError, KernelFault, MemoryError) as failure:
        return [f"the named values cannot be shown: {failure}"]
    if not values:
        return []
    written = call.arrays[output]
    assert written is not None and written.shape is not None
    theirs = _locals_of(reference, call) if reference else {}
    shapes = [written.shape, *(value.shape for value in values.values())]
    # The wrong element's index, in each shape that has as many elements.
    flat = np.ravel_multi_index(index, written.shape) if index else 0
    spots = {
        shape: tuple(map(int, np.unravel_index(flat, shape)))
        for shape in shapes
        if math.prod(shape) == math.prod(written.shape)
    }
    rows, is_found = [], False
    for name, value in values.items():
        at, remark = _index_in(value.shape, spots), ""
        if (right := _counterpart(value, theirs.get(name))) is not None:
            agrees = _agree(value, right)
            remark = "as in the reference"
            if not agrees:
                remark += " here, but not everywhere"
            if not _agree(value[at], right[at]):
                remark = f"the reference has {_shown(right[at])}"
            if (shape := np.shape(theirs[name])) != value.shape and value.size > 1:
                remark += f"; its shape is {value.shape}, and the reference's {shape}"
            remark += "" if agrees or is_found else "  <- the first to differ"
            is_found |= not agrees
        rows.append((name + _in_brackets(at), _shown(value[at]), remark))
    widths = [max(len(row[column]) for row in rows) for column in (0, 1)]
    return [
        f"the named values at {output}{_in_brackets(index)}:",
        *(f"  {a:{widths[0]}} = {b:{widths[1]}}  {c}".rstrip() for a, b, c in rows),
    ]


def _of_turn(values: Mapping[str, Any], call: Call, output: str) -> dict[str, Any]:
    """Of a loop's values, those that go with `ys[3]`, or else the last."""
    length = call.lengths.get(parameter_name(output))
    turn = int(output.partition("[")[2][:-1] or 0)
    found = {}
    for name, value in values.items():
        if isinstance(value, list):
            at = turn if len(value) == length else len(value) - 1
            name, value = f"{name}[{at}]", value[at]
        found[name] = value
    return found


def _index_in(shape: Shape, spots: Mapping[Shape, tuple[int, ...]]) -> Index:
    """The elements of a value that most likely lie behind the wrong one."""
    if shape in spots:
        return spots[shape]
    for whole, spot in spots.items():  # it is broadcast
        pairs = list(zip(shape[::-1], whole[::-1], spot[::-1], strict=False))[::-1]
        if len(pairs) == len(shape) and all(n in (1, full) for n, full, _ in pairs):
            return tuple(at % n for n, _, at in pairs)
    whole, spot = next(iter(spots.items()))
    index: list[int | slice] = []  # leading axes are shared, and the others reduced
    for extent, full, at in zip(shape, whole, spot, strict=False):
        index.append(at if extent == full else 0 if extent == 1 else slice(None))
    return (*index, *[slice(None)] * (len(shape) - len(index)))


def _locals_of(reference: Reference, call: Call) -> dict[str, Any]:
    """The variables of the reference, as it returns."""
    found: dict[str, Any] = {}
    code, earlier = getattr(reference, "__code__", None), sys.getprofile()

    def observe(frame: FrameType, event: str, _: object) -> None:
        if event == "return" and frame.f_code is code:
            found.update(frame.f_locals)

    if earlier is None:  # or someone is profiling
        sys.setprofile(observe)
        try:
            with contextlib.suppress(CompileError):
                unrounded_results(reference, call)
        finally:
            sys.setprofile(None)
    return found


def _counterpart(value: NDArray[Any], theirs: Any) -> NDArray[Any] | None:
    """The reference's variable, if its shape differs at most by extents of 1."""
    if not isinstance(theirs, np.ndarray | np.number | np.bool_ | int | float):
        return None
    right = np.asarray(theirs)
    is_numeric = right.dtype.kind in "biu" or is_floating(right.dtype)
    fits = right.squeeze().shape == value.squeeze().shape
    return right.reshape(value.shape) if is_numeric and fits else None


def _agree(ours: Any, theirs: Any) -> bool:
    """Floats are held to the precision that is asked of their own dtype."""
    ours, theirs = np.atleast_1d(ours), np.atleast_1d(theirs)
    if not is_floating(ours.dtype) or theirs.dtype.kind == "c" != ours.dtype.kind:
        return bool(np.array_equal(ours, theirs))
    return compare(ours, convert(theirs, ours.dtype), exact=False).passed


def _in_brackets(index: Index) -> str:
    items = (":" if isinstance(each, slice) else str(each) for each in index)
    return f"[{', '.join(items)}]" if index else ""


def _shown(elements: Any) -> str:
    array = np.asarray(elements)
    numbers = widen(array.reshape(-1)[:_MOST_ELEMENTS]).tolist()
    texts = [f"{n:.7g}" if isinstance(n, float | complex) else str(n) for n in numbers]
    if array.ndim == 0:
        return texts[0]
    return f"[{', '.join(texts)}{', ...' if array.size > len(texts) else ''}]"
