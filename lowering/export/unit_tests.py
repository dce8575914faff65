"""The unit tests of an ops-math operator, written for that repository's frameworks."""

import math
import textwrap

from ..dtypes import FLOAT32
from ..emit import cpp
from ..emit.aclnn import aclnn_parameters
from ..ir import host
from ..names import camel, plain
from ..parameters import Attribute, Parameter, Tensor
from .definition import STORED, ge_type, in_cann, literal
from .examples import host_type
from .job import Array, Job, Sample, inputs, is_plain, outputs
from .registration import entry_name, key_macro
from .text import braces, fill

_UNSUPPORTED = "ge::DT_COMPLEX128"  # no vector core has it


def unit_tests(job: Job) -> dict[str, str]:
    name, root = job.name, "tests/ut"
    families = ";".join(job.target.families)
    files = {
        f"{root}/op_host/CMakeLists.txt": fill(job, "ut_host.cmake"),
        f"{root}/op_host/test_{name}_tiling.cpp": _tiling_tests(job),
        f"{root}/op_host/test_{name}_infershape.cpp": _inference_tests(job),
        f"{root}/op_kernel/CMakeLists.txt": fill(job, "ut_kernel.cmake", socs=families),
        f"{root}/op_kernel/test_{name}.cpp": _kernel_tests(job),
        f"{root}/op_kernel/{name}_tiling.h": fill(job, "ut_tiling.h"),
        f"{root}/op_kernel/{name}_data/gen_data.py": _data_script(job),
        f"{root}/op_kernel/{name}_data/compare_data.py": fill(job, "compare_data.py"),
    }
    if job.writes_op_api:
        files[f"{root}/op_api/test_aclnn_{name}.cpp"] = _api_tests(job)
    return files


def _title(sample: Sample) -> str:
    dtypes = [dtype.name for dtype in sample.dtypes.values()]
    return "_".join(dtypes[:1] if len(set(dtypes)) == 1 else dtypes)


def _test(job: Job, suite: str, name: str, *body: cpp.Node) -> list[cpp.Node]:
    head = f"TEST({job.unit.public_name}{suite}, {name})"
    return [cpp.Block(head, body, is_function=True)]


def _node(
    job: Job,
    sample: Sample,
    shape_in: tuple[int, ...] | None = None,
    shape_out: tuple[int, ...] | None = None,
    dtype: str = "",
) -> str:
    """The arguments that describe a node to a context faker, with these changes."""
    unit = job.unit

    def tensor(p: Tensor, array: Array, shape: tuple[int, ...] | None) -> str:
        extents = braces(array.shape if shape is None else shape)
        parts = [braces([extents] * 2), dtype or ge_type(array.dtype), "ge::FORMAT_ND"]
        values = ["true", f"{p.cpp_name}Values.data()"] if p.on_host else []
        return braces([*parts, *values])

    def attribute(p: Attribute) -> str:
        stored = STORED.get(p.kind, "std::string")
        stored = f"std::vector<{stored}>" if p.in_cann.is_list else stored
        value = literal(in_cann(p, sample.scalars[p.name]))
        made = f"Ops::Math::AnyValue::CreateFrom<{stored}>({value})"
        return f'{{"{plain(p.name)}", {made}}}'

    sides = (inputs(unit), shape_in), (outputs(unit), shape_out)
    arguments = [
        braces(tensor(p, a, shape) for p in side for a in sample.of(p).values())
        for side, shape in sides
    ]
    arguments.append(braces(map(attribute, unit.attributes)))
    if not is_plain(unit):
        arguments += [braces(len(sample.of(p)) for p in side) for side, _ in sides]
    return ", ".join(arguments)


def _host_values(job: Job, sample: Sample) -> list[cpp.Node]:
    """What `_node` points to."""
    return [
        f"std::vector<{host_type(sample.dtypes[p.name])}> {p.cpp_name}Values = "
        f"{literal(sample.scalars[p.name])};"
        for p in job.unit.tensors
        if p.on_host and sample.of(p)
    ]


def _tiling_tests(job: Job) -> str:
    unit, target = job.unit, job.target
    tests = []
    for number, sample in enumerate((*target.small, *target.large)):
        launch = sample.launches[0] if sample.launches else None
        size = "small" if number < len(target.small) else "large"
        expected = [
            key_macro(job, launch.kernel.key if launch else None),
            str(launch.cores if launch else 1),
        ]
        if not unit.has_steps:
            kernel = launch.kernel if launch else target.program.kernels[0]
            member = kernel.sweeps[launch.main_sweep if launch else 0].member
            split = f"[](const Data& tiling) {{ return tiling.{member}.split; }}"
            expected.append(split)
        call = cpp.call("ExpectTiling", f"Node({_node(job, sample)})", *expected) + ";"
        name = f"{size}_{_title(sample)}_{number}"
        tests.append(_test(job, "Tiling", name, *_host_values(job, sample), call))
    node = _node(job, target.example, dtype=_UNSUPPORTED)
    refused = [
        *_host_values(job, target.example),
        "TilingInfo info;",
        f"EXPECT_FALSE(ExecuteTiling(Node({node}), info));",
    ]
    tests.append(_test(job, "Tiling", "refuses_complex128", *refused))
    chip = unit.chip
    return fill(
        job,
        "ut_tiling.cpp",
        cores=chip.cores,
        ub_bytes=chip.arch.ub_bytes,
        tests=cpp.spaced(tests),
    )


def _inference_tests(job: Job) -> str:
    unit, sample = job.unit, job.target.example
    made = [array for p in outputs(unit) for array in sample.of(p).values()]

    def test(name: str, shape: tuple[int, ...] | None) -> list[cpp.Node]:
        """With a `shape`, all inputs and outputs have it."""
        shapes = braces(braces(shape or array.shape) for array in made)
        call = f"ExpectShapes({_node(job, sample, shape, ())}, {shapes});"
        return _test(job, "Infershape", name, *_host_values(job, sample), call)

    tests = [test("known_shapes", None)]
    if (
        is_plain(unit)
        and inputs(unit)
        and all(
            each.op in ("shape_of", "broadcast")
            for specialisation in unit.specialisations
            for statement in host.statements(specialisation.body)
            if isinstance(statement, host.SetShape)
            for each in statement.shape.walk()
        )
    ):
        tests += [test("unknown_extents", (-1, -1)), test("unknown_rank", (-2,))]
    return fill(job, "ut_infershape.cpp", tests=cpp.spaced(tests))


def _file_name(array: str) -> str:
    """A list's tensors are xs.0, xs.1 and so on."""
    name, _, index = array.removesuffix("]").partition("[")
    return f"{plain(name)}.{index}" if index else plain(name)


def _tensor_arguments(tensor: Tensor, sample: Sample) -> list[cpp.Node]:
    """Sets the tensor's member of `args`."""
    member, arrays = f"args.{tensor.cpp_name}", sample.of(tensor).values()
    dtype = f"dslc::k{camel(sample.dtypes[tensor.name].name)}"
    values = [
        f"{{dslc::Somewhere(), {dtype}, dslc::MakeShape({braces(array.shape)})}}"
        for array in arrays
    ]
    if tensor.is_list:
        items = (f"{member}[{n}] = {value};" for n, value in enumerate(values))
        return [
            f"{member}.count = {len(values)};",
            f"{member}.dtype = {dtype};",
            *items,
        ]
    if not arrays:
        return [f"{member}.given = false;"]
    if tensor.on_host:
        listed = sample.scalars[tensor.name]
        assert isinstance(listed, tuple)
        items = (f"{member}.Append({literal(item)});" for item in listed)
        return [f"{member}.dtype = {dtype};", *items]
    return [f"{member} = {values[0]};"]


def _attribute_arguments(attribute: Attribute, sample: Sample) -> list[cpp.Node]:
    member, value = f"args.{attribute.cpp_name}", sample.scalars[attribute.name]
    if value is None:
        return []
    if isinstance(value, tuple):
        return [f"{member}.Append({literal(item)});" for item in value]
    if isinstance(value, str):
        return [f"{member}.chars = {literal(value)};"]
    number = literal(value)
    return [
        f"{member} = {braces(['true', number]) if attribute.is_wrapped else number};"
    ]


def _kernel_tests(job: Job) -> str:
    unit, tests = job.unit, []

    def load(p: Tensor) -> str:
        start = f'{p.cpp_name}Buffer(name + "_{plain(p.name)}'
        if p.is_list:
            return f'ListBuffer {start}", args.{p.cpp_name}.count);'
        return f'Buffer {start}.bin");'

    def save(p: Tensor) -> str:
        if p.is_list:
            return f'{p.cpp_name}Buffer.SaveEach(name + "_{plain(p.name)}");'
        return f'{p.cpp_name}Buffer.Save(name + "_{plain(p.name)}_result.bin");'

    for sample in job.target.small:
        body: list[cpp.Node] = [f"{unit.namespace}::Arguments args;"]
        for parameter in unit.parameters:
            if isinstance(parameter, Tensor):
                body += _tensor_arguments(parameter, sample)
            else:
                body += _attribute_arguments(parameter, sample)
        body.append(f'RunCase("{_title(sample)}", args);')
        tests.append(_test(job, "Kernel", f"case_{_title(sample)}", *body))
    passed = [*inputs(unit), *outputs(unit)]
    return fill(
        job,
        "ut_kernel.cpp",
        entry=entry_name(job),
        ub_bytes=unit.chip.arch.host_ub_bytes,
        addresses=", ".join(["GM_ADDR"] * (len(passed) + 2)),
        has_lists=any(p.is_list for p in unit.tensors),
        loads=list(map(load, unit.tensors)),
        buffers=", ".join(f"{p.cpp_name}Buffer.data" for p in passed),
        saves=list(map(save, outputs(unit))),
        tests=cpp.spaced(tests),
    )


def _data_script(job: Job) -> str:
    lines = []
    for sample in job.target.small:
        lines.append(f'"{_title(sample)}": {{')
        for parameter in job.unit.tensors:
            for name, array in sample.of(parameter).items():
                lines += _python_tensor(name, array, parameter.role != "in")
        lines.append("},")
    return fill(job, "gen_data.py", cases="\n".join(lines))


def _python_tensor(name: str, array: Array, is_written: bool) -> list[str]:
    lines = [
        f'    "{_file_name(name)}": Tensor(',
        f'        "{array.dtype.part}",',
        *_python_list(array, array.before),
    ]
    if is_written:
        lines += _python_list(array, array.after)
        lines.append(f"        {array.tolerance.rtol}, {array.tolerance.atol},")
    return [*lines, "    ),"]


def _python_list(array: Array, values: tuple[float, ...]) -> list[str]:
    def spelt(value: float) -> str:
        if not math.isfinite(value):
            return str(value).replace("nan", "np.nan").replace("inf", "np.inf")
        if array.dtype.part == FLOAT32:
            return cpp.floating(value, "f").removesuffix("f")
        return repr(value)

    text = f"[{', '.join(map(spelt, values))}],"
    return textwrap.wrap(text, 112, initial_indent=" " * 8, subsequent_indent=" " * 9)


def _api_tests(job: Job) -> str:
    unit, function = job.unit, f"aclnn{job.unit.api_name}"

    def test(
        name: str, sample: Sample, status: str, changed: dict[Parameter, str]
    ) -> list[cpp.Node]:
        def argument(parameter: Parameter) -> str:
            if parameter in changed:
                return changed[parameter]
            if isinstance(parameter, Attribute):
                return literal(sample.scalars[parameter.name])
            array = sample.arrays[parameter.name]
            return _api_tensor(array.shape, array.dtype.acl_name)

        passed = aclnn_parameters(unit)
        given = ", ".join(argument(p) for p in passed if p.role != "out")
        made = ", ".join(argument(p) for p in passed if p.role == "out")
        return _test(
            job,
            "Api",
            name,
            f"auto ut = OP_API_UT({function}, INPUT({given}), OUTPUT({made}));",
            "uint64_t workspaceSize = 0;",
            f"EXPECT_EQ(ut.TestGetWorkspaceSize(&workspaceSize), {status});",
        )

    example, last = job.target.example, outputs(unit)[-1]
    array, invalid = example.arrays[last.name], "ACLNN_ERR_PARAM_INVALID"
    wrong = {
        "refuses_null": ("ACLNN_ERR_PARAM_NULLPTR", "(aclTensor*)nullptr"),
        "refuses_dtype": (invalid, _api_tensor(array.shape, "ACL_COMPLEX128")),
    }
    if last.role == "out":
        wrong["refuses_shape"] = invalid, _api_tensor(
            (*array.shape, 3), array.dtype.acl_name
        )
    tests = [
        *(test(f"case_{_title(s)}", s, "ACLNN_SUCCESS", {}) for s in job.target.small),
        *(
            test(name, example, status, {last: argument})
            for name, (status, argument) in wrong.items()
        ),
    ]
    return fill(job, "ut_api.cpp", tests=cpp.spaced(tests))


def _api_tensor(shape: tuple[int, ...], dtype: str) -> str:
    return f"TensorDesc({braces(shape)}, {dtype}, ACL_FORMAT_ND)"
