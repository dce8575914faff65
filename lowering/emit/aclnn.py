"""An operator's two aclnn functions, for callers on the simulator.

Their signatures are those that the vendor's generator gives an exported operator.
"""

import re
from collections.abc import Iterable

from ..dtypes import INT32
from ..ir.unit import Unit
from ..names import Names
from ..parameters import Attribute, Number, Parameter, Tensor
from ..program import Program
from . import cpp
from .files import support_headers

_WORD_START = re.compile(r"(?<=[^A-Z_])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_TAKEN = (
    *("workspaceSize", "executor", "call", "aclOpExecutor", "aclTensor", "aclScalar"),
    *("aclTensorList", "aclIntArray", "aclFloatArray", "aclBoolArray"),
)
_PLACES = {"in": 0, "inout": 0, "scalar": 1, "out": 2}
_ROLES = {"in": "kIn", "inout": "kInOut", "out": "kOut"}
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
    return f"aclnn_{snake_name(unit.api_name)}.h"


def aclnn_parameters(unit: Unit | Program) -> dict[Parameter, str]:
    """Inputs, attributes and then outputs, each with its name in C."""
    names = Names(*_TAKEN)
    passed = (p for p in unit.parameters if not _is_graph_only(p))
    ordered = sorted(passed, key=lambda parameter: _PLACES[parameter.role])
    return {parameter: names.fresh(parameter.cpp_name) for parameter in ordered}


def first_phase_parameters(unit: Unit | Program) -> list[str]:
    own = (f"{c_type(p)} {name}" for p, name in aclnn_parameters(unit).items())
    return [*own, "uint64_t* workspaceSize", "aclOpExecutor** executor"]


def aclnn_files(program: Program) -> dict[str, str]:
    """The header, and a translation unit to link with the program's own."""
    texts = {
        header_name(program): _header(program),
        f"{program.stem}_aclnn.asc": _source(program),
    }
    return texts | support_headers(texts.values())


def c_type(parameter: Parameter) -> str:
    if isinstance(parameter, Attribute):
        return parameter.in_cann.aclnn
    if parameter.on_host:
        return parameter.on_host.aclnn
    if parameter.is_scalar:
        return "const aclScalar*"
    pointer = "aclTensorList*" if parameter.is_list else "aclTensor*"
    return pointer if parameter.role == "inout" else f"const {pointer}"


def _is_graph_only(parameter: Parameter) -> bool:
    return isinstance(parameter, Attribute) and parameter.graph_only


def _header(program: Program) -> str:
    head = f"aclnnStatus aclnn{program.api_name}"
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
    name, function = f"aclnn{program.api_name}", f"dslc_{program.stem}_call"
    count = len(program.parameters)
    first: list[cpp.Node] = [
        f"dslc::AclnnCall call({function}, dslc::CurrentPlatform(), {count});"
    ]
    spelt = aclnn_parameters(program)
    for parameter in (*spelt, *filter(_is_graph_only, program.parameters)):
        place = str(program.parameters.index(parameter)), cpp.string(parameter.name)
        if isinstance(parameter, Tensor):
            first.append(_pass_tensor(parameter, place, spelt[parameter]))
        else:
            first += _pass_attribute(parameter, place, spelt.get(parameter))
    columns = [program.tensors.index(p) for p in spelt if isinstance(p, Tensor)]
    for row in program.signatures:
        dtypes = _braced(row[column].acl_name for column in columns)
        first.append(f"call.Accept({dtypes});")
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


def _pass_tensor(parameter: Tensor, place: tuple[str, str], spelt: str) -> str:
    role = "kOptional" if parameter.optional else _ROLES[parameter.role]
    role = "kCounted" if parameter.is_counted else role
    return cpp.call("call.Tensor", *place, f"dslc::AclnnRole::{role}", spelt) + ";"


def _pass_attribute(
    parameter: Attribute, place: tuple[str, str], spelt: str | None
) -> list[cpp.Node]:
    """With no name in C, it has its default, as has a pointer that is null."""
    kind, default = parameter.in_cann, parameter.default
    if kind.is_list or kind.kind == "str":
        method = "Text" if kind.kind == "str" else "List"
        method = "Optional" if parameter.is_wrapped else method
        arguments = [*place, spelt or f"static_cast<{kind.aclnn}>(nullptr)"]
        if kind.kind == "str" and not parameter.is_required:
            arguments.append(cpp.string(str(default or "")))
        elif not (parameter.is_required or parameter.is_wrapped):
            items = default if isinstance(default, tuple) else ()
            arguments.append(_braced(_item(item, kind.kind) for item in items))
        lines: list[cpp.Node] = [cpp.call(f"call.{method}", *arguments) + ";"]
    else:
        if spelt is None:
            assert isinstance(default, int | float)
            is_float = kind.kind == "float"
            spelt = cpp.floating(default) if is_float else cpp.integer(int(default))
        method = "Real" if kind.kind == "float" else "Integer"
        lines = [f"call.{method}({place[0]}, {spelt});"]
    if parameter.dtype == INT32 and not parameter.type.is_list:
        lines.append(cpp.call("call.RequireInt32", *place) + ";")
    return lines


def _item(value: Number, kind: str) -> str:
    assert not isinstance(value, complex)
    if kind == "float":
        return f"static_cast<float>({cpp.floating(float(value))})"
    return str(bool(value)).lower() if kind == "bool" else cpp.integer(int(value))


def _braced(items: Iterable[str]) -> str:
    return "{" + ", ".join(items) + "}"
