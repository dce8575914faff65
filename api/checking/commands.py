"""Between a case and the words of `dslc check` that make the same call."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from dslc.lowering.program import Program

from ..calling.binding import bind
from ..testing.cases import Case, Shape, Tensor
from ..testing.fills import NULL, UNIFORM, Fill
from .trials import Arrays


def case_of(program: Program, values: Mapping[str, Any]) -> tuple[Case, Arrays]:
    """For the keywords of a call: its case, and the arrays that have contents."""
    binding = bind(program, (), values)
    tensors = {}
    for p in program.tensors:
        dtype, array = binding.dtypes[p.name].name, binding.arrays.get(p.name)
        if p.is_list and p.name in binding.lengths:
            shapes = tuple(each.shape for each in values[p.name])
            tensors[p.name] = Tensor(dtype, shapes=shapes)
        elif p.is_scalar and isinstance(array, np.ndarray) and array.dtype.kind != "c":
            tensors[p.name] = Tensor(dtype, Fill("VALUE", (array.item(),)), ())
        else:
            is_absent = array is None and p.optional and not p.on_host
            shape = None if array is None else array.shape
            tensors[p.name] = Tensor(dtype, NULL if is_absent else UNIFORM, shape)
    given = {n: a for n, a in binding.arrays.items() if isinstance(a, np.ndarray)}
    return Case(scalars=dict(binding.scalars), tensors=tensors), given


def assignments(program: Program, case: Case) -> Iterator[str]:
    """Of a folder's own case. What the other words decide is left out."""
    inputs = [at for at, p in enumerate(program.tensors) if p.role != "out"]
    by_inputs = {tuple(row[at] for at in inputs) for row in program.signatures}
    for p in program.tensors:
        tensor = case.tensors[p.name]
        if p.on_host:
            yield f"{p.name}={_text(case.scalars[p.name])}"
        elif tensor.fill == NULL:
            continue
        elif p.is_scalar:
            yield f"{p.name}={next(iter(tensor.fill.numbers), 1)}"
        elif tensor.each:
            yield f"{p.name}={','.join(_type(tensor.dtype, s) for s in tensor.each)}"
        elif len(by_inputs) < len(program.signatures):
            yield f"{p.name}={tensor.dtype}"
    for each in program.attributes:
        if case.scalars[each.name] != each.default:
            yield f"{each.name}={_text(case.scalars[each.name])}"


def _type(dtype: str, shape: Shape) -> str:
    return f"{dtype}:{'x'.join(map(str, shape))}" if shape else f"{dtype}[]"


def _text(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(map(_text, value)) or "[]"
    return (
        str(value).lower() if value is None or isinstance(value, bool) else str(value)
    )
