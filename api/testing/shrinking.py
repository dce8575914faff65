"""Looks for the smallest size at which a failing case still fails."""

import functools
from collections.abc import Callable, Iterator

from ..errors import ArgumentError
from ..loading.operators import Operator
from .cases import Case, Shape, prepare
from .running import Outcome

_ONE_BY_ONE = 8  # sizes up to this are all tried
_LONG_LIST = 16  # runs slowly, so few cuts are tried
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
        failed = _with_fewer_tensors(operator, failed, run)
        if _length(failed.case) > _LONG_LIST:
            return failed
        shapes = (shape for t in failed.case.tensors.values() for shape in t.each)
        extents = {extent for shape in shapes for extent in shape}
        cuts = [(n, functools.partial(_with_extent, n)) for n in sorted(extents)]
    for size, cut in cuts:
        resize = functools.partial(cut, failed.case)
        failed = _search(operator, size, resize, run) or failed
    return failed


def _with_fewer_tensors(
    operator: Operator, failed: Outcome, run: Callable[[Case], Outcome]
) -> Outcome:
    """Drops ever shorter stretches of the lists, from the end."""
    stretch = _length(failed.case) // 2
    while stretch:
        length = _length(failed.case)
        starts = range(0, length, stretch)[::-1]
        for start in starts if length <= _LONG_LIST else (starts[0], 0):
            options = _without(failed.case, start, start + stretch)
            case = next((each for each in options if _work(operator, each)), None)
            if case is not None and not (outcome := run(case)).passed:
                failed = outcome
        stretch = min(stretch // 2, _length(failed.case) // 2)
        if _length(failed.case) == length > max(_LONG_LIST, 8 * stretch):
            break
    return failed


def _length(case: Case) -> int:
    return max(len(tensor.shapes or ()) for tensor in case.tensors.values())


def _without(case: Case, start: int, end: int) -> Iterator[Case]:
    """The lists of tensors alone, then with what is as long, then with what counts."""
    length = _length(case)
    shapes = {
        name: tensor.shapes[:start] + tensor.shapes[end:]
        for name, tensor in case.tensors.items()
        if tensor.shapes is not None and len(tensor.shapes) == length
    }
    yield (case := case.with_tensors(shapes=shapes))
    lists = {
        name: items[:start] + items[end:]
        for name, items in case.scalars.items()
        if isinstance(items, tuple) and len(items) == length
    }
    yield (case := case.with_scalars(lists))
    counts = [n for n, v in case.scalars.items() if type(v) is int and v == length]
    left = length - len(range(length)[start:end])
    for names in (*([name] for name in counts), counts):  # one may be so by chance
        yield case.with_scalars(dict.fromkeys(names, left))


def _with_count(name: str, case: Case, count: int) -> Case:
    return case.with_scalars({name: count})


def _with_extent(old: int, case: Case, new: int) -> Case:
    def cut(shape: Shape) -> Shape:
        return tuple(new if extent == old else extent for extent in shape)

    tensors = case.tensors.items()
    return case.with_tensors(
        shape={name: cut(t.shape) for name, t in tensors if t.shape},
        shapes={name: tuple(map(cut, t.shapes)) for name, t in tensors if t.shapes},
    )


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
