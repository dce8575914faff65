"""An operator's two aclnn functions, for callers on the simulator.

Their signatures are those that the vendor's generator gives an exported operator.
"""

import re

from ..dtypes import INT32
from ..ir.unit import Unit
from ..names import Names
from ..parameters import Parameter
from ..program import Program
from . import cpp
from .files import support_headers
from .scalars import CPP_TYPES

_WORD_START = re.compile(r"(?<=[^A-Z_])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_TAKEN = ("workspaceSize", "executor", "call", "aclTensor", "aclOpExecutor")
_PLACES = {"in": 0, "inout": 0, "scalar": 1, "out": 2}
_METHODS = {"in": "In", "inout": "InOut", "out": "Out"}
SECOND_PHASE_PARAMETERS = (
    "void* workspace",
    "uint64_t workspaceSize",
    "aclOpExecutor* executor",
    "aclrtStream stream",
)


def snake_name(operator_type: str) -> str:
    """The operator type as the vendor's tools spell it in file names."""
    return _WORD_START.sub("_", operator_type).lower()


def header_name(unit: Unit | Program) -> str:
    return f"aclnn_{snake_name(unit.public_name)}.h"


def aclnn_parameters(unit: Unit | Program) -> dict[Parameter, str]:
    """Inputs, attributes and then outputs, each with its name in C."""
    names = Names(*_TAKEN)
    passed = (p for p in unit.parameters if not p.graph_only)
    ordered = sorted(passed, key=lambda parameter: _PLACES[parameter.role])
    return {parameter: names.fresh(parameter.cpp_name) for parameter in ordered}


def first_phase_parameters(unit: Unit | Program) -> list[str]:
    own = (f"{_c_type(p)} {name}" for p, name in aclnn_parameters(unit).items())
    return [*own, "uint64_t* workspaceSize", "aclOpExecutor** executor"]


def aclnn_files(program: Program) -> dict[str, str]:
    """The header, and a translation unit to link with the program's own."""
    texts = {
        header_name(program): _header(program),
        f"{program.stem}_aclnn.asc": _source(program),
    }
    return texts | support_headers(texts.values())


def _c_type(parameter: Parameter) -> str:
    if parameter.kind is None:
        return "aclTensor*" if parameter.role == "inout" else "const aclTensor*"
    assert parameter.kind != "complex"
    return CPP_TYPES[parameter.kind]


def _header(program: Program) -> str:
    head = f"aclnnStatus aclnn{program.public_name}"
    groups: list[list[cpp.Node]] = [
        [
            *cpp.prose(f"The aclnn interface of {program.public_name}, from dslc."),
            "#pragma once",
        ],
        ['#include "aclnn/aclnn_base.h"'],
        ["#ifdef __cplusplus", 'extern "C" {', "#endif"],
        [
            *cpp.prose(program.doc),
            cpp.call(f"{head}GetWorkspaceSize", *first_phase_parameters(program)) + ";",
            cpp.call(head, *SECOND_PHASE_PARAMETERS) + ";",
        ],
        ["#ifdef __cplusplus", "}", "#endif"],
    ]
    return cpp.render(cpp.spaced(groups))


def _source(program: Program) -> str:
    name, function = f"aclnn{program.public_name}", f"dslc_{program.stem}_call"
    count = len(program.parameters)
    first: list[cpp.Node] = [
        f"dslc::AclnnCall call({function}, dslc::CurrentPlatform(), {count});"
    ]
    for parameter, spelt in aclnn_parameters(program).items():
        first += _pass(program, parameter, spelt)
    for parameter in program.parameters:
        if parameter.graph_only:
            first.append(_set(program, parameter, _default(parameter)))
    first.append(f'return call.Finish("{name}", workspaceSize, executor);')
    passed = (each.split()[-1] for each in SECOND_PHASE_PARAMETERS)
    second = cpp.call("return dslc_sim::RunExecutor", f'"{name}"', *passed) + ";"
    groups: list[list[cpp.Node]] = [
        [f'#include "{header_name(program)}"', '#include "dslc_aclnn.h"'],
        [f'extern "C" dslc::CallFunction {function};'],
        [
            cpp.function(
                f"aclnnStatus {name}GetWorkspaceSize",
                first_phase_parameters(program),
                first,
            )
        ],
        [cpp.function(f"aclnnStatus {name}", SECOND_PHASE_PARAMETERS, [second])],
    ]
    return cpp.render(cpp.spaced(groups))


def _pass(program: Program, parameter: Parameter, spelt: str) -> list[cpp.Node]:
    if parameter.is_tensor:
        position = program.parameters.index(parameter)
        method, name = _METHODS[parameter.role], cpp.string(parameter.name)
        return [f"call.{method}({position}, {name}, {spelt});"]
    if parameter.dtype != INT32:
        return [_set(program, parameter, spelt)]
    refusal = cpp.string(f"`{parameter.name}` must fit int32")
    return [
        f"call.Require({spelt} >= INT32_MIN && {spelt} <= INT32_MAX, {refusal});",
        _set(program, parameter, spelt),
    ]


def _set(program: Program, parameter: Parameter, value: str) -> str:
    method = "Real" if parameter.kind == "float" else "Integer"
    return f"call.{method}({program.parameters.index(parameter)}, {value});"


def _default(parameter: Parameter) -> str:
    default = parameter.default
    assert isinstance(default, int | float)
    if isinstance(default, float):
        return cpp.floating(default)
    return cpp.integer(int(default))
