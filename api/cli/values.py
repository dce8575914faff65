"""Reads the `name=value` arguments of a command, and makes up the arrays left out."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import attrs
import click
import numpy as np

from dslc.lowering.diagnostics import suggest
from dslc.lowering.dtypes import BY_NAME
from dslc.lowering.parameters import Parameter

from ..arrays import numpy_dtype, random_array
from ..calling.binding import Placeholder, matching_signatures
from ..calling.placement import needed_bytes
from ..errors import ArgumentError
from ..loading.operators import Operator
from .array_files import read_npy, read_raw

_DEFAULT_SHAPE = (10_000,)
_FILE = re.compile(r"(?P<path>.+\.(?i:npy|bin))(?::(?P<type>.+))?")
_TYPE = re.compile(
    r"(?P<dtype>[a-z]+\d*)?:?(?:\[(?P<list>(?:\d+,)*\d*)\]|(?P<product>\d+(?:x\d+)*))?",
    re.ASCII,
)
_TRUTH = {"true": True, "1": True, "false": False, "0": False}


@attrs.frozen
class _Tensor:
    """What the command line says of a tensor."""

    path: Path | None = None
    dtype: str | None = None
    shape: tuple[int, ...] | None = None


def read_arguments(
    operator: Operator, assignments: Sequence[str], seed: int | None
) -> dict[str, Any]:
    """The keywords of a call. Arrays with no file are random, or with no `seed`, only
    placeholders, which are enough for a plan."""
    program = operator.program
    texts = _by_name(operator, assignments)
    values: dict[str, Any] = {
        p.name: _scalar(p, texts[p.name])
        for p in program.parameters
        if not p.is_tensor and p.name in texts
    }
    tensors = {p.name: _tensor(p.name, texts.get(p.name, "")) for p in program.tensors}
    known = {name: tensor.dtype for name, tensor in tensors.items() if tensor.dtype}
    for name, tensor in tensors.items():
        if tensor.path is not None and tensor.path.suffix.lower() == ".npy":
            values[name] = read_npy(tensor.path, tensor.dtype, tensor.shape)
            known[name] = values[name].dtype.name
    signatures = matching_signatures(program, known)
    for name, tensor in tensors.items():
        dtype = numpy_dtype(signatures[0][name].name)
        if tensor.path is None:
            values[name] = Placeholder(dtype, tensor.shape)
        elif name not in values:
            if len({signature[name] for signature in signatures}) > 1:
                raise click.UsageError(
                    f"a raw file does not say its dtype: {name}={tensor.path}:{dtype}"
                )
            values[name] = read_raw(tensor.path, dtype, tensor.shape)
    _give_shapes(operator, values)
    if seed is not None:
        generator = np.random.default_rng(seed)
        for parameter in program.tensors:
            value = values[parameter.name]
            is_made = parameter.role == "out" and program.kind == "operator"
            if isinstance(value, Placeholder) and not is_made:
                assert value.shape is not None
                values[parameter.name] = random_array(
                    generator, value.shape, value.dtype
                )
    return values


def _give_shapes(operator: Operator, values: dict[str, Any]) -> None:
    """An operator's inputs follow the first that has a shape; a routine's arrays are
    just long enough."""
    program = operator.program
    if program.kind == "routine":
        needed = needed_bytes(program, operator.plan(**values))
        shapes = {
            n: (-(-size // values[n].dtype.itemsize),) for n, size in needed.items()
        }
    else:
        given = (values[parameter.name].shape for parameter in program.tensors)
        shape = next((shape for shape in given if shape is not None), _DEFAULT_SHAPE)
        shapes = {p.name: shape for p in program.tensors if p.role != "out"}
    for name, shape in shapes.items():
        if values[name].shape is None:
            values[name] = attrs.evolve(values[name], shape=shape)


def _by_name(operator: Operator, assignments: Sequence[str]) -> dict[str, str]:
    parameters = {p.name: p for p in operator.program.parameters}
    listed = f"the parameters are {', '.join(parameters)}"
    texts: dict[str, str] = {}
    for assignment in assignments:
        name, _, text = assignment.partition("=")
        if not text:
            raise click.UsageError(f"`{assignment}` is not NAME=VALUE; {listed}")
        if name not in parameters:
            advice = suggest(name, parameters, listed)
            raise click.UsageError(f"{operator.name} has no `{name}`; {advice}")
        if name in texts:
            raise click.UsageError(f"`{name}` is given twice")
        texts[name] = text
    missing = [
        f"{name}=..."
        for name, p in parameters.items()
        if not p.is_tensor and p.default is None and name not in texts
    ]
    if missing:
        raise click.UsageError(f"{operator.name} needs {' '.join(missing)}")
    return texts


def _scalar(parameter: Parameter, text: str) -> object:
    try:
        if parameter.kind == "bool":
            return _TRUTH[text.lower()]
        return {"int": int, "float": float, "complex": complex}[str(parameter.kind)](
            text
        )
    except (ValueError, KeyError):
        message = f"{parameter.name}={text}: that is no {parameter.kind}"
        raise click.UsageError(message) from None


def _tensor(name: str, text: str) -> _Tensor:
    file = _FILE.fullmatch(text)
    stated = _TYPE.fullmatch(((file["type"] or "") if file else text).replace(" ", ""))
    if stated is None:
        raise click.UsageError(
            f"{name}={text}: give a file (x.npy, x.bin:float16[2,3]) "
            "or a type for random data (float16[2,3], float16:2x3)"
        )
    dtype = stated["dtype"]
    if dtype is not None and dtype not in BY_NAME:
        advice = suggest(dtype, BY_NAME, f"the dtypes are {', '.join(BY_NAME)}")
        raise click.UsageError(f"{name}={text}: unknown dtype `{dtype}`; {advice}")
    extents = stated["product"] if stated["list"] is None else stated["list"]
    shape = None if extents is None else tuple(map(int, re.findall(r"\d+", extents)))
    if shape and np.prod([max(extent, 1) for extent in shape], dtype=object) >= 2**47:
        raise ArgumentError(f"{name}={text}: no memory holds that many elements")
    return _Tensor(Path(file["path"]) if file else None, dtype, shape)
