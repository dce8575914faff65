"""`dslc run`: run an operator once, and compare with its reference."""

import textwrap
from pathlib import Path
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

from dslc.lowering.parameters import element_name

from ..calling.backends import describe
from ..calling.calls import Call
from ..errors import ArgumentError
from ..files import write_all
from ..loading.operators import Operator, load_quietly
from ..loading.references import expected_results
from ..loading.watched import apart
from ..precision import compare
from . import options
from .array_files import as_file
from .output import print_json
from .values import read_arguments


@click.command("run")
@options.one_call
@options.output_folder("Save each result there, as NAME.npy.")
@click.option(
    "--seed",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="For random data.",
)
@click.option(
    "--show",
    "names",
    multiple=True,
    metavar="NAME",
    help="Print a value that the body names; -o saves it too. May be repeated.",
)
@options.as_json
@click.pass_context
def command(
    ctx: click.Context,
    file: str,
    assignments: tuple[str, ...],
    soc: str | None,
    backend: str,
    cores: int | None,
    ub_bytes: int | None,
    folder: Path | None,
    seed: int,
    names: tuple[str, ...],
    as_json: bool,
) -> None:
    """Run an operator, and compare with its reference.

    A tensor's VALUE is a file (x.npy, x.bin:float16[2,3]) or a type for random data
    (float16[2,3], or float16:2x3). Tensors that are left out are random too, or
    absent if they are optional. Commas part the items of a list, or its tensors.

    \b
      dslc run ops/real.py input=complex64[1000,3]
      dslc run ops/ccopy.py n=1000 incx=2 incy=-3
      dslc run lerp.py xs=a.npy,float16:2x3 weights=0.5,2
    """
    operator = load_quietly(file, soc, backend, cores, ub_bytes)
    if not as_json:  # first, so that it also heads the report of a fault
        click.echo(f"{operator.name} on {describe(operator.backend, operator.soc)}")
    call = operator.prepare(**read_arguments(operator, assignments, seed))
    expected = expected_results(operator.reference, call) if operator.reference else {}
    printed, shown = operator.watcher.printed(call), _shown(operator, call, names)
    before = apart(call)
    results = call.run()
    outputs = [
        _judge(name, array, expected.get(name), call.moves_only)
        for name, array in results.items()
    ]
    values = [
        _facts(name, array) | {"text": str(array)} for name, array in shown.items()
    ]
    if folder is not None:
        _save(folder, [*outputs, *values], [*results.values(), *shown.values()])
    passed = all(output["passed"] for output in outputs) if expected else None
    if as_json:
        where = {
            "name": operator.name,
            "soc": operator.soc,
            "backend": operator.backend,
        }
        extras = {k: v for k, v in (("printed", printed), ("values", values)) if v}
        print_json({**where, "passed": passed, "outputs": outputs, **extras})
    else:
        click.echo(printed, nl=False)
        click.echo("\n".join(map(_in_words, outputs)) or "  no tensor is written")
        lines = _clues(operator, Call(call.machine, before), outputs)
        for text in (*lines, *map(_value_in_words, values)):
            click.echo(textwrap.indent(text, "  "))
    ctx.exit(1 if passed is False else 0)


def _shown(
    operator: Operator, call: Call, names: tuple[str, ...]
) -> dict[str, NDArray[Any]]:
    """A name in a loop has an array for each turn, as `name[2]`."""
    shown: dict[str, NDArray[Any]] = {}
    if not names:
        return shown
    values = operator.watcher.values(call)
    for name in names:
        if name not in values:
            raise ArgumentError(values.lacks(name))
        if isinstance(value := values[name], list):
            shown |= {element_name(name, at): each for at, each in enumerate(value)}
        else:
            shown[name] = value
    return shown


def _save(
    folder: Path, facts: list[dict[str, Any]], arrays: list[NDArray[Any]]
) -> None:
    files: dict[Path, bytes] = {}
    for each, array in zip(facts, arrays, strict=True):
        name, data = as_file(each["name"], array)
        if folder / name in files:
            raise ArgumentError(f"a result and a shown value would both be {name}")
        files[folder / name], each["file"] = data, str(folder / name)
    write_all(files)


def _clues(operator: Operator, call: Call, outputs: list[dict[str, Any]]) -> list[str]:
    wrong = next((each for each in outputs if "first_wrong" in each), None)
    if wrong is None:
        return []
    from ..testing.clues import clues

    index = tuple(wrong["first_wrong"]["index"])
    return clues(operator, operator.reference, call, wrong["name"], index)


def _facts(name: str, array: NDArray[Any]) -> dict[str, Any]:
    return {"name": name, "dtype": array.dtype.name, "shape": list(array.shape)}


def _judge(
    name: str, actual: NDArray[Any], expected: NDArray[Any] | None, exact: bool
) -> dict[str, Any]:
    facts = _facts(name, actual)
    if expected is None:
        return {**facts, "passed": None}
    if actual.shape != expected.shape:
        return {**facts, "passed": False, "expected_shape": list(expected.shape)}
    comparison = compare(actual, expected, exact=exact)
    verdict: dict[str, Any] = {
        "passed": comparison.passed,
        "exact": comparison.exact,
        "wrong": int(comparison.wrong.size),
        "max_error": comparison.max_error,
    }
    if not comparison.passed:
        index = np.unravel_index(comparison.wrong[0], actual.shape)
        verdict["first_wrong"] = {
            "index": list(map(int, index)),
            "actual": str(actual[index]),
            "expected": str(expected[index]),
        }
    return facts | verdict


def _value_in_words(value: dict[str, Any]) -> str:
    heading = f"{value['name']}: {value['dtype']}{value['shape']}"
    saved = f"\nsaved as {value['file']}" if "file" in value else ""
    return f"{heading}\n{textwrap.indent(value['text'], '  ')}{saved}"


def _in_words(output: dict[str, Any]) -> str:
    if output["passed"] is None:
        verdict = "not judged, since the operator has no reference"
    elif "expected_shape" in output:
        verdict = f"is WRONG: its shape should be {output['expected_shape']}"
    elif not output["passed"]:
        first = output["first_wrong"]
        verdict = (
            f"WRONG at {output['wrong']} elements; the first, at {first['index']}, "
            f"is {first['actual']} and should be {first['expected']}"
        )
    elif output["exact"]:
        verdict = "equals the reference bit for bit"
    else:
        verdict = f"matches the reference (largest error {output['max_error']:.3g})"
    saved = f"\n  saved as {output['file']}" if "file" in output else ""
    return f"  {output['name']}: {output['dtype']}{output['shape']} {verdict}{saved}"
