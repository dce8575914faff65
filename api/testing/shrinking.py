"""Looks for the smallest size at which a failing case still fails."""

import functools
from collections.abc import Callable

from ..errors import ArgumentError
from ..loading.operators import Operator
from .cases import Case, prepare
from .running import Outcome

_ONE_BY_ONE = 8  # sizes up to this are all tried
_SKIPPED = 16  # how many refused sizes to step over


def shrink(
    operator: Operator, failed: Outcome, run: Callable[[Case], Outcome]
) -> Outcome | None:
    """Cuts each extent, or each count of a routine, in turn, on the same chip.

    None if nothing was launched, since the size is then not what is wrong.
    """
    case = failed.case
    if not failed.launches:
        return None
    cuts: list[tuple[int, Callable[[Case, int], Case]]]
    if operator.program.kind == "routine":
        cuts = [
            (value, functools.partial(_with_count, name))
            for name, value in case.scalars.items()
            if isinstance(value, int) and _is_count(operator, failed, name, value)
        ]
    else:
        extents = {n for t in case.tensors.values() for n in t.shape or ()}
        cuts = [(n, functools.partial(_with_extent, n)) for n in sorted(extents)]
    for size, cut in cuts:
        resize = functools.partial(cut, failed.case)
        failed = _search(operator, size, resize, run) or failed
    return failed


def _with_count(name: str, case: Case, count: int) -> Case:
    return case.with_scalars({name: count})


def _with_extent(old: int, case: Case, new: int) -> Case:
    shapes = {
        name: tuple(new if extent == old else extent for extent in tensor.shape)
        for name, tensor in case.tensors.items()
        if tensor.shape is not None
    }
    return case.with_tensors(shape=shapes)


def _work(operator: Operator, case: Case) -> int:
    """How many indices the case's launches cover; 0 if it is refused."""
    try:
        return sum(launch.total for launch in prepare(operator, case).plan.launches)
    except ArgumentError:
        return 0


def _is_count(operator: Operator, failed: Outcome, name: str, value: int) -> bool:
    work = sum(launch.total for launch in failed.launches)
    return _work(operator, _with_count(name, failed.case, 2 * value)) not in (0, work)


def _search(
    operator: Operator,
    size: int,
    resize: Callable[[int], Case],
    run: Callable[[Case], Outcome],
) -> Outcome | None:
    """Grows from 1 to the first failure below `size`, then bisects back."""
    passing, failing, found = 0, size, None
    while failing - passing > 1:
        wanted = passing + 1 if passing < _ONE_BY_ONE else 2 * passing
        wanted = min(wanted, (passing + failing) // 2)
        sizes = range(wanted, min(wanted + _SKIPPED, failing))
        tried = next((n for n in sizes if _work(operator, resize(n))), None)
        if tried is not None and not (outcome := run(resize(tried))).passed:
            failing, found = tried, outcome
        else:
            passing = tried or wanted
    return found
