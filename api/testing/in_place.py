"""Calls in which a tensor that is written is the very memory of an input."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dslc.lowering.parameters import Tensor, parameter_name

from ..calling.placement import needed_bytes
from ..errors import ArgumentError
from ..loading.operators import Operator
from .cases import Case, prepare

Arrays = Mapping[str, NDArray[Any] | None]


def in_place_cases(operator: Operator, case: Case) -> Iterator[Case]:
    """`case` with each result on each input, where the operator takes that."""
    tensors = operator.program.tensors
    for result, source in itertools.product(tensors, repeat=2):
        if result.role == "in" or source.role != "in" or not may_share(result, source):
            continue
        ours, theirs = case.tensors[result.name], case.tensors[source.name]
        is_alike = (ours.dtype, ours.fill) == (theirs.dtype, theirs.fill)
        if result.role == "out" or is_alike:  # an InOut's values have their own domain
            changed = case.with_tensors(in_place={result.name: source.name})
            if refusal_in_place(operator, changed) is None:
                yield changed


def may_share(result: Tensor, source: Tensor) -> bool:
    """Two arrays may, and so may two lists, tensor by tensor."""
    return (result.is_array, result.is_list) == (source.is_array, source.is_list)


def sources(case: Case, arrays: Iterable[str]) -> dict[str, str]:
    """Of these arrays, those that are in place, and the array that each lies on."""
    pairs, found = case.in_place, {}
    for name in arrays:
        if (owner := parameter_name(name)) in pairs:
            found[name] = pairs[owner] + name.removeprefix(owner)
    return found


def refusal_in_place(operator: Operator, case: Case) -> str | None:
    """Why the call is refused when its tensors share memory as the case says."""
    try:
        planned = prepare(operator, case)
        needed = needed_bytes(planned.program, planned.plan.launches)
        arrays: dict[str, NDArray[Any] | None] = dict.fromkeys(planned.arrays)
        for name, array in planned.arrays.items():
            if array is not None:
                length = -(-needed.get(name, 0) // array.dtype.itemsize)
                shape = (length,) if array.shape is None else array.shape
                arrays[name] = np.empty(shape, array.dtype)
        prepare(operator, case, shared(case, arrays))
    except ArgumentError as refusal:
        return str(refusal)
    return None


def shared(case: Case, arrays: Arrays) -> dict[str, NDArray[Any] | None]:
    """`arrays`, in which each tensor that is in place is a view of its input."""
    views = dict(arrays)
    for name, source in sources(case, arrays).items():
        if source not in arrays:
            raise ArgumentError(f"there is no `{source}` for `{name}` to lie on")
        ours, theirs = arrays[name], arrays[source]
        if ours is None or theirs is None:
            raise ArgumentError(f"`{name}` or `{source}` is a null pointer")
        if (ours.size, ours.itemsize) != (theirs.size, theirs.itemsize):
            raise ArgumentError(f"`{name}` and `{source}` differ in size")
        views[name] = theirs.view(ours.dtype).reshape(ours.shape)
    return views
