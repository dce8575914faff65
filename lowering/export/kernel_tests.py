"""The unit test that runs the kernel on the CPU, and the scripts for its data."""

import math
import textwrap

import attrs

from ..dtypes import FLOAT32
from ..emit import cpp
from ..ir.host import SHAPE_WORDS
from ..names import camel, plain
from ..parameters import Attribute, Tensor
from .definition import literal
from .job import Array, Job, Sample, inputs, outputs
from .registration import (
    built_namespace,
    by_architecture,
    entry_name,
    included,
    key_macro,
)
from .text import braces, fill

# The chips after which ops-nn names the CPU library.
_NN_CHIPS = {
    "ascend910b": "ascend910B1",
    "ascend910_93": "ascend910_9391",
    "ascend950": "ascend950pr_9599",
}
_LONGEST_PERIOD = 32


def kernel_tests(job: Job) -> dict[str, str]:
    """By their paths in tests/ut/op_kernel."""
    name, is_nn = job.name, job.kind == "ops-nn"
    chips = (_NN_CHIPS[family] if is_nn else family for family in job.families)
    cases: dict[str, Sample] = {}
    tests = []
    for target in job.targets:
        own = []
        for sample in (*target.small, *target.edges):
            case, sample = title(sample), attrs.evolve(sample, launches=())
            if repr(cases.setdefault(case, sample)) != repr(sample):  # NaN is no match
                cases[case := f"{case}_{target.arch_folder}"] = sample
            own.append(_test(job, case, sample))
        tests.append(cpp.render(cpp.spaced(own)))
    return {
        "CMakeLists.txt": fill(job, "ut_kernel.cmake", socs=";".join(chips)),
        f"test_{name}.cpp": _source(job, by_architecture(tests)),
        f"{name}_tiling{'_def' if is_nn else ''}.h": fill(job, "ut_tiling.h"),
        f"{name}_data/gen_data.py": _data_script(job, cases),
        f"{name}_data/compare_data.py": fill(job, "compare_data.py"),
    }


def title(sample: Sample) -> str:
    """A name for the sample's test."""
    if sample.refusal:
        return f"refuses_{sample.about}"
    dtypes = [dtype.name for dtype in sample.dtypes.values()]
    words = dtypes[:1] if len(set(dtypes)) == 1 else dtypes
    return "_".join([*words, sample.about])


def _file_name(array: str) -> str:
    """A list's tensors are xs.0, xs.1 and so on."""
    name, _, index = array.removesuffix("]").partition("[")
    return f"{plain(name)}.{index}" if index else plain(name)


def _tensor_arguments(tensor: Tensor, sample: Sample) -> list[cpp.Node]:
    """Sets the tensor's member of `args`."""
    member, arrays = f"args.{tensor.cpp_name}", sample.of(tensor).values()
    dtype = f"dslc::k{camel(sample.dtypes[tensor.name].name)}"
    values = [
        braces(["nullptr", dtype, braces([len(a.shape), braces(a.shape)])])
        for a in arrays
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


def _test(job: Job, case: str, sample: Sample) -> list[cpp.Node]:
    body: list[cpp.Node] = [f"{built_namespace(job)}::Arguments args;"]
    for parameter in job.unit.parameters:
        if isinstance(parameter, Tensor):
            body += _tensor_arguments(parameter, sample)
        else:
            body += _attribute_arguments(parameter, sample)
    chip = [f"SmallChip({sample.cores}, {sample.ub_bytes})"] if sample.cores else []
    body.append(cpp.call("RunCase", f'"{case}"', "args", *chip) + ";")
    head = f"TEST({job.unit.public_name}Kernel, {case})"
    return [cpp.Block(head, body, is_function=True)]


def _source(job: Job, tests: str) -> str:
    unit = job.unit

    def load(p: Tensor) -> str:
        start = f'{p.cpp_name}Buffer(name + "_{plain(p.name)}'
        if p.is_list:
            return f'ListBuffer {start}", args.{p.cpp_name}.count);'
        return f'Buffer {start}.bin");'

    def save(p: Tensor) -> str:
        if p.is_list:
            return f'{p.cpp_name}Buffer.SaveEach(name + "_{plain(p.name)}");'
        return f'{p.cpp_name}Buffer.Save(name + "_{plain(p.name)}_result.bin");'

    passed = [f"{p.cpp_name}Buffer.data" for p in (*inputs(unit), *outputs(unit))]
    loads = list(map(load, unit.tensors))
    if words := SHAPE_WORDS * len(unit.counted):
        loads.append(f"Buffer outputShapes({words} * sizeof(uint64_t));")
        passed.append("outputShapes.data")
    return fill(
        job,
        "ut_kernel.cpp",
        includes=included(job, lambda each: [each.kernel_file, each.tiling_file]),
        built=built_namespace(job),
        empty_key=key_macro(job, None),
        shrinks=any(s.cores for target in job.targets for s in target.edges),
        entry=entry_name(job),
        ub_bytes=unit.chip.arch.host_ub_bytes,
        addresses=", ".join(["GM_ADDR"] * (len(passed) + 2)),
        has_lists=any(p.is_list for p in unit.tensors),
        loads=loads,
        buffers=", ".join(passed),
        saves=list(map(save, outputs(unit))),
        tests=tests,
    )


def _data_script(job: Job, cases: dict[str, Sample]) -> str:
    lines = []
    for case, sample in cases.items():
        lines.append(f'"{case}": {{')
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

    words = list(map(spelt, values))
    text = f"[{', '.join(words)}],"
    for period in range(1, min(_LONGEST_PERIOD, len(words) // 2)):
        if words[period:] == words[:-period]:
            text = f"repeated([{', '.join(words[:period])}], {len(words)}),"
            break
    return textwrap.wrap(text, 112, initial_indent=" " * 8, subsequent_indent=" " * 9)
