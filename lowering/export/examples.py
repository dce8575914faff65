"""A program that makes one call and checks the result, and the same call for ATC."""

import json
import math

from ..dtypes import BFLOAT16, FLOAT16, FLOAT32, FLOAT64, DType, bits_of
from ..emit import cpp
from ..emit.aclnn import aclnn_parameters
from ..emit.entry import routine_parameters
from ..ir.unit import Unit
from ..names import Names, plain
from ..parameters import Parameter
from .job import Array, Job, Sample, attributes, inputs, outputs
from .op_api import with_graph_only_passed
from .registration import literal
from .text import braces, fill

_HOST_TYPES = {
    FLOAT16: "uint16_t",
    BFLOAT16: "uint16_t",
    FLOAT32: "float",
    FLOAT64: "double",
}
_DECODERS = {FLOAT16: "FromFloat16", BFLOAT16: "FromBfloat16"}
_ATC_TYPES = {"float32": "float", "float64": "double"}


def host_type(dtype: DType) -> str:
    """What holds one value on the host. A 16-bit float is held as its bits."""
    return _HOST_TYPES.get(dtype.part, dtype.cpp)


def example(job: Job) -> str:
    unit, sample = job.unit, job.target.example
    body: list[cpp.Node] = []
    for parameter in unit.tensors:
        body += _upload(unit, parameter, sample.arrays[parameter.name])
    checks: list[cpp.Node] = []
    for parameter in outputs(unit):
        checks += _check(parameter, sample.arrays[parameter.name])
    release = [
        f"{function}({p.cpp_name}{suffix});"
        for p in unit.tensors
        for function, suffix in (("aclDestroyTensor", "Tensor"), ("aclrtFree", "Data"))
        if unit.is_operator or suffix == "Data"
    ]
    printed = {sample.arrays[p.name].dtype.part.name for p in outputs(unit)}
    return fill(
        job,
        "example.cpp",
        prints_float16="float16" in printed,
        prints_bfloat16="bfloat16" in printed,
        uploads=body,
        call=(
            _operator_call(job, sample) if unit.is_operator else _blas_call(job, sample)
        ),
        checks=checks,
        release=release,
    )


def _values(dtype: DType, values: tuple[float, ...]) -> str:
    def spelt(value: float) -> str:
        if dtype.part in _DECODERS:
            return f"{bits_of(value, dtype.part):#06x}"
        if dtype.category in ("float", "complex"):
            return cpp.floating(value, "f" if dtype.part == FLOAT32 else "")
        return cpp.integer(int(value)) + ("u" if value >= 2**63 else "")

    return braces(map(spelt, values))


def _upload(unit: Unit, parameter: Parameter, array: Array) -> list[cpp.Node]:
    name, dtype = parameter.cpp_name, array.dtype
    start = f"const std::vector<{host_type(dtype)}> {name}Values"
    notes = ["real and imaginary parts in turn"] if dtype.lanes == 2 else []
    if dtype.part in _DECODERS:
        notes.append(f"as the bits of {dtype.part}")
    nodes: list[cpp.Node] = [
        cpp.Comment(
            ", ".join([f"{parameter.name}: {dtype}{list(array.shape)}", *notes])
        ),
        (
            f"{start}({len(array.before)});"
            if parameter.role == "out"
            else f"{start} = {_values(dtype, array.before)};"
        ),
        f"void* {name}Data = Upload({name}Values);",
    ]
    if unit.is_operator:
        arguments = f"{name}Data, {braces(array.shape)}, {dtype.acl_name}"
        nodes.append(f"aclTensor* {name}Tensor = Describe({arguments});")
    return nodes


def _check(parameter: Parameter, array: Array) -> list[cpp.Node]:
    name, dtype, tolerance = parameter.cpp_name, array.dtype, array.tolerance
    kind = host_type(dtype)
    arguments = [
        cpp.string(parameter.name),
        f"{name}Data",
        f"{name}Expected",
        cpp.floating(tolerance.rtol),
        cpp.floating(tolerance.atol),
        *([_DECODERS[dtype.part]] if dtype.part in _DECODERS else []),
    ]
    return [
        f"const std::vector<{kind}> {name}Expected = {_values(dtype, array.after)};",
        f"wrong += {cpp.call('Compare', *arguments)};",
    ]


def _operator_call(job: Job, sample: Sample) -> list[cpp.Node]:
    def first_phase(unit: Unit) -> str:
        arguments = (
            (
                f"{p.cpp_name}Tensor"
                if p.is_tensor
                else f"/*{plain(p.name)}=*/{literal(sample.scalars[p.name])}"
            )
            for p in aclnn_parameters(unit)
        )
        function = f"aclnn{unit.public_name}GetWorkspaceSize"
        return (
            f"CHECK({cpp.call(function, *arguments, '&workspaceSize', '&executor')});"
        )

    ours, generated = (
        first_phase(unit) for unit in (job.unit, with_graph_only_passed(job.unit))
    )
    if job.kind != "custom-op" or ours == generated:
        return [ours]
    note = "The interface that the toolkit generates also takes graph-only attributes."
    return [
        "#ifdef DSLC_SIM_SOC",
        ours,
        "#else",
        cpp.Comment(note),
        generated,
        "#endif",
    ]


def c_types(unit: Unit) -> dict[Parameter, str]:
    """The C type of each parameter of a routine."""
    declared = routine_parameters(unit)[1:]
    kinds = (each.rsplit(" ", 1)[0] for each in declared)
    return dict(zip(unit.parameters, kinds, strict=True))


def _blas_call(job: Job, sample: Sample) -> list[cpp.Node]:
    nodes: list[cpp.Node] = []
    arguments, names = [], Names(
        "wrong", *(p.cpp_name + "Data" for p in job.unit.tensors)
    )
    for parameter, kind in c_types(job.unit).items():
        if parameter.is_tensor:
            arguments.append(f"static_cast<{kind}>({parameter.cpp_name}Data)")
            continue
        name = names.fresh(parameter.cpp_name)
        kind = kind.removeprefix("const ").removesuffix("*")
        nodes.append(
            f"const {kind} {name} = {literal(sample.scalars[parameter.name])};"
        )
        arguments.append(f"&{name}" if parameter.host_pointer else name)
    return [*nodes, f"CHECK({cpp.call(job.unit.public_name, 'handle', *arguments)});"]


def single_operator_json(job: Job) -> str:
    """What `atc --singleop` compiles: the example's call."""
    unit, sample = job.unit, job.target.example

    def tensor(parameter: Parameter) -> dict[str, object]:
        array = sample.arrays[parameter.name]
        return {
            "name": plain(parameter.name),
            "param_type": "required",
            "format": "ND",
            "shape": list(array.shape),
            "type": _ATC_TYPES.get(array.dtype.name, array.dtype.name),
        }

    described: dict[str, object] = {
        "op": unit.public_name,
        "input_desc": list(map(tensor, inputs(unit))),
        "output_desc": list(map(tensor, outputs(unit))),
    }
    # JSON has no infinity or NaN; an attribute that is left out takes its default.
    scalars = [
        {"name": plain(p.name), "type": p.kind, "value": sample.scalars[p.name]}
        for p in attributes(unit)
        if math.isfinite(sample.scalars[p.name].real)
    ]
    return (
        json.dumps([described | ({"attr": scalars} if scalars else {})], indent=4)
        + "\n"
    )
