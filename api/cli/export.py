"""`dslc export`: write the folder that an upstream repository wants."""

import re
from pathlib import Path
from typing import Literal

import attrs
import click

from ..errors import ArgumentError
from . import options
from .output import print_json


@click.command("export")
@click.argument("file")
@click.option(
    "--as",
    "kind",
    required=True,
    type=click.Choice(["ops-math", "ops-nn", "ops-blas", "custom-op"]),
    help="The layout: ops-blas for a routine, any of the others for an operator.",
)
@click.option(
    "-o",
    "folder",
    required=True,
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="The operator's folder; for ops-blas, the root of the repository.",
)
@click.option(
    "--soc",
    "socs",
    multiple=True,
    metavar="NAME",
    help="A chip or a family to serve. May be repeated.",
)
@click.option(
    "--lang",
    "language",
    type=click.Choice(["zh", "en"]),
    default="zh",
    show_default=True,
    help="The language of the pages.",
)
@click.option(
    "--header",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The licence notice that starts each source, as plain text or a comment.",
)
@click.option(
    "--family",
    metavar="NAME",
    help="For ops-blas, the folder under blas/.  [default: from the routine's name]",
)
@click.option("--force", is_flag=True, help="Overwrite files that were edited.")
@click.option("--keep-edits", is_flag=True, help="Update all but the edited files.")
@options.as_json
def command(
    file: str,
    kind: Literal["ops-math", "ops-nn", "ops-blas", "custom-op"],
    folder: Path,
    socs: tuple[str, ...],
    language: Literal["zh", "en"],
    header: Path | None,
    family: str | None,
    force: bool,
    keep_edits: bool,
    as_json: bool,
) -> None:
    """Write a submission: sources, tests, example and documents.

    \b
      dslc export ops/real.py --as ops-math -o ops-math/experimental/math/real
      dslc export ops/gelu.py --as ops-nn -o gelu --soc A2 --soc 950
      dslc export ops/ccopy.py --as ops-blas -o ops-blas --soc Ascend950PR
    """
    if force and keep_edits:
        raise click.UsageError("--force and --keep-edits contradict each other")
    if family is not None and kind != "ops-blas":
        raise click.UsageError("--family is for --as ops-blas")
    if family is not None and not re.fullmatch(r"\w+", family, re.ASCII):
        raise click.UsageError(f"--family {family!r}: use letters, digits and _")

    from ..export.exporting import export

    done = export(
        file,
        kind,
        folder,
        socs=socs,
        language=language,
        notice=None if header is None else _read_notice(header),
        family=family,
        edits="overwrite" if force else "keep" if keep_edits else "refuse",
    )
    changes = {
        what: [str(folder / path) for path in paths]
        for what, paths in attrs.asdict(done.changes).items()
    }
    if as_json:
        facts = {"name": done.public_name, "kind": kind, "socs": done.socs}
        print_json({**facts, **changes, "notes": done.notes})
        return
    click.echo(f"{done.public_name} as {kind}, for {', '.join(done.socs)}:")
    for what in ("written", "removed", "kept"):
        for path in changes[what]:
            click.echo(f"  {what} {path}")
    if changes["unchanged"]:
        click.echo(f"  {len(changes['unchanged'])} files unchanged")
    for note in done.notes:
        click.echo(f"note: {note}", err=True)


def _read_notice(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise ArgumentError(f"{path} is not UTF-8 text") from None
    except OSError as error:
        raise ArgumentError(f"cannot read {path}: {error.strerror}") from None
