"""What a function's body takes from outside itself, which a notebook may change."""

import contextlib
import types
from collections.abc import Iterator
from typing import Any

from dslc.dsl.decorators import Definition
from dslc.lowering.limits import MAX_UNROLL

_DEEPEST = 6  # the compiler takes no tuple that is nested so deep


class OuterNames:
    """The meanings, at one moment, of the names that an entry and its callees use.

    If two are equal, the entry compiles to the same program at both moments.
    """

    def __init__(self, entry: Definition) -> None:
        self._met: dict[object, Any] = {}  # also keeps them alive, and their ids apart
        self._meanings = list(self._of(entry, ()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, OuterNames) and self._meanings == other._meanings

    def _of(self, found: Any, names: tuple[str, ...], depth: int = 0) -> Iterator[Any]:
        """`names` are those in the body that has used `found`."""
        if getattr(type(found), "__module__", "") == "numpy" and hasattr(found, "size"):
            found = found.tolist() if found.size <= MAX_UNROLL else found
        if isinstance(found, int | float | complex | str | range):
            yield repr(found)  # which tells 1 from 1.0 and 0.0 from -0.0, and takes NaN
        elif isinstance(found, tuple | list):
            yield len(found)
            for item in found[:MAX_UNROLL] if depth < _DEEPEST else ():
                yield from self._of(item, names, depth + 1)
        else:
            yield id(found)
            if (id(found), names) not in self._met:
                self._met[id(found), names] = found
                yield from self._inside(found, names)

    def _inside(self, found: Any, names: tuple[str, ...]) -> Iterator[Any]:
        scope: dict[str, Any] = {}
        if isinstance(found, types.ModuleType | types.SimpleNamespace):
            scope = vars(found)
        elif isinstance(found, Definition):
            body = found.body
            if str(body.__module__).startswith("dslc.dsl."):
                return
            scope, names = body.__globals__, tuple(_names_in(body.__code__))
            for cell in body.__closure__ or ():
                with contextlib.suppress(ValueError):  # it has no value yet
                    yield from self._of(cell.cell_contents, names)
        for name in filter(scope.__contains__, names):
            yield name
            yield from self._of(scope[name], names)


def _names_in(code: types.CodeType) -> Iterator[str]:
    """Of globals and of attributes, also in comprehensions."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_in(constant)
