"""Generated cases that expect a refusal."""

import itertools
from collections.abc import Iterator

import attrs

from dslc.lowering.dtypes import ALL
from dslc.lowering.limits import MAX_ITEMS
from dslc.lowering.parameters import Tensor

from .cases import Case, Draft, Status, prepare
from .fills import NULL
from .forms import Form
from .probing import Prober


def invalid_cases(prober: Prober, form: Form) -> Iterator[Draft]:
    """Calls that must be refused, and some that the operator says it refuses."""
    valid = form.shaped(form.probe) if form.has_shapes else form.sized(5)
    certain: list[Draft] = []
    doubtful = [("invalid size", form.sized(0, rows=3))]
    for name, values in prober.choices.items():
        settings = form.distinct(name, values) if form.has_shapes else values
        others = (
            form.with_scalars({name: each}).shaped(form.probe) for each in settings
        )
        changed = (valid.with_scalars({name: other.scalars[name]}) for other in others)
        refused = [case for case in changed if prober.plan(case) is None]
        doubtful += [(f"invalid {name}", case) for case in refused[:2]]
    if prober.program.kind == "routine":
        status = Status[prober.program.unit.null_handle]
        yield "null handle", attrs.evolve(valid, expect=status)
        for p in prober.program.parameters:
            if isinstance(p, Tensor):
                null = valid.with_tensors(fill={p.name: NULL})
                doubtful.append(("null pointer", null))
            elif p.host_pointer:
                certain.append(("null pointer", valid.with_scalars({p.name: None})))
    else:
        certain += _invalid_tensors(prober, valid)
        doubtful += _invalid_lists(prober, valid)
        for attribute in prober.program.attributes:
            if attribute.choices:
                wrong = {attribute.name: f"{max(attribute.choices, key=len)}_"}
                certain.append((f"invalid {attribute.name}", valid.with_scalars(wrong)))
        for name, shape in itertools.product(form.rules, ((7, 11), ())):
            doubtful.append(("invalid shape", form.reshaped(valid, name, shape)))
    doubtful = [draft for draft in doubtful if prober.plan(draft[1]) is None]
    for about, case in certain + doubtful:
        yield about, attrs.evolve(case, expect=Status.INVALID_VALUE)


def _invalid_lists(prober: Prober, valid: Case) -> Iterator[Draft]:
    for name in prober.tensor_lists:
        shapes = valid.tensors[name].each
        too_many = shapes[:1] * (MAX_ITEMS + 1)
        for wrong in ((), shapes[:-1], too_many, (*shapes[:-1], (7, 11))):
            yield "invalid list", valid.with_tensors(shapes={name: wrong})
    for name in prober.number_lists:
        if isinstance(items := valid.scalars[name], tuple):
            for other in (items[:-1], items + items[-1:]):
                yield f"invalid {name}", valid.with_scalars({name: other})


def _invalid_tensors(prober: Prober, valid: Case) -> Iterator[Draft]:
    call = prepare(prober.operator, valid)
    for position, parameter in enumerate(prober.program.tensors):
        name = parameter.name
        taken = {signature[position] for signature in prober.program.signatures}
        for dtype in [d for d in ALL if d not in taken][:1]:
            yield "invalid dtype", valid.with_tensors(dtype={name: dtype.name})
        if parameter.role != "out" and not (parameter.optional or parameter.on_host):
            yield "missing input", valid.with_tensors(fill={name: NULL})
        if not parameter.is_array or (array := call.arrays[name]) is None:
            continue
        assert array.shape is not None
        shape = (*array.shape, 2) if parameter.role == "out" else (1,) * 9
        yield "invalid shape", valid.with_tensors(shape={name: shape})
