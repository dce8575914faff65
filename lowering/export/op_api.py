"""The aclnn functions of an operator, where the generated ones will not do."""

import attrs

from ..emit import cpp
from ..emit.aclnn import (
    SECOND_PHASE_PARAMETERS,
    aclnn_parameters,
    first_phase_parameters,
    header_name,
)
from ..ir.unit import Unit
from ..names import Names
from ..parameters import Attribute
from .contexts import range_checks
from .definition import STORED, literal
from .job import Job, inputs, outputs
from .text import fill


def files(job: Job) -> dict[str, str]:
    if not (job.writes_op_api or job.forwards):
        return {}
    # Only the repositories have the header that defines ACLNN_API.
    template, visible = "op_api.h", "ACLNN_API"
    if job.kind == "custom-op":
        template, visible = "forwarder.h", '__attribute__((visibility("default")))'
    exported = [f"{visible} {each};" for each in declarations(job.unit)]
    doc, stem = cpp.prose(job.unit.doc), header_name(job.unit).removesuffix(".h")
    return {
        f"op_api/{stem}.h": fill(job, template, doc=doc, declarations=exported),
        f"op_api/{stem}.cpp": _forwarder(job) if job.forwards else _launcher(job),
    }


def declarations(unit: Unit, name: str = "") -> list[str]:
    head = f"aclnnStatus {name or 'aclnn' + unit.api_name}"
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


def _forwarder(job: Job) -> str:
    unit, inner = job.unit, job.generated_api
    whole = with_graph_only_passed(unit)
    passed = {p.name: spelt for p, spelt in aclnn_parameters(unit).items()}
    for p in unit.attributes:
        if p.graph_only:
            is_pointer = p.kind == "str" or p.in_cann.is_list
            passed[p.name] = "nullptr" if is_pointer else literal(p.default)
    arguments = (passed[p.name] for p in aclnn_parameters(whole))
    calls = (
        cpp.call(f"{inner}GetWorkspaceSize", *arguments, "workspaceSize", "executor"),
        cpp.call(inner, *(each.split()[-1] for each in SECOND_PHASE_PARAMETERS)),
    )
    functions = (
        [cpp.Block(head, [f"return ::{call};"], is_function=True)]
        for head, call in zip(declarations(unit), calls, strict=True)
    )
    return fill(
        job,
        "forwarder.cpp",
        generated=[f"{each};" for each in declarations(whole, inner)],
        functions=cpp.spaced(functions),
    )


def _launcher(job: Job) -> str:
    unit = job.unit
    spelt = aclnn_parameters(unit)
    names = Names(*spelt.values())
    owner, refusal = names.fresh("owner"), names.fresh("refusal")
    dense = {p: names.fresh(spelt[p], "Dense") for p in unit.tensors}

    def stored(p: Attribute) -> str:
        value = literal(p.default) if p.graph_only else spelt[p]
        return f"static_cast<{STORED[p.kind]}>({value})"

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
        scalars=[f"args.{p.cpp_name} = {stored(p)};" for p in unit.attributes],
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
                f"const {job.tested[0].namespace}::Arguments&"
                + (" args" if unit.attributes else ""),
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
            for p in unit.attributes
        ),
        dense=", ".join(dense.values()),
        copies=[
            f"CHECK_RET({copy} != nullptr, ACLNN_ERR_INNER_NULLPTR);" for copy in copies
        ],
    )
