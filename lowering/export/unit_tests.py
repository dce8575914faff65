"""The unit tests of an operator, written for the frameworks of its repository."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator

from ..emit import cpp
from ..emit.aclnn import aclnn_parameters
from ..ir import host
from ..names import plain
from ..parameters import Attribute, Parameter, Tensor
from .definition import STORED, ge_type, in_cann, literal
from .examples import host_type
from .job import Array, Job, Sample, Tested, inputs, is_plain, outputs
from .kernel_tests import kernel_tests, title
from .registration import key_macro
from .text import braces, fill

_UNSUPPORTED = "ge::DT_COMPLEX128"  # no vector core has it
_ODD_SHAPES = ("empty", "rank_0", "rank_8")


def unit_tests(job: Job) -> dict[str, str]:
    name, root = job.name, "tests/ut"
    files = {
        f"{root}/op_kernel/{path}": text for path, text in kernel_tests(job).items()
    }
    files[f"{root}/op_host/test_{name}_infershape.cpp"] = _inference_tests(job)
    for tested in job.tested:
        folder = f"{root}/{posixpath.dirname(tested.tiling_file)}"
        files[f"{folder}/test_{name}_tiling.cpp"] = _tiling_tests(job, tested)
    if job.writes_op_api:
        files[f"{root}/op_api/test_aclnn_{name}.cpp"] = _api_tests(job)
    if job.kind == "ops-nn":  # ops-math looks for the tests by itself
        files["tests/CMakeLists.txt"] = fill(job, "ut_folders.cmake")
    return files


def _titled(samples: Iterable[Sample]) -> Iterator[tuple[str, Sample]]:
    """Samples of the same title are numbered."""
    counts: Counter[str] = Counter()
    for sample in samples:
        name = title(sample)
        counts[name] += 1
        yield (f"{name}_{counts[name]}" if counts[name] > 1 else name), sample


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
        space = "Ops::NN" if job.kind == "ops-nn" else "Ops::Math"
        made = f"{space}::AnyValue::CreateFrom<{stored}>({value})"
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


def _tiling_tests(job: Job, tested: Tested) -> str:
    target = tested.target
    unit, tests = target.unit, []
    for name, sample in _titled(target.planned):
        launch = sample.launches[0] if sample.launches else None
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
        tests.append(_test(job, "Tiling", name, *_host_values(job, sample), call))

    def refuses(name: str, sample: Sample, dtype: str = "") -> list[cpp.Node]:
        node = _node(job, sample, dtype=dtype)
        return _test(
            job,
            "Tiling",
            name,
            *cpp.prose(sample.refusal),
            *_host_values(job, sample),
            "TilingInfo info;",
            f"EXPECT_FALSE(ExecuteTiling(Node({node}), info));",
        )

    tests += [refuses(*each) for each in _titled(target.refused)]
    tests.append(refuses("refuses_complex128", target.example, _UNSUPPORTED))
    return fill(
        job,
        "ut_tiling.cpp",
        tested,
        cores=unit.chip.cores,
        ub_bytes=unit.chip.arch.ub_bytes,
        tests=cpp.spaced(tests),
    )


def _inference_tests(job: Job) -> str:
    unit, example = job.unit, job.target.example

    def test(
        name: str, sample: Sample, shape: tuple[int, ...] | None = None
    ) -> list[cpp.Node]:
        """With a `shape`, all inputs and outputs have it."""
        made = (
            (-1, *array.shape[1:]) if p.is_counted and array.shape else array.shape
            for p in outputs(unit)
            for array in sample.of(p).values()
        )
        shapes = ", ".join(f"Extents{braces(shape or each)}" for each in made)
        call = f"ExpectShapes({_node(job, sample, shape, ())}, {{{shapes}}});"
        return _test(job, "Infershape", name, *_host_values(job, sample), call)

    odd = {s.about: s for s in job.target.planned if s.about in _ODD_SHAPES}
    tests = [test("known_shapes", example), *(test(*each) for each in odd.items())]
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
        tests.append(test("unknown_extents", example, (-1, -1)))
        tests.append(test("unknown_rank", example, (-2,)))
    return fill(job, "ut_infershape.cpp", tests=cpp.spaced(tests))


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
        *(test(f"case_{title(s)}", s, "ACLNN_SUCCESS", {}) for s in job.target.small),
        *(
            test(name, example, status, {last: argument})
            for name, (status, argument) in wrong.items()
        ),
    ]
    return fill(job, "ut_api.cpp", tests=cpp.spaced(tests))


def _api_tensor(shape: tuple[int, ...], dtype: str) -> str:
    return f"TensorDesc({braces(shape)}, {dtype}, ACL_FORMAT_ND)"
