"""The three layouts: which text goes where."""

import re

from ..emit.aclnn import header_name, snake_name
from ..emit.files import support_headers
from . import blas, op_api, pages, registration
from .definition import inexpressible, prototype
from .design import design_document
from .examples import example, single_operator_json
from .job import Job, Target, is_plain
from .text import fill, resource
from .unit_tests import unit_tests


def export_files(job: Job) -> dict[str, str]:
    """Unformatted text by POSIX path, with no licence notice yet."""
    layout = {"ops-math": _ops_math, "ops-blas": _ops_blas, "custom-op": _custom_op}
    files = layout[job.kind](job)
    files[f"docs/{job.name}_design.md"] = design_document(job)
    return dict(sorted(files.items()))


def refusal(job: Job) -> str | None:
    """Why the layout cannot hold the operator, if it cannot."""
    unit = job.unit
    if not unit.is_operator or job.aclnn_type == "aclnn_exclude":
        return None
    shares_header = snake_name(unit.api_name) == job.name
    if job.forwards and job.kind == "custom-op" and shares_header:
        return (
            f"the toolkit writes {header_name(unit)} for aclnn{unit.public_name}, "
            f"and aclnn{unit.api_name} needs a header of the same name; "
            "change `aclnn=`, or leave it out"
        )
    return inexpressible(unit)


def _tested(target: Target, folder: str, *others: str) -> dict[str, str]:
    """The kernel and the tiling that were run, and what they and `others` include."""
    program = target.program
    names = (f"{program.stem}_{part}.h" for part in ("kernel", "tiling", "tiling_data"))
    texts = {name: program.files[name] for name in names}
    texts |= support_headers([*texts.values(), *others])
    return {f"{folder}/{name}": text for name, text in texts.items()}


def _operator(job: Job) -> dict[str, str]:
    name, shapes = job.name, registration.shapes_header(job)
    support = ["dslc_context.h", "dslc_shapes.h"]
    if not is_plain(job.unit):
        support.append("dslc_node.h")
    if "dslc_list_shapes.h" in shapes:
        support.append("dslc_list_shapes.h")
    headers = {f"op_host/{each}": resource(each) for each in support}
    beside_kernel = re.findall(r'"\.\./op_kernel/(.*)"', "".join(headers.values()))
    needed = (f'#include "{each}"' for each in beside_kernel)
    return {
        **_tested(job.target, "op_kernel", *needed),
        **headers,
        **op_api.files(job),
        f"op_kernel/{name}.cpp": registration.kernel_entry(job),
        f"op_kernel/{name}_tiling_key.h": registration.keys_header(job),
        f"op_host/{name}_shapes.h": shapes,
        f"examples/test_aclnn_{name}.cpp": example(job),
        f"examples/{name}_singleop.json": single_operator_json(job),
        "README.md": pages.operator_readme(job),
        f"docs/aclnn{job.unit.api_name}.md": pages.aclnn_page(job),
    }


def _ops_math(job: Job) -> dict[str, str]:
    name, source = job.name, registration.host_source
    aclnn = job.aclnn_type
    return {
        **_operator(job),
        **unit_tests(job),
        "CMakeLists.txt": f"add_all_modules_sources(OPTYPE {name} ACLNNTYPE {aclnn})\n",
        f"op_host/{name}_def.cpp": source(job, "definition"),
        f"op_host/{name}_tiling.cpp": source(job, "tiling"),
        f"op_host/{name}_infershape.cpp": source(job, "shapes"),
        f"op_graph/{name}_graph_infer.cpp": source(job, "dtypes"),
        f"op_graph/{name}_proto.h": prototype(job),
    }


def _custom_op(job: Job) -> dict[str, str]:
    families = " ".join(job.target.families)
    return {
        **_operator(job),
        "CMakeLists.txt": fill(job, "custom_project.cmake", families=families),
        "op_host/CMakeLists.txt": fill(job, "custom_host.cmake"),
        "op_kernel/CMakeLists.txt": fill(job, "custom_kernel.cmake"),
        f"op_host/{job.name}.cpp": registration.host_source(
            job, *registration.HOST_PARTS
        ),
    }


def _ops_blas(job: Job) -> dict[str, str]:
    name, family = job.name, blas.family(job)
    tests = f"test/{family}/{name}"
    readme = f"README_{name}.md" if job.own_readme else "README.md"
    files = {
        f"include/cann_ops_blas_{name}.h": blas.declaration(job),
        f"blas/{family}/{readme}": pages.routine_readme(job),
        f"examples/{name}_example.cpp": example(job),
        f"{tests}/CMakeLists.txt": fill(job, "blas_test.cmake"),
        f"{tests}/{name}_param.h": blas.test_parameters(job),
        f"{tests}/{name}_golden.h": blas.golden(job),
    }
    for target in job.targets:
        arch = blas.arch_folder(target)
        host = blas.host_source(job, target)
        files |= {
            **_tested(target, f"blas/{family}/{arch}", host),
            f"blas/{family}/{arch}/{name}_host.cpp": host,
            f"blas/{family}/{arch}/{name}_kernel.cpp": blas.kernel_source(job, target),
            f"{tests}/{arch}/{name}_npu_wrapper.h": blas.npu_wrapper(job, target),
            f"{tests}/{arch}/{name}_test.cpp": blas.gtest(job, target),
            f"{tests}/{arch}/{name}_test.csv": target.cases_csv,
        }
    return files
