"""What a run of a folder's code shows to be wrong."""

import re
from collections.abc import Iterator, Mapping

import attrs

from ..errors import ArgumentError

_WARNING = re.compile(r"^dslc simulator: (warning: .*(?:\n  \w+: .*)*)", re.MULTILINE)
_HEADLINE = re.compile(r"(\w+): ([\w-]+) in kernel .*?, (core \d+): (.*)")
_ALLOCATION = re.compile(r"GM allocation \d+ \((\d+ bytes) at 0x([0-9a-f]+)\)")
_CALL = re.compile(r"^(?:earlier|here): +(?:core \d+: )?(.*)")


@attrs.frozen
class Finding:
    """`details` are lines like those of the simulator's reports."""

    kind: str
    summary: str
    details: tuple[str, ...] = ()
    is_fault: bool = True  # or else a warning

    @property
    def cause(self) -> tuple[str, ...]:
        """What stays the same when one mistake shows in other calls."""
        calls = (found[1] for line in self.details if (found := _CALL.match(line)))
        summary = re.sub(r"0x\w+|(?<![A-Za-z\d])-?\d[\d,.]*|\[.*?\]", "", self.summary)
        return (self.kind, summary, *calls)

    @property
    def overrun_tensor(self) -> str | None:
        """The name of the operator's tensor whose end an access passes."""
        found = re.search(r"(?m)^where: .* of `(.+)`", "\n".join(self.details))
        return found[1] if found and self.kind == "out-of-bounds" else None

    @property
    def reads_past_tensor(self) -> bool:
        is_read = any(re.match(r"here: +\S+ reads ", line) for line in self.details)
        return is_read and self.overrun_tensor is not None

    def __str__(self) -> str:
        return "\n  ".join([f"{self.kind}: {self.summary}", *self.details])


class HostFault(ArgumentError):
    """The folder's host code crashed, hung, or planned what cannot be launched."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(str(finding))
        self.finding = finding


def read_report(message: str, root: str, names: Mapping[int, str]) -> Finding:
    """From the simulator's words. `names` are those of the allocations, by address."""

    def named(found: re.Match[str]) -> str:
        return f"{names.get(int(found[2], 16), 'a list of tensors')} ({found[1]})"

    first, *rest = _ALLOCATION.sub(named, message).replace(f"{root}/", "").splitlines()
    headline = _HEADLINE.fullmatch(first)
    assert headline is not None, first
    severity, kind, core, summary = headline.groups()
    details = (*(line.strip() for line in rest), f"on:      {core}")
    return Finding(kind, summary, details, severity == "fault")


def read_warnings(log: str, root: str, names: Mapping[int, str]) -> Iterator[Finding]:
    for message in _WARNING.findall(log):
        if _HEADLINE.match(message):
            yield read_report(message, root, names)


def without_warnings(log: str) -> str:
    return _WARNING.sub("", log).strip()
