"""`dslc run`: run an operator once, and compare with its reference."""

from pathlib import Path
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

from ..calling.backends import describe
from ..files import write_all
from ..loading.operators import load_quietly
from ..loading.references import expected_results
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
    results = call.run()
    outputs = [
        _judge(name, array, expected.get(name), call.moves_only)
        for name, array in results.items()
    ]
    if folder is not None:
        files = dict(as_file(name, array) for name, array in results.items())
        write_all({folder / name: data for name, data in files.items()})
        for output, name in zip(outputs, files, strict=True):
            output["file"] = str(folder / name)
    passed = all(output["passed"] for output in outputs) if expected else None
    if as_json:
        where = {
            "name": operator.name,
            "soc": operator.soc,
            "backend": operator.backend,
        }
        print_json({**where, "passed": passed, "outputs": outputs})
    else:
        click.echo("\n".join(map(_in_words, outputs)) or "  no tensor is written")
    ctx.exit(1 if passed is False else 0)


def _judge(
    name: str, actual: NDArray[Any], expected: NDArray[Any] | None, exact: bool
) -> dict[str, Any]:
    facts = {"name": name, "dtype": actual.dtype.name, "shape": list(actual.shape)}
    if expected is None:
        return {**facts, "passed": None}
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


def _in_words(output: dict[str, Any]) -> str:
    if output["passed"] is None:
        verdict = "not judged, since the operator has no reference"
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
