"""A routine as ops-blas has it: sources for each architecture, and a GTest folder."""

import re

from ..dtypes import FLOAT32
from ..emit import cpp, entry
from ..ir.unit import Unit
from ..names import plain
from ..parameters import Attribute, Parameter, Tensor
from .examples import c_types, host_type
from .job import Job, Target, Tested, dtypes_of, outputs
from .text import fill

_PARSERS = {
    "int32": "parseInt",
    "int64": "parseInt64",
    "float32": "parseFloat",
    "complex64": "ParseComplex",
}


def prototype(job: Job) -> str:
    return entry.routine_declaration(job.unit)


def declaration(job: Job) -> str:
    nodes = [*cpp.prose(job.unit.doc), prototype(job)]
    return fill(job, "blas_declaration.h", declaration=nodes)


def host_source(job: Job, tested: Tested) -> str:
    unit = tested.target.unit
    head = cpp.call(
        f"aclblasStatus_t {unit.public_name}", *entry.routine_parameters(unit)
    )
    return fill(
        job,
        "blas_host.cpp",
        tested,
        head=[head],
        arguments=entry.routine_arguments(unit),
        any_pointers=bool(unit.any_pointers),
    )


def kernel_source(job: Job, tested: Tested) -> str:
    unit = tested.target.unit
    entries = cpp.spaced([*entry.kernel_entries(unit), entry.enqueue(unit)])
    return fill(job, "blas_kernel.cpp", tested, entries=entries)


def _element(unit: Unit, parameter: Tensor) -> str:
    return host_type(dtypes_of(unit, parameter)[0])


def _scalar_type(unit: Unit, parameter: Parameter) -> str:
    return c_types(unit)[parameter].removeprefix("const ").removesuffix("*")


def _is_pointed_to(parameter: Parameter) -> bool:
    return isinstance(parameter, Attribute) and parameter.host_pointer


def _member(parameter: Parameter) -> str:
    """A name that the base class of a case's parameters does not have."""
    taken = parameter.cpp_name in ("description", "row")
    return f"{parameter.cpp_name}Arg" if taken else parameter.cpp_name


def test_parameters(job: Job) -> str:
    unit = job.unit
    members: list[cpp.Node] = []
    reads: list[cpp.Node] = []
    for parameter in unit.parameters:
        name, column = _member(parameter), plain(parameter.name)
        if isinstance(parameter, Tensor):
            members += [
                f'BlasFillMode {name}Fill{{"INDEX"}};',
                f"int {name}Offset = 0;",
            ]
            reads += [
                f'{name}Fill = BlasFillMode(ReadMap(row, "{column}_fill", "INDEX"));',
                f'{name}Offset = parseInt(ReadMap(row, "{column}_align_offset", "0"));',
            ]
            continue
        assert parameter.dtype is not None  # as every scalar of a routine has
        cell = f'ReadMap(row, "{column}")'
        members.append(f"{_scalar_type(unit, parameter)} {name} = {{}};")
        reads.append(f"{name} = {_PARSERS[parameter.dtype.name]}({cell});")
        if parameter.host_pointer:
            members.append(f"bool {name}IsNull = false;")
            reads.append(f'{name}IsNull = {cell} == "NULLPTR";')
    return fill(
        job,
        "blas_param.h",
        has_complex=any(p.kind == "complex" for p in unit.attributes),
        Name=_title(job),
        members=members,
        reads=reads,
    )


def _title(job: Job) -> str:
    return job.name.title().replace("_", "")


def _widens(unit: Unit) -> bool:
    """Whether the golden is in float64: a long float32 sum, in order, is too rough."""
    return (
        any(variant.schedule.synchronises for variant in unit.variants)
        and all(dtypes_of(unit, p)[0].part == FLOAT32 for p in unit.tensors)
        and not any(p.kind == "complex" for p in unit.attributes)
    )


def _golden_types(unit: Unit) -> dict[Parameter, str]:
    return {
        parameter: (
            kind.replace("float", "double").replace("Complex", "DoubleComplex")
            if parameter.is_tensor and _widens(unit)
            else kind
        )
        for parameter, kind in c_types(unit).items()
    }


def _cblas_function(job: Job) -> str:
    if not _widens(job.unit):
        return f"cblas_{job.name}"
    wider = str.maketrans("sc", "dz")
    name = re.sub("^i?(sc|[sc])", lambda found: found[0].translate(wider), job.name)
    return f"cblas_{name}"


def golden(job: Job) -> str:
    """CBLAS takes complex scalars by pointer, and returns a real result.

    It counts a position from 0, and so gives an empty vector that of a first element.
    """
    unit = job.unit
    arguments = []
    for parameter in unit.parameters:
        sign = "*" if _is_pointed_to(parameter) else ""
        if isinstance(parameter, Attribute) and parameter.kind == "complex":
            sign = "" if parameter.host_pointer else "&"
        arguments.append(sign + parameter.cpp_name)
    last, function = unit.parameters[-1], _cblas_function(job)
    target = from_one = ""
    if isinstance(last, Tensor) and last.role == "out":
        if dtypes_of(unit, last)[0].lanes == 2:
            function += "_sub"
        else:
            target = f"*{arguments.pop()} = "
            sizes = [f"{p.cpp_name} > 0" for p in unit.attributes if p.kind == "int"]
            if sizes and re.match("i[sdcz]am(ax|in)$", job.name):
                from_one = f" + ({' && '.join(sizes)} ? 1 : 0)"
    nulls = [p for p in unit.parameters if p.is_tensor or _is_pointed_to(p)]
    needed = [p for p in nulls if _is_pointed_to(p) or p is last]
    call: cpp.Node = f"{target}{cpp.call(function, *arguments)}{from_one};"
    if needed:
        call = cpp.when(" && ".join(f"{p.cpp_name} != nullptr" for p in needed), call)
    parameters = [f"{kind} {p.cpp_name}" for p, kind in _golden_types(unit).items()]
    head = f"inline void {unit.public_name}_cpu"
    nodes = [cpp.function(head, parameters, [call])]
    return fill(job, "blas_golden.h", widens=_widens(unit), function=nodes)


def _arguments(kinds: dict[Parameter, str], pointer: str) -> str:
    """A call's arguments from the case `p`, with `pointer` for each array."""

    def argument(parameter: Parameter, kind: str) -> str:
        name = _member(parameter)
        if isinstance(parameter, Tensor):
            return f"reinterpret_cast<{kind}>({pointer.format(name)})"
        if parameter.host_pointer:
            return f"p.{name}IsNull ? nullptr : &p.{name}"
        return f"p.{name}"

    return ", ".join(argument(*each) for each in kinds.items())


def npu_wrapper(job: Job, target: Target) -> str:
    unit = target.unit
    arrays = {p: _member(p) for p in unit.tensors}
    return fill(
        job,
        "blas_npu_wrapper.h",
        Name=_title(job),
        arrays=", ".join(
            ("const " if p.role == "in" else "")
            + f"HostArray<{_element(unit, p)}>& {name}Host"
            for p, name in arrays.items()
        ),
        uploads=[f"DeviceCopy {name}Device({name}Host);" for name in arrays.values()],
        arguments=_arguments(c_types(unit), "{}Device.Start()"),
        downloads=[
            f"{arrays[p]}Device.CopyTo({arrays[p]}Host);" for p in outputs(unit)
        ],
    )


def gtest(job: Job, tested: Tested) -> str:
    target = tested.target
    unit = target.unit
    arrays = {p: _member(p) for p in unit.tensors}
    scalars: list[cpp.Node] = []
    for parameter in unit.parameters:
        name = _member(parameter)
        value = f"p.{name}"
        if isinstance(parameter, Tensor):
            value = "{dslc::Somewhere()}"
        elif parameter.kind == "complex":
            value = f"{{p.{name}.real, p.{name}.imag}}"
        if _is_pointed_to(parameter):
            value = f"{{true, {value}}}"
        scalars.append(f"args.{parameter.cpp_name} = {value};")
    made = []
    for parameter, name in arrays.items():
        position, dtype = (
            unit.parameters.index(parameter),
            dtypes_of(unit, parameter)[0],
        )
        made.append(
            f"auto {name}Host = MakeArray<{_element(unit, parameter)}>("
            f"Reach(plan, {position}), p.{name}Offset * {dtype.lanes}, p.{name}Fill, "
            f"p.randomSeed + {position});"
        )
    copy = "Widened({}Host)" if _widens(unit) else "{}Host"
    moves_only = all(kernel.moves_only for kernel in target.program.kernels)
    return fill(
        job,
        "blas_test.cpp",
        tested,
        exact=moves_only,
        widens=_widens(unit),
        Name=_title(job),
        Arch=target.arch_folder.title(),
        ub_bytes=unit.chip.arch.host_ub_bytes,
        nothing=", ".join("{}" for _ in unit.parameters),
        scalars=scalars,
        arrays=made,
        copies=[f"auto {n}Golden = {copy.format(n)};" for n in arrays.values()],
        passed=", ".join(f"{name}Host" for name in arrays.values()),
        golden_arguments=_arguments(_golden_types(unit), "{}Golden.Start()"),
        comparisons=[
            f"ExpectAlike({arrays[p]}Host, {arrays[p]}Golden, p.caseName);"
            for p in outputs(unit)
        ],
    )
