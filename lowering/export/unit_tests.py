"""The unit tests of an ops-math operator, written for that repository's frameworks."""

import math
import textwrap
from collections.abc import Iterable

from ..dtypes import FLOAT32
from ..emit import cpp
from ..emit.aclnn import aclnn_parameters
from ..ir import host
from ..names import camel, plain
from ..parameters import Parameter
from .job import Array, Job, Sample, attributes, inputs, outputs
from .registration import ATTRIBUTE_TYPES, entry_name, ge_type, key_macro, literal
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
    dtypes = [array.dtype.name for array in sample.arrays.values()]
    return "_".join(dtypes[:1] if len(set(dtypes)) == 1 else dtypes)


def _test(job: Job, suite: str, name: str, *body: cpp.Node) -> list[cpp.Node]:
    head = f"TEST({job.unit.public_name}{suite}, {name})"
    return [cpp.Block(head, body, is_function=True)]


def _described(shape: Iterable[int], dtype: str) -> str:
    extents = braces(shape)
    return braces([braces([extents, extents]), dtype, "ge::FORMAT_ND"])


def _tensors(sample: Sample, parameters: list[Parameter]) -> list[str]:
    arrays = (sample.arrays[p.name] for p in parameters)
    return [_described(array.shape, ge_type(array.dtype)) for array in arrays]


def _node(job: Job, sample: Sample, given: list[str], made: list[str]) -> str:
    """The arguments that describe a node to a context faker."""
    values = (
        f'{{"{plain(p.name)}", Ops::Math::AnyValue::CreateFrom'
        f"<{ATTRIBUTE_TYPES[str(p.kind)][1]}>({literal(sample.scalars[p.name])})}}"
        for p in attributes(job.unit)
    )
    return f"{braces(given)}, {braces(made)}, {braces(values)}"


def _tiling_tests(job: Job) -> str:
    unit, target = job.unit, job.target
    tests = []
    for number, sample in enumerate((*target.small, *target.large)):
        launch = sample.launches[0] if sample.launches else None
        size = "small" if number < len(target.small) else "large"
        node = _node(
            job, sample, *(_tensors(sample, side(unit)) for side in (inputs, outputs))
        )
        kernel = launch.kernel if launch else target.program.kernels[0]
        member = kernel.sweeps[launch.main_sweep if launch else 0].member
        expected = [
            key_macro(job, launch.kernel.key if launch else None),
            str(launch.cores if launch else 1),
            f"[](const Data& tiling) {{ return tiling.{member}.split; }}",
        ]
        call = cpp.call("ExpectTiling", f"Node({node})", *expected) + ";"
        tests.append(_test(job, "Tiling", f"{size}_{_title(sample)}_{number}", call))
    sample = target.example
    made = [
        _described(sample.arrays[p.name].shape, _UNSUPPORTED) for p in outputs(unit)
    ]
    given = [
        _described(sample.arrays[p.name].shape, _UNSUPPORTED) for p in inputs(unit)
    ]
    refused = (
        f"EXPECT_FALSE(ExecuteTiling(Node({_node(job, sample, given, made)}), info));"
    )
    tests.append(
        _test(job, "Tiling", "refuses_complex128", "TilingInfo info;", refused)
    )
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
    arrays = sample.arrays
    made = [_described((), ge_type(arrays[p.name].dtype)) for p in outputs(unit)]

    def test(name: str, shape: tuple[int, ...] | None) -> list[cpp.Node]:
        """With a `shape`, all inputs and outputs have it."""
        given = [
            _described(shape or arrays[p.name].shape, ge_type(arrays[p.name].dtype))
            for p in inputs(unit)
        ]
        shapes = braces(braces(shape or arrays[p.name].shape) for p in outputs(unit))
        call = f"ExpectShapes({_node(job, sample, given, made)}, {shapes});"
        return _test(job, "Infershape", name, call)

    tests = [test("known_shapes", None)]
    if inputs(unit) and all(
        each.op in ("shape_of", "broadcast")
        for specialisation in unit.specialisations
        for statement in host.statements(specialisation.body)
        if isinstance(statement, host.SetShape)
        for each in statement.shape.walk()
    ):
        tests += [test("unknown_extents", (-1, -1)), test("unknown_rank", (-2,))]
    return fill(job, "ut_infershape.cpp", tests=cpp.spaced(tests))


def _kernel_tests(job: Job) -> str:
    unit, tests = job.unit, []
    for sample in job.target.small:
        body: list[cpp.Node] = [f"{unit.namespace}::Arguments args;"]
        for parameter in unit.parameters:
            if parameter.is_tensor:
                array = sample.arrays[parameter.name]
                dtype, shape = camel(array.dtype.name), braces(array.shape)
                value = (
                    f"{{dslc::Somewhere(), dslc::k{dtype}, dslc::MakeShape({shape})}}"
                )
            else:
                value = literal(sample.scalars[parameter.name])
            body.append(f"args.{parameter.cpp_name} = {value};")
        body.append(f'RunCase("{_title(sample)}", args);')
        tests.append(_test(job, "Kernel", f"case_{_title(sample)}", *body))
    passed = [*inputs(unit), *outputs(unit)]
    return fill(
        job,
        "ut_kernel.cpp",
        entry=entry_name(job),
        ub_bytes=unit.chip.arch.host_ub_bytes,
        addresses=", ".join(["GM_ADDR"] * (len(passed) + 2)),
        loads=[
            f'Buffer {p.cpp_name}Buffer(name + "_{plain(p.name)}.bin");'
            for p in unit.tensors
        ],
        buffers=", ".join(f"{p.cpp_name}Buffer.data" for p in passed),
        saves=[
            f'{p.cpp_name}Buffer.Save(name + "_{plain(p.name)}_result.bin");'
            for p in outputs(unit)
        ],
        tests=cpp.spaced(tests),
    )


def _data_script(job: Job) -> str:
    lines = []
    for sample in job.target.small:
        lines.append(f'"{_title(sample)}": {{')
        for parameter in job.unit.tensors:
            array = sample.arrays[parameter.name]
            lines += [
                f'    "{plain(parameter.name)}": Tensor(',
                f'        "{array.dtype.part}",',
                *_python_list(array, array.before),
            ]
            if parameter.role != "in":
                lines += _python_list(array, array.after)
                lines.append(f"        {array.tolerance.rtol}, {array.tolerance.atol},")
            lines.append("    ),")
        lines.append("},")
    return fill(job, "gen_data.py", cases="\n".join(lines))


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
    unit, function = job.unit, f"aclnn{job.unit.public_name}"

    def test(
        name: str, sample: Sample, status: str, changed: dict[Parameter, str]
    ) -> list[cpp.Node]:
        def argument(parameter: Parameter) -> str:
            if parameter in changed:
                return changed[parameter]
            if not parameter.is_tensor:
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
