"""Loads operators for tests, and runs the `dslc` command."""

import ast
import functools
import json
import textwrap

from click.testing import CliRunner

import dslc
from dslc.cli import main

from . import A2


@functools.cache
def load(source, soc=A2):
    """An operator on the simulator, compiled once in a process."""
    return dslc.load(source, soc=soc, backend="sim")


def shrunk(operator, cores, ub_bytes):
    """As if loaded with `cores=` and `ub_bytes=`, without compiling again."""
    return operator.on_platform(cores=cores, ub_bytes=ub_bytes, exact_cores=True)


def write(path, text):
    """Writes dedented source text, and returns the path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text).lstrip("\n"), "utf-8")
    return path


def cli(*arguments, status=0):
    """Runs `dslc` in this process. The result has stdout, stderr and output (both)."""
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def cli_json(*arguments, status=0):
    return json.loads(cli(*arguments, "--json", status=status).stdout)


def lines_of(path):
    """Of a file's decorated functions, with their decorators and signatures."""
    nodes = ast.parse(path.read_text("utf-8")).body
    functions = (node for node in nodes if getattr(node, "decorator_list", None))
    return sum(
        each.end_lineno - each.decorator_list[0].lineno + 1 for each in functions
    )
