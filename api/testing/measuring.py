"""From one valid call, finds the ways in which it may grow."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping

import attrs

from .forms import Axis, Form
from .probing import Prober, least_where

_LARGEST_PROBE = 1 << 14  # elements
_LARGEST_STEP = 1024


def with_axes(prober: Prober, form: Form) -> Form:
    """Measures each dimension while those before it are as small as they may be."""
    current, axes = attrs.evolve(form, axes=()), list[Axis]()
    for dim in range(len(form.probe)):
        if any(dim in axis.dims for axis in axes):
            continue
        for tied in _ties(prober, current, dim):
            if axis := _measure(prober, current, tied):
                axes.append(axis)
                current = _with_extent(current, axis, axis.least)
                break
    form = attrs.evolve(form, axes=tuple(axes))
    if math.prod(form.probe) > _LARGEST_PROBE:
        form = attrs.evolve(form, probe=form.shape((6, 12)))
    is_last = bool(axes) and axes[-1].dims == (len(form.probe) - 1,)
    takes_vectors = is_last and bool(prober.plan(form.shaped(form.probe[-1:])))
    return attrs.evolve(form, takes_vectors=takes_vectors)


def _ties(prober: Prober, form: Form, dim: int) -> Iterator[Axis]:
    """The dimension alone, and then with others and with attributes that equal it."""
    extent = form.probe[dim]
    dims = [d for d in range(dim + 1, len(form.probe)) if form.probe[d] == extent]
    names = [name for name in prober.integers if form.case.scalars[name] == extent]
    equal: list[int | str] = [*dims, *names]
    for count in range(min(len(equal), 2) + 1):
        for chosen in itertools.combinations(equal, count):
            yield Axis(
                (dim, *(d for d in dims if d in chosen)),
                tuple(name for name in names if name in chosen),
            )


def _with_extent(form: Form, axis: Axis, extent: int) -> Form:
    probe = tuple(extent if d in axis.dims else n for d, n in enumerate(form.probe))
    changed = form.with_scalars(dict.fromkeys(axis.scalars, extent))
    return attrs.evolve(changed, probe=probe)


def _measure(prober: Prober, form: Form, axis: Axis) -> Axis | None:
    """None if the axis has only one extent, or if no input has it."""
    now, unchanged = form.probe[axis.dims[0]], form.shaped(form.probe)

    def takes(extent: int) -> bool:
        if extent < 1 or not all(prober.allows(n, extent) for n in axis.scalars):
            return False
        other = _with_extent(form, axis, extent)
        case = other.shaped(other.probe)
        if not form.rules:  # only a list says how large the outputs are
            return bool(prober.plan(case)) and case != unchanged
        return case.tensors != unchanged.tensors and bool(prober.plan(case))

    if (step := _step(now, takes)) is not None:
        first = now % step or step
        steps = least_where(lambda n: takes(first + n * step), -1, (now - 1) // step)
        return attrs.evolve(axis, least=first + steps * step, step=step)
    if takes(2 * now) or (now % 2 == 0 and takes(now // 2)):
        while now % 2 == 0 and takes(now // 2):
            now //= 2
        return attrs.evolve(axis, least=now, step=None)
    return None


def _step(now: int, takes: Callable[[int], bool]) -> int | None:
    """The least step that can be taken three times: upwards, or if at a limit, down."""
    steps = [n for n in range(1, min(now, _LARGEST_STEP) + 1) if now % n == 0]
    for step, sign in itertools.product(sorted({2, *steps, now}), (1, -1)):
        if all(takes(now + sign * times * step) for times in (1, 2, 4)):
            return step
    return None


def with_count(prober: Prober, form: Form) -> Form:
    """The count is the integer that adds the most work."""

    def work(changes: Mapping[str, int]) -> int:
        launches = prober.plan(form.case.with_scalars(changes)) or ()
        return sum(launch.total for launch in launches)

    integers = [
        name
        for name in prober.integers
        if not isinstance(prober.domains.get(name), list)
    ]
    count = max(integers, key=lambda name: work({name: 1024}), default=None)
    if count is None or work({count: 1024}) <= work({}):
        return form
    granule = next(n for n in range(1, 1025) if work({count: 1024 + n}) or n == 1024)
    return attrs.evolve(form, count=count, counts=prober.domain(count), granule=granule)
