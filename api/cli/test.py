"""`dslc test`: judge operators against their references."""

import fnmatch
import sys
from collections.abc import Sequence
from pathlib import Path

import attrs
import click

from ..errors import ArgumentError
from ..files import write_all
from ..loading.operators import load_quietly
from ..testing.case_files import Cases
from ..testing.cases import Case
from ..testing.judging import PRECISIONS
from ..testing.reports import as_json as report_as_json
from ..testing.reports import as_markdown
from ..testing.suite import Report, Suite
from . import options
from .output import print_json

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("test")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--cases", type=_FILE, metavar="CSV", help="Run the cases of this file.")
@click.option("--row", metavar="'COLUMN=VALUE ...'", help="Run this one case.")
@click.option(
    "-k",
    "patterns",
    metavar="PATTERN",
    multiple=True,
    help="Only cases whose name holds this; * and ? are wildcards.",
)
@options.soc
@options.backend
@click.option(
    "--precision",
    type=click.Choice(PRECISIONS),
    default="auto",
    help="How computed values are judged. Moved ones always are bit for bit.",
)
@click.option("--thorough", is_flag=True, help="Generate more and larger cases.")
@click.option(
    "--seed",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="For the data of generated cases.",
)
@click.option("--report", type=_FILE, metavar="MD", help="Write a self-test report.")
@click.option(
    "--write-cases",
    type=_FILE,
    metavar="CSV",
    help="Write the cases there instead of running them.",
)
@options.as_json
@click.pass_context
def command(
    ctx: click.Context,
    files: tuple[str, ...],
    cases: Path | None,
    row: str | None,
    patterns: tuple[str, ...],
    soc: str | None,
    backend: str,
    precision: str,
    thorough: bool,
    seed: int,
    report: Path | None,
    write_cases: Path | None,
    as_json: bool,
) -> None:
    """Judge operators against their references.

    Without --cases or --row, the cases are made from each operator's signature and
    tiling.

    \b
      dslc test ops/real.py ops/ccopy.py --soc Ascend950PR
      dslc test ops/ccopy.py --cases ccopy_test.csv --report ccopy.md
    """
    if sum(map(bool, (cases, row, thorough or seed))) > 1:
        raise click.UsageError("choose one of --cases, --row, and --thorough or --seed")
    if write_cases and (report or len(files) > 1):
        raise click.UsageError("--write-cases takes one FILE, and no --report")
    inputs = {path.resolve() for path in (cases, *map(Path, files)) if path}
    if (output := report or write_cases) and output.resolve() in inputs:
        raise click.UsageError(f"{output} is an input, and would be overwritten")

    work = []
    for file in files:  # so that a mistake in the last shows before the first has run
        suite = Suite(load_quietly(file, soc, backend), precision=precision)
        if cases is not None:
            found = suite.format.read(cases)
        elif row is not None:
            found = Cases([suite.format.read_row(row)])
        else:
            found = Cases(suite.generate(seed=seed, thorough=thorough))
        work.append((suite, attrs.evolve(found, cases=_select(found.cases, patterns))))
    if write_cases is not None:
        _write(*work[0], write_cases, as_json)
        return

    reports = []
    for suite, found in work:
        reports.append(
            attrs.evolve(_run(suite, found.cases), commented=found.commented)
        )
        if not as_json:
            _print(reports[-1], all_generated=not (cases or row or patterns))
    passed = all(each.passed for each in reports)
    if report is not None:
        write_all({report: as_markdown(reports).encode()})
    if as_json:
        print_json({"passed": passed, "operators": list(map(report_as_json, reports))})
    elif report is not None:
        click.echo(f"wrote {report}")
    ctx.exit(0 if passed else 1)


def _select(cases: list[Case], patterns: Sequence[str]) -> list[Case]:
    chosen = [
        case
        for case in cases
        if any(fnmatch.fnmatch(case.name.lower(), f"*{p.lower()}*") for p in patterns)
    ]
    if patterns and not chosen:
        raise ArgumentError(
            f"no case's name holds {' or '.join(patterns)}; "
            f"the first of {len(cases)} is {cases[0].name}"
        )
    return chosen or cases


def _write(suite: Suite, found: Cases, path: Path, as_json: bool) -> None:
    if not (cases := suite.format.writable(found.cases)):
        raise ArgumentError("no case to write: files leave the null handle out")
    write_all({path: suite.format.as_file(cases).encode()})
    if as_json:
        print_json(
            {"file": str(path), "total": len(cases), "commented": found.commented}
        )
    else:
        click.echo(f"wrote {len(cases)} cases of {suite.operator.name} to {path}")
        if found.commented:
            click.echo(f"  rows skipped for starting with #: {found.commented}")


def _run(suite: Suite, cases: Sequence[Case]) -> Report:
    """With a progress bar, if someone is watching."""
    if not sys.stderr.isatty():
        return suite.run_all(cases)
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        return suite.run_all(progress.track(cases, description=suite.operator.name))


def _print(report: Report, all_generated: bool) -> None:
    if not report.passed:
        click.echo(f"{report.details}\n")
    passing = "yellow" if report.gap else "green"
    click.secho(report.summary, fg=passing if report.passed else "red")
    for launch in report.unreached_launches if all_generated else ():
        click.echo(f"  warning: no case reaches {launch}")
