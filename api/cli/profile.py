"""`dslc profile`: how long a call takes, and what limits it."""

from pathlib import Path

import click

from ..files import write_all
from ..loading.operators import load_any
from . import options
from .output import print_json
from .values import read_arguments

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("profile")
@options.one_call
@options.cold
@click.option(
    "--html",
    type=_FILE,
    metavar="FILE",
    help="Write a page with the pipe timeline and the map of UB.",
)
@click.option(
    "--trace", type=_FILE, metavar="FILE", help="Write the timeline for Perfetto."
)
@options.as_json
def command(
    file: str,
    assignments: tuple[str, ...],
    soc: str | None,
    backend: str,
    cores: int | None,
    ub_bytes: int | None,
    cold: bool,
    html: Path | None,
    trace: Path | None,
    as_json: bool,
) -> None:
    """Show how long a call takes, and what limits it.

    On the simulator the time is modelled, and no data are made unless they decide
    it, so large tensors are cheap. On an NPU it is measured with ACL events. Takes
    the values of `dslc run`.

    \b
      dslc profile add x1=float16:8192x8192 --html add.html
    """
    if html and trace and html.resolve() == trace.resolve():
        raise click.UsageError("--html and --trace name the same file")
    operator = load_any(file, soc, backend, cores, ub_bytes)
    needs_data = operator.backend != "sim" or operator.program.unit.steered_by_data
    seed = 0 if needs_data else None
    profile = operator.profile(**read_arguments(operator, assignments, seed))
    profile = profile.cold() if cold else profile
    wanted = ((html, profile.html), (trace, profile.trace))
    files = {path: text().encode() for path, text in wanted if path is not None}
    write_all(files)
    if as_json:
        print_json(profile.as_dict() | {"files": list(map(str, files))})
        return
    click.echo(profile)
    for path in files:
        click.echo(f"wrote {path}")
