"""How commands report: text or JSON, and errors without a traceback."""

import contextlib
from collections.abc import Iterator, Mapping

import click

from dslc.runtime.errors import AclError, KernelFault, ToolchainError

from ..errors import ArgumentError

_JSON_VERSION = 1


def print_json(report: Mapping[str, object]) -> None:
    """Prints a command's one JSON object."""
    import json

    click.echo(json.dumps({"version": _JSON_VERSION, **report}, indent=2))


@contextlib.contextmanager
def reporting_errors(ctx: click.Context) -> Iterator[None]:
    """Reports what is wrong with the user's program, data or machine; exits with 1."""
    try:
        yield
    except (ArgumentError, KernelFault, ToolchainError, AclError) as error:
        if ctx.meta.get("json"):
            print_json({"error": {"type": type(error).__name__, "message": str(error)}})
        else:
            click.echo(f"error: {error}", err=True)
        ctx.exit(1)
