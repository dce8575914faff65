"""The aclnn functions of an operator whose definition has attributes that they lack."""

import attrs

from ..emit import cpp
from ..emit.aclnn import (
    SECOND_PHASE_PARAMETERS,
    aclnn_parameters,
    first_phase_parameters,
)
from ..ir.unit import Unit
from ..names import Names
from ..parameters import Attribute, Parameter
from .job import Job, attributes, inputs, outputs
from .registration import ATTRIBUTE_TYPES, literal, range_checks
from .text import fill


def declarations(unit: Unit, graph_only: bool = False) -> list[str]:
    """The two functions. With `graph_only`, as a toolkit's generator declares them."""
    if graph_only:
        unit = with_graph_only_passed(unit)
    head = f"aclnnStatus aclnn{unit.public_name}"
    return [
        cpp.call(f"{head}GetWorkspaceSize", *first_phase_parameters(unit)),
        cpp.call(head, *SECOND_PHASE_PARAMETERS),
    ]


def with_graph_only_passed(unit: Unit) -> Unit:
    passed = (
        attrs.evolve(p, graph_only=False) if isinstance(p, Attribute) else p
        for p in unit.parameters
    )
    return attrs.evolve(unit, parameters=tuple(passed))


def header(job: Job) -> str:
    exported = [f"ACLNN_API {each};" for each in declarations(job.unit)]
    return fill(job, "op_api.h", doc=cpp.prose(job.unit.doc), declarations=exported)


def source(job: Job) -> str:
    unit = job.unit
    spelt = aclnn_parameters(unit)
    names = Names(*spelt.values())
    owner, refusal = names.fresh("owner"), names.fresh("refusal")
    dense = {p: names.fresh(spelt[p], "Dense") for p in unit.tensors}

    def value(parameter: Parameter) -> str:
        if parameter.default is not None and parameter.graph_only:
            return literal(parameter.default)
        return spelt[parameter]

    def stored(parameter: Parameter) -> str:
        kind = ATTRIBUTE_TYPES[str(parameter.kind)][1]
        return f"static_cast<{kind}>({value(parameter)})"

    reads = (f"!Read({spelt[p]}, args.{p.cpp_name})" for p in unit.tensors)
    unlike = (f"!HasShape({spelt[p]}, args.{p.cpp_name})" for p in outputs(unit))
    copies = (
        f"l0op::ViewCopy({dense[p]}, {spelt[p]}, {owner}.get())" for p in outputs(unit)
    )
    first, second = declarations(unit)
    return fill(
        job,
        "op_api.cpp",
        owner=owner,
        refusal=refusal,
        first=[first],
        second=[second],
        passed=", ".join(name for p, name in spelt.items() if p.role != "out"),
        written=", ".join(spelt[p] for p in outputs(unit)),
        any_null=" || ".join(f"{spelt[p]} == nullptr" for p in unit.tensors),
        unreadable=" || ".join(reads),
        scalars=[f"args.{p.cpp_name} = {stored(p)};" for p in attributes(unit)],
        misfits=[
            cpp.when(test, f"return Refuse({cpp.string(why)});")
            for test, why in range_checks(unit)
        ],
        misshapen=" || ".join(unlike),
        ub_bytes=unit.chip.arch.host_ub_bytes,
        contiguous=[
            line
            for p, name in dense.items()
            for line in (
                f"const aclTensor* {name} = "
                f"l0op::Contiguous({spelt[p]}, {owner}.get());",
                f"CHECK_RET({name} != nullptr, ACLNN_ERR_INNER_NULLPTR);",
            )
        ],
        launcher_parameters=", ".join(
            [
                *(f"const aclTensor* {spelt[p]}" for p in unit.tensors),
                f"const {unit.namespace}::Arguments& args",
            ]
        ),
        tensors=", ".join(spelt[p] for p in unit.tensors),
        inputs=", ".join(spelt[p] for p in inputs(unit)),
        attributes=", ".join(
            (
                f"static_cast<float>(args.{p.cpp_name})"
                if p.kind == "float"
                else f"args.{p.cpp_name}"
            )
            for p in attributes(unit)
        ),
        dense=", ".join(dense.values()),
        copies=[
            f"CHECK_RET({copy} != nullptr, ACLNN_ERR_INNER_NULLPTR);" for copy in copies
        ],
    )
