"""`dslc explain`: the path that a call takes, its core split, its tiles and its UB."""

from collections.abc import Iterator
from typing import Any

import click

from ..calling.backends import describe
from ..calling.describing import (
    buffer_in_words,
    call_in_words,
    launch_facts,
    launch_in_words,
    tensor_types,
)
from ..loading.compiling import choose_chip, compile_entry
from ..loading.modules import find_entry
from ..loading.operators import load_quietly
from . import options
from .output import print_json
from .values import read_arguments

_BAR_WIDTH = 32


@click.command("explain")
@options.one_call
@click.option("--staged", is_flag=True, help="Print the program in the staged form.")
@options.as_json
def command(
    file: str,
    assignments: tuple[str, ...],
    soc: str | None,
    backend: str,
    cores: int | None,
    ub_bytes: int | None,
    staged: bool,
    as_json: bool,
) -> None:
    """Show a call's path, core split, tiles and map of UB.

    Takes the same values as `dslc run`, but runs nothing and allocates nothing.
    """
    if staged:
        entry = find_entry(file, compiling_only=True)
        chosen = choose_chip(soc, entry, ask_device=backend != "sim")
        text = compile_entry(entry, chosen, ub_bytes).staged()
        if as_json:
            print_json({"staged": text})
        else:
            click.echo(text.rstrip("\n"))
        return
    operator = load_quietly(file, soc, backend, cores, ub_bytes)
    call = operator.prepare(**read_arguments(operator, assignments, seed=None))
    platform = call.machine.platform
    launches = [launch_facts(call, launch) for launch in call.plan.launches]
    if as_json:
        where = {
            "name": operator.name,
            "soc": operator.soc,
            "backend": operator.backend,
            "tuning_file": operator.program.tuning_file,
        }
        chip = {"cores": platform.cores, "ub_bytes": platform.ub_bytes}
        workspace = {"workspace_bytes": call.plan.workspace_bytes}
        print_json(
            where
            | chip
            | workspace
            | {"tensors": tensor_types(call), "launches": launches}
        )
        return
    click.echo(call_in_words(call))
    click.echo(
        f"planned for {describe(operator.backend, operator.soc)}: "
        f"{platform.cores} vector cores, each with {platform.ub_bytes:,} bytes of UB"
    )
    if operator.program.tuning_file and not any(f["tuned_by"] for f in launches):
        click.echo(f"{operator.program.tuning_file} has nothing for this call and chip")
    if call.plan.workspace_bytes:
        click.echo(f"needs a workspace of {call.plan.workspace_bytes:,} bytes")
    if not launches:
        click.echo("\nnothing is launched")
    for number, facts in enumerate(launches, 1):
        click.echo(f"\nlaunch {number} of {len(launches)}")
        click.echo("\n".join(_launch_lines(facts, platform.ub_bytes)))


def _launch_lines(facts: dict[str, Any], ub_bytes: int) -> Iterator[str]:
    for heading, words in launch_in_words(facts, ub_bytes):
        yield f"  {heading:6} {words}"
    used = facts["ub_used"]
    rows = [
        (b["name"], b["address"], b["copies"] * b["bytes"], buffer_in_words(b))
        for b in facts["buffers"]
    ]
    rows.append(("(free)", used, ub_bytes - used, f"{ub_bytes - used:,} bytes"))
    width = max(len(name) for name, *_ in rows)
    for name, address, size, words in rows:
        start = min(address * _BAR_WIDTH // ub_bytes, _BAR_WIDTH - 1)
        end = max((address + size) * _BAR_WIDTH // ub_bytes, start + 1)
        bar = ("." * start + "#" * (end - start)).ljust(_BAR_WIDTH, ".")
        yield f"    0x{address:05x} {bar} {name:{width}}  {words}"
