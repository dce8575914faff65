"""Finds the calls that a folder's operator takes, by the kit's search."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from typing import Any

import attrs

from dslc.lowering.dtypes import BY_NAME, DType

from ..calling.calls import Call
from ..errors import ArgumentError
from ..folders.calls import FolderCall
from ..folders.findings import HostFault
from ..folders.layout import code_of
from ..loading.folders import FolderOperator
from ..testing.cases import Case
from ..testing.fills import UNIFORM, Fill
from ..testing.forms import Form
from ..testing.probing import Prober, Sweep
from ..testing.searching import Search

_FIRST_TRIES = 3000  # for the first valid call
_LATER_TRIES = 100  # for each row after that search
_MOST_DEATHS = 40  # in one search; a hang counts as half of them
_MOST_MODES = 8
_PLAIN_NUMBERS = {"int": (1, 2, 0, 3, -1), "float": (1.5, 0.5, 0.0)}


class _GivenUp(Exception):
    pass


class Explorer(Prober):
    """Hand-written code checks little, so not all that it accepts is taken as valid.

    A call counts as refused if host code reads a dimension that a shape lacks.
    """

    def __init__(self, operator: FolderOperator) -> None:
        super().__init__(operator, _strings(operator) | _numbers(operator))
        self.fault: tuple[Case, HostFault] | None = None  # the first of a failed search
        self.is_strict, self._has_doubted = True, False
        self._search = Search(self)
        self._tries_left: int | None = None  # None once a search has met a valid call
        self._met: Case | None = None  # that call
        self._deaths = self._searches = 0

    def prepare(self, case: Case) -> Call:
        if self._tries_left == 0 or self._deaths >= _MOST_DEATHS:
            raise _GivenUp
        self._tries_left = self._tries_left and self._tries_left - 1
        try:
            call = super().prepare(case)
        except HostFault as fault:
            self.fault = self.fault or (case, fault)
            weights = {"tiling": 0, "hang": _MOST_DEATHS // 2}
            self._deaths += weights.get(fault.finding.kind, 1)
            raise
        assert isinstance(call, FolderCall)
        if self.is_strict and call.tiled.read_past_rank:
            self._has_doubted = True
            raise ArgumentError("host code reads a dimension that the shape lacks")
        if call.plan.launches:
            self._tries_left, self._met = None, self._met or case
        return call

    def find(self, signature: Sequence[DType]) -> Form | None:
        """A family of valid calls of one row."""
        form = self._searched(signature)
        if form is None and self._searches == 1 and self._has_doubted:
            self.is_strict, self._searches = False, 0
            self.forget()
            form = self._searched(signature)
        if form is None:
            return None
        numbers = (p.name for p in self.program.tensors if p.is_scalar)
        fills = {name: Fill("VALUE", (at + 1,)) for at, name in enumerate(numbers)}
        return attrs.evolve(form, case=form.case.with_tensors(fill=fills))

    def modes(self, form: Form) -> Iterator[Form]:
        """Forms with another flag, string or optional input that tiling notices, or
        with a number that leads to another key."""
        self._deaths = 0
        changed = [
            (attrs.evolve(form, case=self.toggled(form.case, name)), True)
            for name in self.optional
        ]
        for p in self.program.attributes:
            is_choice = p.kind in ("bool", "str") and not p.type.is_list
            is_small_int = p.type.name == "int"
            values = self.choices[p.name] if is_choice else range(4 * is_small_int)
            changed += [(form.with_scalars({p.name: v}), is_choice) for v in values]
        with contextlib.suppress(_GivenUp):
            seen = [self._tiling(form)]
            for other, is_choice in changed:
                tiling = self._tiling(other)
                keys = {each[0] for each in seen if each}
                if tiling and (
                    tiling not in seen if is_choice else tiling[0] not in keys
                ):
                    seen.append(tiling)
                    yield other
                if len(seen) > _MOST_MODES:
                    return

    def _tiling(self, form: Form) -> tuple[int, ...] | None:
        try:
            call = self.prepare(form.shaped(form.probe))
        except ArgumentError:
            return None
        assert isinstance(call, FolderCall)
        tiled = call.tiled
        return (
            (tiled.key, len(tiled.node.slots), *tiled.words) if tiled.instance else None
        )

    def _searched(self, signature: Sequence[DType]) -> Form | None:
        self._tries_left = _LATER_TRIES if self._searches else _FIRST_TRIES
        self._searches += 1
        self._deaths, self.fault, self.refusal = 0, None, ""
        self._met = None
        try:
            return self._search.find(signature)
        except _GivenUp:
            return self._met and Form(self._met)  # one call, which does not grow
        finally:
            self._tries_left = None


def guessed(operator: FolderOperator, case: Case) -> list[str]:
    """The integers that are our guess, and may have to suit the shapes."""
    tensors = operator.program.tensors
    names = [p.name for p in tensors if p.on_host and p.on_host.kind == "int"]
    for p in operator.program.attributes:
        is_stated = p.name not in operator.folder.definition.undecided
        if p.kind == "int" and not (is_stated and case.scalars[p.name] == p.default):
            names.append(p.name)
    return [name for name in names if case.scalars[name] not in (None, ())]


def other_values(form: Form) -> Iterator[Case]:
    """Small calls that only a reference can judge: with another number for each float
    attribute, and with infinities, NaN and the ends of the range."""
    case = form.shaped(tuple(map(max, form.shape((67,)), form.probe)))
    for name, value in case.scalars.items():
        if isinstance(value, float):
            yield case.with_scalars({name: value * 0.75 or 0.25})
    fills = {
        name: Fill("SPECIAL")
        for name, tensor in case.tensors.items()
        if tensor.fill == UNIFORM and BY_NAME[tensor.dtype].category == "float"
    }
    yield case.with_tensors(fill=fills)


def sweeps(form: Form, is_flat: bool, has_guesses: bool) -> list[Sweep]:
    """The ways to grow: in one row, and unless only the count of elements matters, in
    the length and in the number of several.

    With guesses, no extent gets smaller than it was when they were accepted.
    """

    def grown(*counts: int) -> Case:
        return form.shaped(tuple(map(max, form.shape(counts), form.probe)))

    if has_guesses and form.axes:
        return [grown, *[lambda n: grown(n, 1)] * (len(form.axes) > 1)]
    if is_flat:
        return [form.sized]
    return [form.sized, lambda n: form.sized(n, 3), lambda n: form.sized(19, n)]


def _numbers(operator: FolderOperator) -> dict[str, list[Any]]:
    """Where CANN makes a missing default 0, that is seldom a value that was meant."""
    return {
        p.name: list(_PLAIN_NUMBERS[p.type.name])
        for p in operator.program.attributes
        if p.name in operator.folder.definition.undecided and p.default == 0
        if p.type.name in _PLAIN_NUMBERS
    }


def _strings(operator: FolderOperator) -> dict[str, list[Any]]:
    """For each string attribute: its default, and the words that host code compares."""
    layout = operator.folder.layout
    code = "".join(map(code_of, layout.files("op_host", ".cpp", ".h")))
    compared = re.findall(r'(?:[=!]=|cmp\s*\([^;"]*,|compare\s*\(|\{)\s*"(\w+)"', code)
    return {
        p.name: list(
            dict.fromkeys([*[str(p.default)] * bool(p.default), *compared, ""])
        )
        for p in operator.program.attributes
        if p.kind == "str"
    }
