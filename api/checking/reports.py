"""The result of a check as text, as JSON and as Markdown."""

import collections
import datetime
import importlib.metadata
import textwrap
from collections.abc import Callable, Iterator

import attrs

from ..calling.backends import describe
from ..calling.describing import counted
from ..testing import markdown
from ..testing.cases import Case
from .causes import Cause
from .checker import Result
from .sizes import elements


@attrs.frozen
class Report:
    """`command` gives the line that repeats a call."""

    result: Result
    command: Callable[[Case], str]

    @property
    def summary(self) -> str:
        result, operator = self.result, self.result.trials.operator
        faults = sum(cause.finding.is_fault for cause in result.causes)
        rows = len({trial.tiled.node.row for trial in result.made})
        return (
            f"{operator.name} on {describe('sim', operator.soc)}: "
            f"{counted(faults, 'fault')} and "
            f"{counted(len(result.causes) - faults, 'warning')} in "
            f"{counted(len(result.made), 'call')}, over {rows} of "
            f"{counted(len(operator.folder.definition.rows), 'dtype row')} and "
            f"{counted(len({t.tiled.key for t in result.made}), 'tiling key')}; "
            f"{self._judging}"
        )

    @property
    def _judging(self) -> str:
        if self.result.trials.reference is None:
            return "values were not judged"
        verdicts = [v for trial in self.result.made for v in trial.verdicts]
        text = f"{counted(sum(v.elements for v in verdicts), 'value')} judged"
        excused = sum(verdict.excused for verdict in verdicts)
        return text + f", {excused:,} excused as float32 arithmetic" * bool(excused)

    def lines(self) -> Iterator[str]:
        """All but the summary."""
        yield from (f"{self._explained(cause)}\n" for cause in self.result.causes)
        yield from (f"not checked: {each}" for each in self.result.left_out)
        if rows := self._times():
            name = self.result.trials.caller.name
            yield f"modelled microseconds, cold: the folder's, {name}'s, the ratio"
            yield from (f"  {a:>9} {b:>9} {ratio:>7}  {c}" for c, a, b, ratio in rows)

    def facts(self) -> dict[str, object]:
        result, operator = self.result, self.result.trials.operator
        return {
            "name": operator.name,
            "folder": str(operator.folder.layout.root),
            "soc": operator.soc,
            "backend": "sim",
            "auto_sync": operator.folder.builder.auto_sync,
            "passed": result.passed,
            "judged": result.trials.reference is not None,
            "findings": [
                {
                    "severity": "fault" if cause.finding.is_fault else "warning",
                    "kind": cause.finding.kind,
                    "summary": cause.finding.summary,
                    "details": cause.finding.details,
                    "calls": cause.calls,
                    "smallest": cause.case.arguments,
                    "command": self.command(cause.case),
                }
                for cause in result.causes
            ],
            "not_checked": result.left_out,
            "times": [
                {"call": case.arguments, "folder_us": folder, "source_us": source}
                for case, folder, source in result.times
            ],
            "calls": [
                {
                    "call": trial.case.arguments,
                    "key": trial.tiled.key,
                    "blocks": trial.tiled.blocks,
                    "passed": trial.passed,
                    "outputs": list(map(attrs.asdict, trial.verdicts)),
                }
                for trial in result.made
            ],
        }

    def markdown(self) -> str:
        result, operator = self.result, self.result.trials.operator
        facts = [
            (
                "Result",
                markdown.Markup("**Passed**" if result.passed else "**FAILED**"),
            ),
            ("Summary", self.summary),
            ("Folder", markdown.code(operator.folder.layout.root.name)),
            ("Run on", "dslc's simulator, not on a device"),
            ("Auto-sync", "on" if operator.folder.builder.auto_sync else "off"),
            ("dslc", importlib.metadata.version("dslc")),
            ("Date", datetime.date.today().isoformat()),
        ]
        blocks = [f"# Check of {markdown.text(operator.name)}"]
        blocks.append(markdown.table(("Item", "Value"), facts))
        if result.causes:
            shown = (markdown.block(self._explained(each)) for each in result.causes)
            blocks += ["## Findings", *shown]
        if result.left_out:
            items = (f"- {markdown.text(each)}" for each in result.left_out)
            blocks += ["## Not checked", "\n".join(items)]
        if result.times:
            header = (
                "Call",
                "Folder (us)",
                f"{result.trials.caller.name} (us)",
                "Ratio",
            )
            method = "Times are modelled, with a cold L2. They are not measurements."
            blocks += ["## Time", method, markdown.table(header, self._times())]
        columns = ("dtypes", "Tiling key", "Calls", "Failed", "Most elements")
        blocks += ["## Calls", markdown.table(columns, self._coverage())]
        return "\n\n".join(blocks) + "\n"

    def _explained(self, cause: Cause) -> str:
        finding = cause.finding
        lines = [
            *finding.details,
            f"shown by {counted(cause.calls, 'call')}, the smallest being "
            + cause.case.arguments,
            f"repeat with: {self.command(cause.case)}",
        ]
        heading = f"{'FAULT' if finding.is_fault else 'warning'} {finding.kind}"
        return f"{heading}: {finding.summary}\n" + textwrap.indent(
            "\n".join(lines), "  "
        )

    def _times(self) -> list[tuple[str, str, str, str]]:
        return [
            (case.arguments, f"{a:,.2f}", f"{b:,.2f}", f"{a / b:.2f}x" if b else "")
            for case, a, b in self.result.times
        ]

    def _coverage(self) -> Iterator[tuple[object, ...]]:
        groups = collections.defaultdict(list)
        for trial in self.result.made:
            groups[trial.tiled.node.row.dtypes, trial.tiled.key].append(trial)
        for (dtypes, key), trials in groups.items():
            failed = sum(not trial.passed for trial in trials)
            most = max(elements(trial.tiled) for trial in trials)
            yield ", ".join(map(str, dtypes)), key, len(trials), failed, f"{most:,}"
