"""The three layouts: which text goes where."""

from ..emit.files import support_headers
from . import blas, op_api, pages, registration
from .design import design_document
from .examples import example, single_operator_json
from .job import Job, Target
from .text import fill, resource
from .unit_tests import unit_tests


def export_files(job: Job) -> dict[str, str]:
    """Unformatted text by POSIX path, with no licence notice yet."""
    layout = {"ops-math": _ops_math, "ops-blas": _ops_blas, "custom-op": _custom_op}
    files = layout[job.kind](job)
    files[f"docs/{job.name}_design.md"] = design_document(job)
    return dict(sorted(files.items()))


def _tested(target: Target, folder: str, *others: str) -> dict[str, str]:
    """The kernel and the tiling that were run, and what they and `others` include."""
    program = target.program
    names = (f"{program.stem}_{part}.h" for part in ("kernel", "tiling", "tiling_data"))
    texts = {name: program.files[name] for name in names}
    texts |= support_headers([*texts.values(), *others])
    return {f"{folder}/{name}": text for name, text in texts.items()}


def _operator(job: Job) -> dict[str, str]:
    name = job.name
    return {
        **_tested(job.target, "op_kernel"),
        f"op_kernel/{name}.cpp": registration.kernel_entry(job),
        f"op_kernel/{name}_tiling_key.h": registration.keys_header(job),
        f"op_host/{name}_shapes.h": registration.shapes_header(job),
        "op_host/dslc_context.h": resource("dslc_context.h"),
        "op_host/dslc_shapes.h": resource("dslc_shapes.h"),
        f"examples/test_aclnn_{name}.cpp": example(job),
        f"examples/{name}_singleop.json": single_operator_json(job),
        "README.md": pages.operator_readme(job),
        f"docs/aclnn{job.unit.public_name}.md": pages.aclnn_page(job),
    }


def _ops_math(job: Job) -> dict[str, str]:
    name, source = job.name, registration.host_source
    excluded = job.writes_op_api or job.own_op_api
    aclnn = "aclnn_exclude" if excluded else "aclnn"
    files = {
        **_operator(job),
        **unit_tests(job),
        "CMakeLists.txt": f"add_all_modules_sources(OPTYPE {name} ACLNNTYPE {aclnn})\n",
        f"op_host/{name}_def.cpp": source(job, "definition"),
        f"op_host/{name}_tiling.cpp": source(job, "tiling"),
        f"op_host/{name}_infershape.cpp": source(job, "shapes"),
        f"op_graph/{name}_graph_infer.cpp": source(job, "dtypes"),
        f"op_graph/{name}_proto.h": registration.prototype(job),
    }
    if job.writes_op_api:
        files[f"op_api/aclnn_{name}.h"] = op_api.header(job)
        files[f"op_api/aclnn_{name}.cpp"] = op_api.source(job)
    return files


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
