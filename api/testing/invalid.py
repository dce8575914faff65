"""Generated cases that expect a refusal."""

import itertools
from collections.abc import Iterator

import attrs

from dslc.lowering.dtypes import ALL

from .cases import Case, Draft, Status, prepare
from .fills import NULL
from .forms import Form
from .probing import Prober


def invalid_cases(prober: Prober, form: Form) -> Iterator[Draft]:
    """Calls that must be refused, and some that the operator says it refuses."""
    valid = form.shaped(form.probe) if form.rules else form.sized(5)
    certain: list[Draft] = []
    doubtful = [("invalid size", form.sized(0, rows=3))]
    for name, values in prober.choices.items():
        changed = (valid.with_scalars({name: value}) for value in values)
        refused = [case for case in changed if prober.plan(case) is None]
        doubtful += [(f"invalid {name}", case) for case in refused[:2]]
    if prober.program.kind == "routine":
        status = Status[prober.program.unit.null_handle]
        yield "null handle", attrs.evolve(valid, expect=status)
        for p in prober.program.parameters:
            if p.is_tensor:
                null = valid.with_tensors(fill={p.name: NULL})
                doubtful.append(("null pointer", null))
            elif p.host_pointer:
                certain.append(("null pointer", valid.with_scalars({p.name: None})))
    else:
        certain += _invalid_tensors(prober, valid)
        for name, shape in itertools.product(form.rules, ((7, 11), ())):
            doubtful.append(("invalid shape", valid.with_tensors(shape={name: shape})))
    doubtful = [draft for draft in doubtful if prober.plan(draft[1]) is None]
    for about, case in certain + doubtful:
        yield about, attrs.evolve(case, expect=Status.INVALID_VALUE)


def _invalid_tensors(prober: Prober, valid: Case) -> Iterator[Draft]:
    call = prepare(prober.operator, valid)
    for position, parameter in enumerate(prober.program.tensors):
        name = parameter.name
        taken = {signature[position] for signature in prober.program.signatures}
        for dtype in [d for d in ALL if d not in taken][:1]:
            yield "invalid dtype", valid.with_tensors(dtype={name: dtype.name})
        array = call.arrays[name]
        assert array is not None and array.shape is not None
        shape = (*array.shape, 2) if parameter.role == "out" else (1,) * 9
        yield "invalid shape", valid.with_tensors(shape={name: shape})
