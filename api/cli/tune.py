"""`dslc tune`: search for the fastest tiling of a call, and keep it."""

import contextlib
from collections.abc import Iterator
from typing import Any

import click

from dslc.lowering.limits import MAX_BUFFERS

from ..calling.backends import choose_backend, describe
from ..calling.describing import counted
from ..loading.compiling import choose_chip
from ..loading.modules import find_entry
from ..tuning.search import Trial
from ..tuning.tuner import Outcome, Progress, Tuner
from . import options
from .output import print_json
from .values import read_arguments


@click.command("tune")
@options.file_and_values
@options.soc
@options.backend
@options.cold
@click.option(
    "--buffers",
    type=click.IntRange(1, MAX_BUFFERS),
    multiple=True,
    default=range(1, MAX_BUFFERS + 1),
    metavar="N",
    help="Try only this count of buffers, besides the queues' own. May be repeated.",
)
@options.as_json
def command(
    file: str,
    assignments: tuple[str, ...],
    soc: str | None,
    backend: str,
    cold: bool,
    buffers: tuple[int, ...],
    as_json: bool,
) -> None:
    """Search cores, tile and buffers for a call, and save the fastest.

    The winner's results are checked, and it is added to FILE's tuning file, which
    load, compile and export then use for calls of that size on that chip. Takes the
    values of `dslc run`.

    \b
      dslc tune scale.py x=float32:1000x77 --soc Ascend910B3
    """
    entry = find_entry(file)
    chip = choose_chip(soc, entry, ask_device=backend != "sim")
    chosen = choose_backend(backend, chip)
    tuner = Tuner(entry, chip, chosen, "cold" if cold else "warm")
    arguments = read_arguments(tuner.untuned, assignments, seed=0)
    if not as_json:
        click.echo(f"tuning {entry.name} on {describe(chosen.name, chip.name)}")
    with _progress_bar(hidden=as_json) as progress:
        outcome = tuner.tune(arguments, sorted(set(buffers)), progress)
    if not as_json:
        click.echo("\n".join(_in_words(outcome)))
        return
    print_json(
        {
            "name": entry.name,
            "soc": chip.name,
            "backend": chosen.name,
            "modelled": chosen.name == "sim",
            "call": outcome.call,
            "settings": outcome.settings,
            "untuned": _facts(outcome.untuned),
            "tuned": _facts(outcome.tuned),
            "tuning_file": str(outcome.path),
        }
    )


@contextlib.contextmanager
def _progress_bar(hidden: bool) -> Iterator[Progress]:
    """On stderr. Where that is no terminal, only its last state is printed."""
    from rich import console, progress

    with progress.Progress(
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}"),
        console=console.Console(stderr=True, quiet=hidden),
    ) as bar:
        task = bar.add_task("", total=1.0)

        def report(doing: str, done: float = 0.0, /) -> None:
            bar.update(task, description=doing, advance=done)

        yield report


def _facts(trial: Trial) -> dict[str, Any]:
    launches = [
        {
            "cores": launch.cores,
            "tile": launch.tile,
            "buffers": max(buffer.copies for buffer in launch.buffers),
        }
        for launch in trial.call.plan.launches
    ]
    return {"microseconds": trial.microseconds, "launches": launches}


def _in_words(outcome: Outcome) -> Iterator[str]:
    yield f"{outcome.call}: {counted(outcome.settings, 'setting')} ({outcome.method})"
    yield f"  {'':7} {'us':>10} {'cores':>6} {'tile':>7} {'buffers':>8}"
    for title, trial in (("untuned", outcome.untuned), ("tuned", outcome.tuned)):
        lead = f"{title:7} {trial.microseconds:10,.2f}"
        for launch in _facts(trial)["launches"]:
            yield "  {:18} {cores:6} {tile:7,} {buffers:8}".format(lead, **launch)
            lead = ""
    speed = outcome.untuned.microseconds / outcome.tuned.microseconds
    gain = f"{speed:.2f}x as fast" if outcome.improved else "nothing is clearly faster"
    yield f"{gain}; the results agree with {outcome.agrees_with}"
    yield f"saved in {outcome.path}"
