"""`dslc explain`: the path that a call takes, its core split, its tiles and its UB."""

import itertools
import os
from collections.abc import Iterator
from typing import Any

import click

from ..abi import Launch
from ..backends import describe
from ..compiling import choose_chip, compile_entry
from ..modules import find_entry
from ..operators import load_quietly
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
        text = compile_entry(entry, choose_chip(soc, entry), ub_bytes).staged()
        if as_json:
            print_json({"staged": text})
        else:
            click.echo(text.rstrip("\n"))
        return
    operator = load_quietly(file, soc, backend, cores, ub_bytes)
    call = operator.prepare(**read_arguments(operator, assignments, seed=None))
    platform = operator.machine.platform
    tensors = {
        name: f"{array.dtype.name}{list(array.shape or ())}"
        for name, array in call.arrays.items()
        if array is not None
    }
    launches = [launch_facts(launch) for launch in call.plan.launches]
    if as_json:
        where = {
            "name": operator.name,
            "soc": operator.soc,
            "backend": operator.backend,
        }
        chip = {"cores": platform.cores, "ub_bytes": platform.ub_bytes}
        workspace = {"workspace_bytes": call.plan.workspace_bytes}
        print_json(
            where | chip | workspace | {"tensors": tensors, "launches": launches}
        )
        return
    values = {**tensors, **call.binding.scalars}
    listed = ", ".join(f"{p.name}={values[p.name]}" for p in call.program.parameters)
    click.echo(f"{operator.name}({listed})")
    click.echo(
        f"planned for {describe(operator.backend, operator.soc)}: "
        f"{platform.cores} vector cores, each with {platform.ub_bytes:,} bytes of UB"
    )
    if call.plan.workspace_bytes:
        click.echo(f"needs a workspace of {call.plan.workspace_bytes:,} bytes")
    if not launches:
        click.echo("\nnothing is launched")
    for number, facts in enumerate(launches, 1):
        click.echo(f"\nlaunch {number} of {len(launches)}")
        click.echo("\n".join(_launch_in_words(facts, platform.ub_bytes)))


def launch_facts(launch: Launch) -> dict[str, Any]:
    """A launch as JSON holds it."""
    kernel = launch.kernel
    buffers, address = [], 0
    for buffer in kernel.buffers:
        size = buffer.size(launch.tile)
        facts = {"name": buffer.name, "kind": buffer.kind, "copies": buffer.copies}
        buffers.append({**facts, "address": address, "bytes": size})
        address += size * buffer.copies
    numbers = ("key", "cores", "shares", "total", "unit", "tile", "max_tile")
    return {
        "kernel": kernel.name,
        "class": kernel.cpp_name,
        "layout": kernel.layout,
        "file": kernel.span.file,
        "line": kernel.span.line,
        "source": kernel.span.text.strip(),
        **{name: getattr(launch, name) for name in numbers},
        "buffers": buffers,
        "ub_used": address,
    }


def _launch_in_words(facts: dict[str, Any], ub_bytes: int) -> Iterator[str]:
    by_rows = "rows" in facts["layout"]
    things = "rows" if by_rows else "elements"
    runs = itertools.groupby(facts["shares"])
    split = " + ".join(f"{len(list(run))} x {share:,}" for share, run in runs)
    place = f"{os.path.basename(facts['file'])}:{facts['line']}"
    yield f"  path   {place}: {facts['source']}"
    yield f"  kernel {facts['class']}, tiling key {facts['key']}, {facts['layout']}"
    yield (
        f"  cores  {facts['cores']} for {facts['total']:,} {things}, "
        f"in units of {facts['unit']:,}: {split}"
    )
    tiles = f"  tiles  {facts['tile']:,} elements, of at most {facts['max_tile']:,}"
    if not by_rows:
        tiles += f"; {-(-max(facts['shares']) // facts['tile']):,} on the busiest core"
    yield tiles
    used = facts["ub_used"]
    yield f"  UB     {used:,} of {ub_bytes:,} bytes ({used / ub_bytes:.0%})"
    rows = [
        (b["name"], b["address"], b["copies"] * b["bytes"], _buffer_in_words(b))
        for b in facts["buffers"]
    ]
    rows.append(("(free)", used, ub_bytes - used, f"{ub_bytes - used:,} bytes"))
    width = max(len(name) for name, *_ in rows)
    for name, address, size, words in rows:
        start = min(address * _BAR_WIDTH // ub_bytes, _BAR_WIDTH - 1)
        end = max((address + size) * _BAR_WIDTH // ub_bytes, start + 1)
        bar = ("." * start + "#" * (end - start)).ljust(_BAR_WIDTH, ".")
        yield f"    0x{address:05x} {bar} {name:{width}}  {words}"


def _buffer_in_words(buffer: dict[str, Any]) -> str:
    kinds = {"in": "input queue", "out": "output queue", "bound": "in-and-out queue"}
    kind = kinds.get(buffer["kind"], buffer["kind"])
    return f"{buffer['copies']} x {buffer['bytes']:,} bytes, {kind}"
