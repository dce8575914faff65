"""A test's outcome as JSON, and as the Markdown self-test report of a submission."""

import datetime
import importlib.metadata
import itertools
import platform
from collections import Counter
from collections.abc import Sequence

import attrs

from ..loading.operators import Operator
from ..precision import TOLERANCES
from ..profiling import profile_call
from ..profiling.running import CALLS_PER_ROUND, ROUNDS
from . import markdown
from .cases import Case, prepare
from .judging import Verdict
from .running import Outcome, make_arrays
from .suite import Report

_TIMED_CASES = 12
_RULES = {"exact": "bit for bit", "standard": "precision standard", "mere": "MERE/MARE"}
_ERRORS = ("Largest error", "Tolerance used", "MERE", "MARE")


def as_json(report: Report) -> dict[str, object]:
    operator = report.suite.operator
    return {
        "name": operator.name,
        "soc": operator.soc,
        "backend": operator.backend,
        "passed": report.passed,
        "total": len(report.outcomes),
        "failed": len(report.failures),
        "excused": report.excused,
        "commented": report.commented,
        "gap": report.gap,
        "unreached": [{"key": k.key, "layout": k.layout} for k in report.unreached],
        "cases": [_case_facts(report, outcome) for outcome in report.outcomes],
    }


def _case_facts(report: Report, outcome: Outcome) -> dict[str, object]:
    case, texts = outcome.case, report.suite.format.texts
    facts = {
        "name": case.name,
        "description": case.description,
        "passed": outcome.passed,
        "columns": texts(case),
        "launches": [
            {"key": x.key, "layout": x.layout, "cores": x.cores, "tile": x.tile}
            for x in outcome.launches
        ],
        "outputs": list(map(attrs.asdict, outcome.verdicts)),
    }
    if outcome.passed:
        return facts | {"refusal": outcome.refusal} if outcome.refusal else facts
    return facts | {
        "problem": outcome.problem,
        "first_wrong": outcome.mistake and attrs.asdict(outcome.mistake),
        "smallest": outcome.smallest and texts(outcome.smallest.case),
        "command": outcome.command,
    }


def as_markdown(reports: Sequence[Report]) -> str:
    sections = (_heading, _precision, _excused, _coverage, _timings, _failures, _cases)
    blocks = (b for report in reports for section in sections for b in section(report))
    return "\n\n".join(blocks) + "\n"


def _heading(report: Report) -> list[str]:
    operator, total = report.suite.operator, len(report.outcomes)
    simulated = operator.backend == "sim"
    passing = f"Passed, but {report.gap}" if report.gap else "Passed"
    verdict = passing if report.passed else "FAILED"
    result = f"**{verdict}**: {total - len(report.failures)} of {total} cases"
    if report.excused:
        result += f", with {report.excused} elements excused"
    if report.commented:
        result += f"; rows skipped for starting with #: {report.commented}"
    facts = [
        ("Result", markdown.Markup(result)),
        ("Source", markdown.code(report.suite.source)),
        ("SoC", operator.soc),
        ("Run on", "dslc's simulator, not on a device" if simulated else "an NPU"),
        ("dslc", importlib.metadata.version("dslc")),
        ("Host", f"{platform.system()} {platform.machine()}"),
        ("Date", datetime.date.today().isoformat()),
    ]
    title = f"# Self-test report: {markdown.text(operator.program.public_name)}"
    return [title, markdown.table(("Item", "Value"), facts)]


def _precision(report: Report) -> list[str]:
    def group(verdict: Verdict) -> tuple[str, str, str]:
        return verdict.name, verdict.dtype, _RULES[verdict.rule]

    verdicts = sorted((v for o in report.outcomes for v in o.verdicts), key=group)
    rows = []
    for key, grouped in itertools.groupby(verdicts, group):
        each = list(grouped)
        counts = (
            sum(getattr(v, f) for v in each) for f in ("elements", "wrong", "excused")
        )
        rows.append((*key, len(each), *counts, *_errors(each)))
    header = ("Output", "dtype", "Rule", "Cases", "Elements", "Wrong", "Excused")
    blocks = ["## Precision", markdown.table((*header, *_ERRORS), rows)]
    if any(verdict.rule == "standard" for verdict in verdicts):
        limits = [(name, t.rtol, t.atol, t.cap) for name, t in TOLERANCES.items()]
        blocks += [
            "Under the precision standard, every element is within "
            "`atol + rtol * abs(expected)`, and within the cap or 32 units in the last "
            "place. The reference is computed in float64 and rounded once. "
            "The tolerance used is the largest error as a share of that "
            "bound, and decides. "
            "MERE and MARE do not: they grow large near zero, where `atol` applies.",
            markdown.table(("dtype", "rtol", "atol", "Cap"), limits),
        ]
    return blocks


def _excused(report: Report) -> list[str]:
    rows = [
        (outcome.case.name, v.name, v.excused, v.elements, f"{v.excused_error:.3g}")
        for outcome in report.outcomes
        for v in outcome.verdicts
        if v.excused
    ]
    meaning = (
        "An excused element misses the standard, but either agrees with the reference "
        "computed in float32, or is a reduction whose error is no more than eight "
        "roundings of its terms would cause. The errors in the other tables leave "
        "these elements out."
    )
    table = markdown.table(("Case", "Output", "Excused", "Of", "Largest error"), rows)
    return ["## Excused elements", meaning, table] if rows else []


def _errors(verdicts: Sequence[Verdict]) -> list[str]:
    """The cells under `_ERRORS`."""
    figures = (
        [v.max_error for v in verdicts],
        [v.tolerance_used for v in verdicts if v.rule == "standard"],
        [v.mere for v in verdicts],
        [v.mare for v in verdicts],
    )
    return [f"{max(each):.3g}" if each else "" for each in figures]


def _coverage(report: Report) -> list[str]:
    program = report.suite.operator.program
    counts = Counter(k for o in report.outcomes for x in o.launches for k in x.kernels)
    rows = [
        (
            k.key,
            ", ".join(map(str, program.signatures[k.signature])),
            k.layout,
            counts[k],
        )
        for k in program.kernels
    ]
    return [
        "## Kernels",
        markdown.table(("Tiling key", "dtypes", "Layout", "Launches"), rows),
    ]


def _timings(report: Report) -> list[str]:
    """Each kernel's largest case on the whole chip, and then the next largest."""
    operator = report.suite.operator
    whole = [
        outcome
        for outcome in sorted(report.outcomes, key=lambda o: -o.memory_bytes)
        if outcome.passed and outcome.launches
        if outcome.case.cores is None and outcome.case.ub_bytes is None
    ]
    largest = {outcome.launches[0].kernel: outcome for outcome in reversed(whole)}
    sizes = {outcome.memory_bytes: outcome for outcome in whole}
    chosen = {id(o): o for o in (*largest.values(), *sizes.values())}
    rows = [
        (
            outcome.case.name,
            outcome.case.arguments,
            max(launch.cores for launch in outcome.launches),
            _microseconds(operator, outcome.case),
            outcome.memory_bytes,
            max(
                sum(b.copies * b.size(launch.tile) for b in launch.buffers)
                for launch in outcome.launches
            ),
        )
        for outcome in list(chosen.values())[: max(len(largest), _TIMED_CASES)]
    ]
    runs = f"{ROUNDS} means of {CALLS_PER_ROUND} warmed-up runs"
    method = (
        "Times are modelled by dslc. They are not measurements. The first is with L2 "
        "empty, and that in brackets with L2 as the same call has left it."
        if operator.backend == "sim"
        else f"Each time is the median of {runs}."
    )
    header = (
        "Case",
        "Arguments",
        "Cores",
        "Time (us)",
        "GM (bytes)",
        "UB (bytes a core)",
    )
    return ["## Time and memory", method, markdown.table(header, rows)] if rows else []


def _microseconds(operator: Operator, case: Case) -> str:
    arrays = make_arrays(case, prepare(operator, case))
    profile = profile_call(prepare(operator, case, arrays))
    time = f"{profile.microseconds:.2f}"
    return f"{profile.cold().microseconds:.2f} ({time})" if profile.modelled else time


def _failures(report: Report) -> list[str]:
    return [] if report.passed else ["## Failures", markdown.block(report.details)]


def _cases(report: Report) -> list[str]:
    rows = [
        (
            outcome.case.name,
            outcome.case.description,
            markdown.code(report.suite.format.as_row(outcome.case)),
            ", ".join(str(launch.key) for launch in outcome.launches),
            *_errors(outcome.verdicts),
            _result(outcome),
        )
        for outcome in report.outcomes
    ]
    header = ("Case", "Description", "Parameters", "Key", *_ERRORS, "Result")
    return ["## Cases", markdown.table(header, rows)]


def _result(outcome: Outcome) -> str:
    if not outcome.passed:
        return markdown.Markup("**FAIL**")
    if outcome.refusal:
        return "refused in place"
    excused = sum(verdict.excused for verdict in outcome.verdicts)
    return f"pass, {excused} excused" if excused else "pass"
