"""The one translation unit: kernel entries, their launches, and the C functions."""

from ..dtypes import DType
from ..ir.unit import Unit
from ..names import Names
from ..parameters import Parameter, Tensor
from . import cpp
from .budgets import Budgets
from .kernel import entry_parameters
from .tiling import member_type

_C_TYPES = {
    "int32": "int",
    "int64": "int64_t",
    "float32": "float",
    "float64": "double",
    "complex64": "aclblasComplex",
}
_INVALID = "return ACLBLAS_STATUS_INVALID_VALUE;"


def entry_file(unit: Unit, budgets: Budgets) -> list[cpp.Node]:
    routine = [] if unit.is_operator else _routine(unit)
    table = _flat_variants(unit, budgets) if unit.is_flat else []
    return cpp.spaced(
        [*kernel_entries(unit), enqueue(unit), routine, table, _python_entry(unit)]
    )


def kernel_entries(unit: Unit) -> list[list[cpp.Node]]:
    """The __global__ functions. SyncAll needs a kind of kernel of its own."""
    names = entry_parameters(unit)
    parameters = [
        *(f"GM_ADDR {name}" for name in names),
        f"{'GM_ADDR' if unit.has_steps else f'{unit.namespace}::TilingData'} tiling",
    ]
    run = cpp.call(f"{unit.namespace}::Run<KEY>", *names, "tiling") + ";"
    entries: list[list[cpp.Node]] = []
    for name in dict.fromkeys(_entry_name(unit, key) for key in unit.by_key()):
        synchronises = name.endswith("_synchronised")
        kind = (
            "__schedmode__(1) __global__ __mix__(0, 1)"
            if synchronises
            else "__global__ __vector__"
        )
        entries.append(
            [
                "template <uint64_t KEY>",
                cpp.function(f"{kind} void {name}", parameters, [run]),
            ]
        )
    return entries


def _entry_name(unit: Unit, key: int) -> str:
    return f"{unit.stem}_kernel{'_synchronised' if unit.meets(key) else ''}"


def enqueue(unit: Unit) -> list[cpp.Node]:
    """Enqueue, which puts a plan's launches on a stream."""
    names = Names()
    lists = [tensor for tensor in unit.tensors if tensor.is_list]
    sources = {
        names.fresh(p.name, "Gm"): (
            f"upload.List(workspace, {lists.index(p)})"
            if p.is_list
            else f"args.{p.cpp_name}.data"
        )
        for p in unit.tensors
    }
    if unit.counted:  # with no framework to take them, they start the workspace
        sources[names.fresh("shapes", "Gm")] = "workspace"
    sources[names.fresh("workspace", "Gm")] = "workspace"
    if unit.has_steps:
        sources[names.fresh("table", "Gm")] = "upload.Table(workspace)"
    addresses: list[cpp.Node] = [
        f"auto* const {name} = static_cast<uint8_t*>({source});"
        for name, source in sources.items()
    ]
    arguments = list(sources) if unit.has_steps else [*sources, "launch.tiling"]
    configuration = "<<<launch.cores, nullptr, stream>>>"
    cases = [
        (
            f"launch.key == {key}",
            [
                cpp.call(f"{_entry_name(unit, key)}<{key}>{configuration}", *arguments)
                + ";"
            ],
        )
        for key in unit.by_key()
    ]
    space = unit.namespace
    loop = cpp.Block(
        "for (int i = 0; i < plan.count; ++i)",
        [f"const {space}::Launch& launch = plan.launches[i];", cpp.Branches(cases)],
    )
    parameters = [
        f"const {space}::Arguments& args",
        f"const {space}::Plan& plan",
        *(["const dslc::Upload& upload"] if unit.has_steps else []),
        "void* workspace",
        "aclrtStream stream",
    ]
    return [cpp.function("static void Enqueue", parameters, [*addresses, loop])]


def _flat_variants(unit: Unit, budgets: Budgets) -> list[cpp.Node]:
    names, rows = [parameter.name for parameter in unit.parameters], []
    for variant in unit.variants:
        operands = ", ".join(
            f"{{{names.index(view.parameter)}, {str(written).lower()}, "
            f"{view.dtype.size}}}"
            for view, written, _ in variant.launch.kernel.operands
        )
        budget = f"&{unit.namespace}::{budgets.names[variant.nests[0]]}"
        rows.append(f"{{{budget}, {{{operands}}}}},")
    most = max(len(variant.launch.kernel.operands) for variant in unit.variants)
    return [cpp.Block(f"constexpr dslc::FlatVariant<{most}> kVariants[] =", rows, ";")]


def _python_entry(unit: Unit) -> list[cpp.Node]:
    space = unit.namespace
    more = "dslc::ToPlatform(*platform), kVariants, " if unit.is_flat else ""
    body: list[cpp.Node] = [f"{space}::Arguments args;"]
    shapes = []
    for number, parameter in enumerate(unit.parameters):
        member, given = f"args.{parameter.cpp_name}", f"arguments[{number}]"
        body.append(_take_record(parameter, member, given))
        if (
            isinstance(parameter, Tensor)
            and parameter.role == "out"
            and unit.is_operator
        ):
            shapes.append(
                f"dslc::ReportShapes({member}, {given});"
                if parameter.is_list
                else f"dslc::ReportShape({member}.shape, {given});"
            )
    body += [
        f"{space}::Plan plan;",
        f"report->refusal = {space}::Tiling(dslc::ToPlatform(*platform), args, plan);",
        cpp.when("report->refusal != nullptr", "return 1;"),
        *shapes,
        f"dslc::ReportPlan(plan, {more}*report);",
        *(["dslc::ReportSteps(plan, *report);"] if unit.has_steps else []),
        *_launch_on_target(unit),
        "return 0;",
    ]
    parameters = [
        "const DslcPlatform* platform",
        "DslcArgument* arguments",
        "DslcReport* report",
        "const DslcTarget* target",
    ]
    return [
        cpp.Comment("What Python calls; dslc_call.h describes it."),
        cpp.function(f'extern "C" int dslc_{unit.stem}_call', parameters, body),
    ]


def _take_record(parameter: Parameter, member: str, given: str) -> str:
    """Fills a member of Arguments from a DslcArgument."""
    if isinstance(parameter, Tensor):
        is_list = parameter.is_list or parameter.on_host is not None
        value = f"dslc::ToTensor({given})"
    else:
        is_list = parameter.type.is_list
        value = {
            "bool": f"{given}.integer != 0",
            "int": f"{given}.integer",
            "float": f"{given}.real",
            "complex": f"{{{given}.real, {given}.imag}}",
            "str": f"dslc::ToText({given})",
        }[parameter.kind]
        if parameter.is_wrapped:
            value = f"{{{given}.data != nullptr, {value}}}"
    return f"dslc::Take({given}, {member});" if is_list else f"{member} = {value};"


def _launch_on_target(unit: Unit) -> list[cpp.Node]:
    place = "target->workspace, target->stream"
    if not unit.has_steps:
        return [cpp.when("target != nullptr", f"Enqueue(args, plan, {place});")]
    lists = ", ".join(f"&args.{each.cpp_name}" for each in unit.tensors if each.is_list)
    failed = 'report->refusal = "the table of steps could not be copied to the device";'
    return [
        f"const dslc::Upload upload(plan, {{{lists}}});",
        "report->workspaceBytes = upload.WorkspaceBytes();",
        cpp.when(
            "target != nullptr",
            cpp.when(f"!upload.Send({place})", failed, "return 1;"),
            f"Enqueue(args, plan, upload, {place});",
        ),
    ]


# BLAS routines


def _c_type(dtype: DType) -> str:
    return _C_TYPES.get(dtype.name, dtype.cpp if dtype.category == "int" else "void")


def routine_parameters(unit: Unit) -> list[str]:
    dtypes = dict(zip(unit.tensors, unit.specialisations[0].signature, strict=True))
    parameters = ["aclblasHandle_t handle"]
    for parameter in unit.parameters:
        if isinstance(parameter, Tensor):
            kind = f"{_c_type(dtypes[parameter])}*"
            kind = f"const {kind}" if parameter.role == "in" else kind
            kind = parameter.c_type or kind
        else:
            assert parameter.dtype is not None
            kind = _c_type(parameter.dtype)
            kind = f"const {kind}*" if parameter.host_pointer else kind
        parameters.append(f"{kind} {parameter.cpp_name}")
    return parameters


def routine_declaration(unit: Unit) -> str:
    return (
        cpp.call(f"aclblasStatus_t {unit.public_name}", *routine_parameters(unit)) + ";"
    )


def routine_arguments(unit: Unit) -> list[cpp.Node]:
    """Declares `args`, and fills it from the routine's C parameters."""
    nodes: list[cpp.Node] = []
    names = Names(*(parameter.cpp_name for parameter in unit.parameters))
    for parameter in unit.any_pointers:
        assert parameter.dtype is not None
        copy = names.fresh(parameter.name, "Copy")
        brought = f"dslc::BringToHost({parameter.cpp_name}, {copy}, handle->stream)"
        nodes += [
            f"{_c_type(parameter.dtype)} {copy} = {{}};",
            cpp.when(f"!{brought}", "return ACLBLAS_STATUS_EXECUTION_FAILED;"),
        ]
    nodes.append(f"{unit.namespace}::Arguments args;")
    return [*nodes, *map(_take_argument, unit.parameters)]


def _take_argument(parameter: Parameter) -> cpp.Node:
    name = parameter.cpp_name
    if isinstance(parameter, Tensor):
        pointer = (
            f"const_cast<void*>(static_cast<const void*>({name}))"
            if parameter.role == "in"
            else name
        )
        return f"args.{name}.data = {pointer};"
    dot, value = ("->", f"*{name}") if parameter.host_pointer else (".", name)
    if parameter.kind == "complex":
        value = f"{{{name}{dot}real, {name}{dot}imag}}"
    if not parameter.host_pointer:
        return f"args.{name} = {value};"
    given = f"{member_type(parameter)}{{true, {value}}}"
    return cpp.when(f"{name} != nullptr", f"args.{name} = {given};")


def _routine(unit: Unit) -> list[cpp.Node]:
    space = unit.namespace
    synchronises = any(variant.schedule.synchronises for variant in unit.variants)
    platform = "dslc::PresentPlatform" if synchronises else "dslc::CurrentPlatform"
    body: list[cpp.Node] = [
        cpp.when("handle == nullptr", f"return ACLBLAS_STATUS_{unit.null_handle};"),
        *routine_arguments(unit),
        f"{space}::Plan plan;",
        cpp.when(f"{space}::Tiling({platform}(), args, plan) != nullptr", _INVALID),
        "void* workspace = nullptr;",
        "const aclblasStatus_t status = "
        "dslc::FindWorkspace(handle, plan.workspaceBytes, workspace);",
        cpp.when(
            "status == ACLBLAS_STATUS_SUCCESS",
            "Enqueue(args, plan, workspace, handle->stream);",
        ),
        "return status;",
    ]
    return [
        cpp.function(
            f"aclblasStatus_t {unit.public_name}", routine_parameters(unit), body
        )
    ]
