"""A program that makes one call and checks the result, and the same call for ATC."""

import json
import math

from ..dtypes import BFLOAT16, FLOAT16, FLOAT32, FLOAT64, DType, bits_of
from ..emit import cpp
from ..emit.aclnn import aclnn_parameters, snake_name
from ..emit.entry import routine_parameters
from ..ir.unit import Unit
from ..names import Names, plain
from ..parameters import (
    Attribute,
    AttributeType,
    AttributeValue,
    Number,
    Parameter,
    Tensor,
)
from .definition import STORED, in_cann, literal
from .job import Array, Job, Sample, inputs, outputs
from .op_api import with_graph_only_passed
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


class _Arguments:
    """Makes the arguments of the example's call, and releases them afterwards."""

    def __init__(self, unit: Unit, sample: Sample) -> None:
        self._unit, self._sample = unit, sample
        self._names = Names(*(p.cpp_name for p in unit.parameters))
        self.made: list[cpp.Node] = []
        self.release: list[cpp.Node] = []
        self.stems: dict[str, str] = {}  # of the variables of each array
        self.passed = {p.name: self._tensor(p) for p in unit.tensors}
        if unit.is_operator:
            self.passed |= {p.name: self._attribute(p) for p in unit.attributes}

    def _tensor(self, tensor: Tensor) -> str:
        arrays, name = self._sample.of(tensor), tensor.cpp_name
        if tensor.is_list:
            return self._list(tensor, arrays)
        if not arrays:
            return f"/*{plain(tensor.name)}=*/nullptr"
        if tensor.on_host:
            items = self._sample.scalars[tensor.name]
            assert isinstance(items, tuple)
            return self._array(name, tensor.on_host, items)
        if tensor.is_scalar:
            return self._scalar(name, arrays[tensor.name])
        if self._unit.is_operator:
            self.release.append(f"aclDestroyTensor({name}Tensor);")
        self._upload(tensor, tensor.name, name)
        return f"{name}Tensor"

    def _list(self, tensor: Tensor, arrays: dict[str, Array]) -> str:
        name = tensor.cpp_name
        self.release.append(f"aclDestroyTensorList({name}List);  // with its tensors")
        for index, each in enumerate(arrays):
            self._upload(
                tensor, each, self._names.fresh(f"{plain(tensor.name)}{index}")
            )
        tensors = braces(f"{self.stems[each]}Tensor" for each in arrays)
        created = f"aclCreateTensorList({name}Items.data(), {name}Items.size())"
        self.made += [
            f"const std::vector<const aclTensor*> {name}Items = {tensors};",
            f"aclTensorList* {name}List = {created};",
        ]
        return f"{name}List"

    def _upload(self, tensor: Tensor, title: str, name: str) -> None:
        array = self._sample.arrays[title]
        self.stems[title], dtype = name, array.dtype
        start = f"const std::vector<{host_type(dtype)}> {name}Values"
        notes = ["real and imaginary parts in turn"] if dtype.lanes == 2 else []
        if dtype.part in _DECODERS:
            notes.append(f"as the bits of {dtype.part}")
        self.made += [
            cpp.Comment(", ".join([f"{title}: {dtype}{list(array.shape)}", *notes])),
            (
                f"{start}({len(array.before)});"
                if tensor.role == "out"
                else f"{start} = {_values(dtype, array.before)};"
            ),
            f"void* {name}Data = Upload({name}Values);",
        ]
        if self._unit.is_operator:
            arguments = f"{name}Data, {braces(array.shape)}, {dtype.acl_name}"
            self.made.append(f"aclTensor* {name}Tensor = Describe({arguments});")
        self.release.append(f"aclrtFree({name}Data);")

    def _scalar(self, name: str, array: Array) -> str:
        dtype = array.dtype
        created = f"aclCreateScalar({name}Values, {dtype.acl_name})"
        self.made += [
            f"{host_type(dtype)} {name}Values[] = {_values(dtype, array.before)};",
            f"aclScalar* {name}Scalar = {created};",
        ]
        self.release.append(f"aclDestroyScalar({name}Scalar);")
        return f"{name}Scalar"

    def _array(self, name: str, type: AttributeType, items: tuple[Number, ...]) -> str:
        kind, source = f"{type.kind.title()}Array", "nullptr"
        if items:
            source = f"{name}Values"
            self.made.append(
                f"const {STORED[type.kind]} {source}[] = {literal(items)};"
            )
        created = f"aclCreate{kind}({source}, {len(items)})"
        self.made.append(f"acl{kind}* {name}Array = {created};")
        self.release.append(f"aclDestroy{kind}({name}Array);")
        return f"{name}Array"

    def _attribute(self, attribute: Attribute) -> str:
        name, note = attribute.cpp_name, f"/*{plain(attribute.name)}=*/"
        value = in_cann(attribute, self._sample.scalars[attribute.name])
        if not isinstance(value, str | tuple):
            return note + literal(value)
        is_default = value == in_cann(attribute, attribute.default)
        if not value and is_default and not attribute.is_required:
            return f"{note}nullptr"
        if isinstance(value, tuple):
            return self._array(name, attribute.in_cann, value)
        return f"{note}const_cast<char*>({literal(value)})"


def example(job: Job) -> str:
    unit, sample = job.unit, job.target.example
    arguments = _Arguments(unit, sample)
    written = {k: v for p in outputs(unit) for k, v in sample.of(p).items()}
    checks: list[cpp.Node] = []
    for title, array in written.items():
        checks += _check(title, arguments.stems[title], array)
    printed = {array.dtype.part.name for array in written.values()}
    return fill(
        job,
        "example.cpp",
        prints_float16="float16" in printed,
        prints_bfloat16="bfloat16" in printed,
        uploads=arguments.made,
        call=(
            _operator_call(job, arguments.passed)
            if unit.is_operator
            else _blas_call(job, sample)
        ),
        checks=checks,
        release=arguments.release,
    )


def _values(dtype: DType, values: tuple[float, ...]) -> str:
    def spelt(value: float) -> str:
        if dtype.part in _DECODERS:
            return f"{bits_of(value, dtype.part):#06x}"
        if dtype.category in ("float", "complex"):
            return cpp.floating(value, "f" if dtype.part == FLOAT32 else "")
        return cpp.integer(int(value)) + ("u" if value >= 2**63 else "")

    return braces(map(spelt, values))


def _check(title: str, name: str, array: Array) -> list[cpp.Node]:
    dtype, tolerance = array.dtype, array.tolerance
    kind = host_type(dtype)
    arguments = [
        cpp.string(title),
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


def _operator_call(job: Job, passed: dict[str, str]) -> list[cpp.Node]:
    def first_phase(unit: Unit) -> str:
        arguments = (passed[p.name] for p in aclnn_parameters(unit))
        function = f"aclnn{unit.api_name}GetWorkspaceSize"
        return (
            f"CHECK({cpp.call(function, *arguments, '&workspaceSize', '&executor')});"
        )

    ours, generated = (
        first_phase(unit) for unit in (job.unit, with_graph_only_passed(job.unit))
    )
    if job.hides_graph_only or ours == generated:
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
        if isinstance(parameter, Tensor):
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

    def tensors(parameter: Tensor) -> list[dict[str, object]]:
        name, arrays = plain(parameter.name), sample.of(parameter).values()
        head: dict[str, object] = {"name": name, "param_type": "required"}
        if parameter.is_list:  # ATC has this one key for outputs too
            head = {"dynamic_input": name, "param_type": "dynamic"}
        if parameter.optional:
            head["param_type"] = "optional"
            if not arrays:
                return [head | {"format": "RESERVED", "shape": [], "type": "UNDEFINED"}]
        values = {}
        if parameter.on_host:
            values = {"is_const": True, "const_value": sample.scalars[parameter.name]}
        return [
            head
            | {
                "format": "ND",
                "shape": list(array.shape),
                "type": _ATC_TYPES.get(array.dtype.name, array.dtype.name),
            }
            | values
            for array in arrays
        ]

    described: dict[str, object] = {
        "op": unit.public_name,
        "input_desc": [each for p in inputs(unit) for each in tensors(p)],
        "output_desc": [each for p in outputs(unit) for each in tensors(p)],
    }
    # JSON has no infinity or NaN; an attribute that is left out takes its default.
    values = {p: in_cann(p, sample.scalars[p.name]) for p in unit.attributes}
    scalars = [
        {"name": plain(p.name), "type": snake_name(p.in_cann.graph), "value": value}
        for p, value in values.items()
        if _is_finite(value)
    ]
    return (
        json.dumps([described | ({"attr": scalars} if scalars else {})], indent=4)
        + "\n"
    )


def _is_finite(value: AttributeValue) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_finite, value))
    return not isinstance(value, float) or math.isfinite(value)
