"""Findings, grouped by their cause."""

import math

import attrs

from ..folders.findings import Finding
from ..testing.cases import Case


@attrs.define
class Cause:
    """`finding` is as the smallest call that shows it has it."""

    finding: Finding
    case: Case
    calls: int = 0  # that show it


def size_of(case: Case) -> int:
    """The elements of the tensors whose shapes it states."""
    return sum(math.prod(shape) for t in case.tensors.values() for shape in t.each)


class Causes:
    def __init__(self) -> None:
        self._by_cause: dict[tuple[object, ...], Cause] = {}

    def add(self, finding: Finding, case: Case) -> None:
        key = (finding.is_fault, *finding.cause)
        cause = self._by_cause.setdefault(key, Cause(finding, case))
        cause.calls += 1
        if size_of(case) < size_of(cause.case):
            cause.finding, cause.case = finding, case

    def listed(self) -> list[Cause]:
        """Faults before warnings, and each in the order in which they were met."""
        return sorted(
            self._by_cause.values(), key=lambda each: not each.finding.is_fault
        )
