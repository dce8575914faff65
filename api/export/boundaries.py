"""The calls at which an operator is likeliest to go wrong, for its exported tests."""

import itertools
import re
from collections.abc import Iterator

import attrs

from dslc.lowering.interface import KernelFacts

from ..calling.abi import MAX_RANK
from ..testing.cases import Case, Draft, reduces, tiles_per_core
from ..testing.fills import NULL, Fill
from ..testing.forms import Form
from ..testing.invalid import invalid_cases
from ..testing.probing import Prober

_TAIL = 33  # one more than whole blocks, whatever the dtype
_SMALL_UBS = (4096, 8192, 16384, 32768)
_SMALL_SIZES = (129, 257, 513, 1025)
_MOST_VALUES = 4200  # of a tensor whose values are written out
_MOST_MODES = 6  # in which further schedules are sought
_HUGE = (1 << 32) + 1
_CITES_A_LINE = re.compile(r"[^\n]+?:\d+: ")


def to_run(prober: Prober, forms: list[Form], deep: bool) -> Iterator[Draft]:
    """Small calls of one signature. `forms` has its modes, the plainest first."""
    form = forms[0]
    drafts = [("one_element", form.sized(1)), ("tail", form.sized(_TAIL))]
    if deep:
        drafts += [("empty", form.sized(0)), *_special_values(prober, form)]
        drafts += _on_a_small_chip(prober, forms[:_MOST_MODES])
    drafts += [("", each.sized(_TAIL)) for each in forms[1:]]  # if it has another key
    keys: set[int] = set()
    for about, case in drafts:
        launches = prober.plan(case)
        if launches is None or prober.elements(case) > _MOST_VALUES:
            continue
        new = {launch.key for launch in launches} - keys
        keys |= new
        if about or new:
            yield about or f"key_{min(new)}", case


def _special_values(prober: Prober, form: Form) -> Iterator[Draft]:
    """Infinities, NaN and signed zeros. In a reduction one NaN would hide all else."""
    case = form.sized(_TAIL)
    if not any(map(reduces, prober.plan(case) or ())):
        fills = {
            name: Fill("SPECIAL", prober.domain(name).numbers)
            for name in prober.shaped
            if case.tensors[name].fill != NULL
        }
        yield "special_values", case.with_tensors(fill=fills)


def _on_a_small_chip(prober: Prober, forms: list[Form]) -> Iterator[Draft]:
    """Two cores with several tiles and a tail; then each kernel that is left."""
    reached: set[KernelFacts] = set()
    turns = False
    for form, columns, rows in _small_sizes(forms):
        chips = (
            attrs.evolve(form.sized(columns, rows), cores=2, ub_bytes=ub)
            for ub in _SMALL_UBS
        )
        case = next(filter(prober.plan, chips), None)
        if case is None or prober.elements(case) > _MOST_VALUES:
            continue
        launch = (prober.plan(case) or ())[0]
        if not turns and launch.cores > 1 and tiles_per_core(launch) > 1:
            turns = True
            yield "several_tiles", case
        elif turns and not prober.kernels(case) <= reached:
            yield f"schedule_{len(reached) + 1}", case
        if turns:
            reached |= prober.kernels(case)


def _small_sizes(forms: list[Form]) -> Iterator[tuple[Form, int, int]]:
    for form, size in itertools.product(forms, _SMALL_SIZES):
        yield form, size, 1
        if len(form.axes) > 1:
            yield form, 5, size // 4 + 1
            yield form, size, 3


def to_plan(prober: Prober, form: Form) -> Iterator[Draft]:
    """Calls of any size: on each side of where the tiling changes, and the extremes."""
    drafts = [("empty", form.sized(0)), ("one_element", form.sized(1))]
    if form.has_shapes:
        padding = (1,) * (MAX_RANK - len(form.probe))
        drafts += [("rank_0", form.shaped(()))]
        drafts += [("rank_8", form.shaped((*padding, *form.probe)))]
    for what, changes in (
        ("core", lambda launch: launch.cores > 1),
        ("tile", lambda launch: tiles_per_core(launch) > 1),
    ):
        if size := prober.first_size(form.sized, changes):
            drafts += [(f"last_of_one_{what}", form.sized(size - 1))]
            drafts += [(f"first_of_two_{what}s", form.sized(size))]
    drafts.append(("over_32_bits", form.sized(_HUGE)))
    return (draft for draft in drafts if prober.plan(draft[1]) is not None)


def to_refuse(prober: Prober, form: Form) -> Iterator[tuple[str, Case, str]]:
    """For each check of the tiling that a call can be found to fail: that, and why."""
    valid = form.shaped(form.probe)
    drafts = [*invalid_cases(prober, form), ("invalid size", form.sized(_HUGE))]
    for name, rule in form.rules.items():
        shape = rule(form.probe)
        others = [(1, *shape), (2, *shape), shape[1:]]
        for axis, extent in enumerate(shape):
            others += [(*shape[:axis], n, *shape[axis + 1 :]) for n in (extent + 1, 0)]
        drafts += [(f"shape of {name}", form.reshaped(valid, name, s)) for s in others]
    seen = set()
    for about, case in drafts:
        reason = "" if prober.plan(case) is not None else prober.objection(case) or ""
        check = reason.partition(" must broadcast")[0]  # the rest has the shapes
        if _CITES_A_LINE.match(reason) and check not in seen:
            seen.add(check)
            yield re.sub(
                r"\W+", "_", about.removeprefix("invalid "), flags=re.A
            ), case, reason
