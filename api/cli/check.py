"""`dslc check`: run and judge a hand-written operator's folder."""

import contextlib
import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import attrs
import click

from ..checking.checker import Checker, Track
from ..checking.commands import assignments as assignments_of
from ..checking.commands import case_of
from ..checking.reports import Report
from ..checking.trials import Trials
from ..errors import ArgumentError
from ..files import write_all
from ..loading.folders import FolderOperator, load_folder
from ..loading.modules import find_function
from ..loading.operators import Operator, load_quietly
from ..testing.case_files import CaseFormat
from ..testing.cases import Case
from ..testing.judging import PRECISIONS
from . import options
from .output import print_json
from .values import read_arguments


@click.command("check")
@click.argument("folder")
@click.argument("assignments", metavar="[NAME=VALUE]...", nargs=-1)
@click.option(
    "--against",
    metavar="OP.py",
    help="Judge values by this operator's reference, and compare modelled times.",
)
@click.option(
    "--reference", metavar="FILE.py:FUNCTION", help="Judge values by a NumPy function."
)
@click.option(
    "--row", metavar="'COLUMN=VALUE ...'", help="With --against: run this one case."
)
@options.soc
@click.option(
    "--precision",
    type=click.Choice(PRECISIONS),
    default="auto",
    help="How computed values are judged.",
)
@click.option(
    "-I",
    "include_dirs",
    metavar="DIR",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Look for headers there first. May be repeated.",
)
@click.option(
    "-D", "macros", metavar="NAME[=VALUE]", multiple=True, help="Define a macro."
)
@click.option(
    "--auto-sync/--no-auto-sync",
    default=None,
    help="As if built with the vendor's auto-sync, or not. By default as CMake says.",
)
@click.option(
    "--report",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="MD",
    help="Write a report.",
)
@click.option("--strict", is_flag=True, help="Exit with 1 for a warning too.")
@options.as_json
@click.pass_context
def command(
    ctx: click.Context,
    folder: str,
    assignments: tuple[str, ...],
    against: str | None,
    reference: str | None,
    row: str | None,
    soc: str | None,
    precision: str,
    include_dirs: tuple[Path, ...],
    macros: tuple[str, ...],
    auto_sync: bool | None,
    report: Path | None,
    strict: bool,
    as_json: bool,
) -> None:
    """Run a hand-written operator's folder with every check on.

    It builds and runs the folder's own shape inference, tiling and kernel on the
    simulator, so check only code that you would run. With values, as for `dslc run`,
    it makes that call. With none it finds calls for each row of dtypes.

    \b
      dslc check ops-math/experimental/math/atan
      dslc check my_op x=float16:3x1000 --reference golden.py:my_op
      dslc check real --against real.py --report real.md
    """
    if row and (assignments or not against):
        raise click.UsageError("--row needs --against, and takes the place of values")
    function = find_function(reference) if reference else None
    flags = [f"-D{macro}" for macro in macros]
    with _progress() as track:
        for _ in track([folder], "building the host code"):
            operator = load_folder(
                folder, soc, include_dirs=include_dirs, flags=flags, auto_sync=auto_sync
            )
        caller = _source(against, operator, bool(function)) if against else operator
        trials = Trials(
            operator=operator,
            caller=caller,
            reference=function or caller.reference,
            precision=precision,
        )
        case = CaseFormat(caller.program).read_row(row) if row else None
        if assignments:
            values = read_arguments(caller, assignments, None)
            case, given = case_of(caller.program, values)
            trials = attrs.evolve(trials, given=given)
        result = Checker(trials, track).check(case)

    words = ["dslc", "check", folder, "--soc", operator.soc, *flags]
    words += [f"-I{path}" for path in include_dirs]
    words += ["--against", against] if against else []
    words += ["--reference", reference] if reference else []
    words += ["--precision", precision] if precision != "auto" else []
    words += (
        [] if auto_sync is None else ["--auto-sync" if auto_sync else "--no-auto-sync"]
    )

    def repeating(case: Case) -> str:
        if against and not assignments:
            return shlex.join(
                [*words, "--row", CaseFormat(caller.program).as_row(case)]
            )
        return shlex.join(
            [*words, *(assignments or assignments_of(caller.program, case))]
        )

    shown = Report(result, repeating)
    if report is not None:
        write_all({report: shown.markdown().encode(errors="replace")})
    if as_json:
        print_json(shown.facts())
    else:
        for line in shown.lines():
            click.echo(line)
        passing = "yellow" if result.causes or result.left_out else "green"
        click.secho(shown.summary, fg=passing if result.passed else "red")
        if report is not None:
            click.echo(f"wrote {report}")
    ctx.exit(0 if result.passed and not (strict and result.causes) else 1)


def _source(file: str, operator: FolderOperator, has_reference: bool) -> Operator:
    """The operator that the folder is set against."""
    source = load_quietly(file, operator.soc, "sim")
    if source.program.kind != "operator":
        raise ArgumentError(
            f"{source.name} is a routine, and a folder holds an operator"
        )
    if source.reference is None and not has_reference:
        raise ArgumentError(f"{source.name} has no reference; give one by --reference")
    for side, other in (("inputs", "out"), ("outputs", "in")):
        ours, theirs = (
            [p for p in each.program.tensors if p.role != other]
            for each in (operator, source)
        )
        if [p.is_list for p in ours] != [p.is_list for p in theirs]:
            names = (", ".join(p.name for p in each) for each in (ours, theirs))
            raise ArgumentError(
                f"the {side} must match in order, but {operator.name} has "
                f"({next(names)}) and {source.name} has ({next(names)})"
            )
    return source


@contextlib.contextmanager
def _progress() -> Iterator[Track]:
    """A bar for each stage, if someone is watching."""
    if not sys.stderr.isatty():
        yield lambda items, stage: items
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:

        def track(items: Sequence[Any], stage: str) -> Iterable[Any]:
            return progress.track(items, description=stage)

        yield track
