"""The `dslc` command. Each subcommand is a module here, imported only when it runs."""

import importlib

import click

from .output import reporting_errors

# Each names a module of this package that defines `command`.
_COMMANDS = [
    "compile",
    "run",
    "explain",
    "test",
    "check",
    "profile",
    "tune",
    "export",
    "cc",
    "cache",
    "doctor",
]


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return _COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = importlib.import_module(
            f"{__name__}.{cmd_name}"
        ).command
        return command

    def invoke(self, ctx: click.Context) -> object:
        with reporting_errors(ctx):
            return super().invoke(ctx)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="dslc", message="dslc %(version)s")
def main() -> None:
    """Compile, run and check vector operators for Ascend chips.

    Exit status: 0 on success, 1 if the program or its data is at fault, 2 for wrong
    usage.
    """
