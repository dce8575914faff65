"""Modes: each choice of a string, and each optional parameter given or absent.

Another mode is often other code, and may need other shapes, so it gets its own form.
"""

import itertools
from collections.abc import Iterator
from typing import Any

import attrs

from .fills import NULL
from .forms import Form
from .probing import Prober, fewest_changes
from .searching import Search

_MOST_TOGETHER = 24

_Change = tuple[str, Any]  # a parameter, and its value or its fill


def other_modes(
    prober: Prober, search: Search, form: Form
) -> Iterator[tuple[str, Form]]:
    """Each change alone, in a few words and as a valid form."""
    for name, value in itertools.chain(*_changes(prober, form)):
        if other := search.mended(_changed(prober, form, name, value), name):
            is_absent = value is None or value == NULL
            given = value if isinstance(value, str) else "given"
            yield f"{name} {'absent' if is_absent else given}", other


def modes_together(prober: Prober, form: Form) -> Iterator[Form]:
    """Several changes at once, and at least all of them. Some may be refused."""
    options = [[None, *changes] for changes in _changes(prober, form)]
    chosen = (list(filter(None, each)) for each in fewest_changes(options))
    several = itertools.islice((c for c in chosen if len(c) > 1), _MOST_TOGETHER)
    for changes in (*several, [each[-1] for each in options if each[-1]]):
        other = form
        for name, value in changes:
            other = _changed(prober, other, name, value)
        yield other


def _changes(prober: Prober, form: Form) -> Iterator[list[_Change]]:
    """For each parameter that has modes, those other than the form's."""
    for name in prober.optional:
        yield [(name, prober.toggled(form.case, name).tensors[name].fill)]
    now = form.shaped(form.probe).scalars
    for name, values in prober.choices.items():
        modes = [value for value in values if value is None or isinstance(value, str)]
        if now[name] is None and modes == [None]:
            modes = values[:1]
        if others := [(name, value) for value in modes if value != now[name]]:
            yield others


def _changed(prober: Prober, form: Form, name: str, value: Any) -> Form:
    if name in prober.choices:
        return form.with_scalars({name: value})
    return attrs.evolve(form, case=form.case.with_tensors(fill={name: value}))
