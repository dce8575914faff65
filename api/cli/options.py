"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

_Function = TypeVar("_Function", bound=Callable[..., Any])

BACKENDS = click.Choice(["auto", "sim", "npu"])


def _remember_json(ctx: click.Context, _: click.Parameter, value: bool) -> bool:
    ctx.meta["json"] = value  # errors are reported outside the command
    return value


soc = click.option(
    "--soc",
    metavar="NAME",
    help="A chip or a family, such as Ascend910B3 or ascend950.",
)
backend = click.option(
    "--backend",
    type=BACKENDS,
    default="auto",
    help="The simulator or an NPU. By default, an NPU if there is one.",
)
cores = click.option(
    "--cores",
    type=click.IntRange(min=1),
    metavar="N",
    help="Shrink the chip to N vector cores, and use all that have work.",
)
ub_bytes = click.option(
    "--ub-bytes",
    type=click.IntRange(min=1),
    metavar="N",
    help="Shrink each core's UB to N bytes.",
)
cold = click.option(
    "--cold",
    is_flag=True,
    help="Model L2 as empty at the start, not as the same call has left it.",
)
as_json = click.option(
    "--json",
    "as_json",
    is_flag=True,
    callback=_remember_json,
    help="Print one JSON object, errors included.",
)


def output_folder(help: str) -> Callable[[_Function], _Function]:
    """`-o DIR`, as the parameter `folder`."""
    kind = click.Path(file_okay=False, path_type=Path)
    return click.option("-o", "folder", metavar="DIR", type=kind, help=help)


def file_and_values(function: _Function) -> _Function:
    """`FILE name=value...`, as the parameters `file` and `assignments`."""
    assignments = click.argument("assignments", metavar="[NAME=VALUE]...", nargs=-1)
    return click.argument("file")(assignments(function))


def one_call(function: _Function) -> _Function:
    """`FILE name=value...` and the options of `dslc.load`."""
    return file_and_values(soc(backend(cores(ub_bytes(function)))))
