"""How commands report: text or JSON, and errors without a traceback."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import NoReturn

import click

from dslc.lowering.diagnostics import CompileError, Diagnostic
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
    except (
        CompileError,
        ArgumentError,
        KernelFault,
        ToolchainError,
        AclError,
    ) as error:
        _report(ctx, error)
    except MemoryError as error:
        _report(ctx, ArgumentError(f"the data do not fit in memory: {error}"))


def _report(ctx: click.Context, error: Exception) -> NoReturn:
    if ctx.meta.get("json"):
        facts: dict[str, object] = {"type": type(error).__name__, "message": str(error)}
        if isinstance(error, CompileError):
            facts["diagnostics"] = list(map(_diagnostic_facts, error.diagnostics))
        elif isinstance(error, KernelFault):
            facts |= {**error.report, "kind": error.kind}
        print_json({"error": facts})
    else:
        prefix = "" if isinstance(error, CompileError) else "error: "
        click.echo(f"{prefix}{error}", err=True)
    ctx.exit(1)


def _diagnostic_facts(diagnostic: Diagnostic) -> dict[str, object]:
    code, message, span, help, notes = diagnostic
    place = {key: getattr(span, key, None) for key in ("file", "line", "column")}
    return {"code": code, "message": message, **place, "help": help, "notes": notes}
