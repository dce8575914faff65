"""Tests an operator against its reference, on the simulator or on a device.

def test_add():
    dslc.testing.check("ops/add.py")
"""

import os
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs

from dslc.lowering.diagnostics import CompileError
from dslc.runtime.errors import AclError, ToolchainError

from ..errors import ArgumentError
from ..loading.modules import Source
from ..loading.operators import Operator, load_quietly
from ..loading.references import Reference
from .case_files import Cases
from .cases import Case
from .suite import Report, Suite

__all__ = ["CheckFailed", "check", "parametrize"]

CaseFile = str | os.PathLike[str]

_USER_ERRORS = (AclError, ArgumentError, CompileError, ToolchainError)


class CheckFailed(AssertionError):
    """A case failed. The message says where, and how to repeat it."""


def check(
    operator: Operator | Source,
    cases: CaseFile | None = None,
    *,
    soc: str | None = None,
    backend: str | None = None,
    reference: Reference | None = None,
    domain: Mapping[str, object] | None = None,
    precision: str = "auto",
    thorough: bool = False,
    seed: int = 0,
) -> Report:
    """Runs generated cases, or those of a CSV file, and raises `CheckFailed`.

    `operator` is loaded already, or is what `dslc.load` takes. Under pytest, `soc` and
    `backend` default to `--soc` and `--backend`. `reference` replaces the operator's
    own, and `domain` adds to it. `precision` is `auto`, `standard`, `mere` or `exact`.
    """
    __tracebackhide__ = True
    try:
        loaded = _load(operator, soc, backend)
        suite = Suite(loaded, reference=reference, precision=precision)
        found = _cases(suite, cases, domain, thorough, seed)
    except _USER_ERRORS as error:
        raise error.with_traceback(None) from None  # the message says it all
    report = attrs.evolve(suite.run_all(found.cases), commented=found.commented)
    if not report.passed:
        raise CheckFailed(f"{report.summary}\n\n{report.details}")
    if not any(outcome.launches for outcome in report.outcomes):
        raise CheckFailed(f"{suite}: no case launched a kernel")
    for launch in report.unreached_launches if cases is None else ():
        warnings.warn(f"{suite}: no case reaches {launch}", stacklevel=2)
    if cases is None and report.gap:
        warnings.warn(f"{suite}: {report.gap}", stacklevel=2)
    return report


def parametrize(
    operator: Operator | Source,
    cases: CaseFile | None = None,
    *,
    soc: str | None = None,
    backend: str | None = None,
    reference: Reference | None = None,
    domain: Mapping[str, object] | None = None,
    precision: str = "auto",
    thorough: bool = False,
    seed: int = 0,
) -> Callable[[Callable[..., Any]], Any]:
    """Decorates a test that takes `case`, to make one pytest item of each case.

    The arguments are those of `check`. The test calls `case.check()`.
    """
    import pytest

    def items() -> Iterator[Item]:
        try:
            loaded = _load(operator, soc, backend)
            suite = Suite(loaded, reference=reference, precision=precision)
            found = _cases(suite, cases, domain, thorough, seed)
            if found.commented:
                skipped = f"rows skipped for starting with #: {found.commented}"
                warnings.warn(f"{cases}: {skipped}", stacklevel=3)
            if cases is None and (gap := suite.gap_of(found.cases)):
                warnings.warn(f"{suite}: {gap}", stacklevel=3)
            for case in found.cases:
                yield Item(case.name, case.description, (suite, case))
        except _USER_ERRORS as error:
            # One failing item, so that the project's other tests still run.
            yield Item("error", str(error), None)

    return pytest.mark.parametrize("case", list(items()), ids=lambda item: item.name)


@attrs.frozen
class Item:
    """The `case` that a parametrised test is given."""

    name: str
    description: str
    _subject: tuple[Suite, Case] | None = attrs.field(repr=False)

    def check(self) -> None:
        """Runs the case, and raises `CheckFailed` if it fails."""
        __tracebackhide__ = True
        if self._subject is None:
            raise CheckFailed(self.description)
        suite, case = self._subject
        if not (outcome := suite.run(case)).passed:
            raise CheckFailed(suite.explain(outcome))


def _load(
    operator: Operator | Source, soc: str | None, backend: str | None
) -> Operator:
    if isinstance(operator, Operator):
        if soc or backend:
            raise ArgumentError(
                "a loaded operator has its SoC and its back end already"
            )
        return operator
    plugin = sys.modules.get("dslc.pytest_plugin")  # only pytest loads it
    chosen_soc, chosen_backend = plugin.chosen_target() if plugin else (None, "auto")
    return load_quietly(operator, soc or chosen_soc, backend or chosen_backend)


def _cases(
    suite: Suite,
    file: CaseFile | None,
    domain: Mapping[str, object] | None,
    thorough: bool,
    seed: int,
) -> Cases:
    if file is None:
        return Cases(suite.generate(domain, seed=seed, thorough=thorough))
    if not isinstance(file, str | os.PathLike):
        raise ArgumentError(f"cases must be the path of a CSV file, not {file!r}")
    if domain or thorough or seed:
        raise ArgumentError(
            "domain, thorough and seed are for generated cases, not a file"
        )
    return suite.format.read(Path(file))
