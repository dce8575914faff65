"""Options that several commands share."""

import click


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
    type=click.Choice(["auto", "sim", "npu"]),
    default="auto",
    help="The simulator or an NPU. By default, an NPU if there is one.",
)
cores = click.option(
    "--cores",
    type=click.IntRange(min=1),
    metavar="N",
    help="Use at most N vector cores.",
)
ub_bytes = click.option(
    "--ub-bytes",
    type=click.IntRange(min=1),
    metavar="N",
    help="Use at most N bytes of each core's UB.",
)
as_json = click.option(
    "--json",
    "as_json",
    is_flag=True,
    callback=_remember_json,
    help="Print one JSON object, errors included.",
)
