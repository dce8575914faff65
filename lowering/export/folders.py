"""The layouts: which text goes where."""

import posixpath
import re

from ..emit.aclnn import header_name, snake_name
from . import blas, op_api, pages, registration
from .definition import inexpressible, prototype
from .design import design_document
from .examples import example, single_operator_json
from .job import Job, Tested
from .support import Homes, with_support
from .text import fill
from .unit_tests import unit_tests

# Tables of figures, which clang-format would set out as one figure to a line.
_TABLES = re.compile(r"(?:(?://.*\n)*constexpr dslc::(?:Chip|Budget) [^;]*;\n+)+")
_UNFORMATTED = "// clang-format off\n{}\n// clang-format on\n\n"


def export_files(job: Job) -> dict[str, str]:
    """Unformatted text by POSIX path, with no licence notice yet."""
    layout = {"ops-blas": _ops_blas, "custom-op": _custom_op}.get(
        job.kind, _in_repository
    )
    files = layout(job)
    if job.unit.is_operator:
        files = with_support(job, job.tested, files, Homes("op_kernel", "op_host"))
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


def _tested(tested: Tested) -> dict[str, str]:
    """The kernel and the tiling that were run, in the export's namespace and files."""
    program = tested.target.program
    paths = {
        f"{program.stem}_kernel.h": tested.kernel_file,
        f"{program.stem}_tiling_data.h": tested.data_file,
        f"{program.stem}_tiling.h": tested.tiling_file,
    }

    def moved(text: str) -> str:
        for name, path in paths.items():
            text = text.replace(f'\n#include "{name}"', f'\n#include "{path}"')
        space = rf"(?m)^(}}  // )?namespace {program.unit.namespace}\b"
        text = re.sub(space, rf"\1namespace {tested.namespace}", text)
        return _TABLES.sub(lambda some: _UNFORMATTED.format(some[0].strip()), text)

    return {path: moved(program.files[name]) for name, path in paths.items()}


def _operator(job: Job) -> dict[str, str]:
    name = job.name
    return {
        **{path: text for each in job.tested for path, text in _tested(each).items()},
        **op_api.files(job),
        f"op_kernel/{name}.cpp": registration.kernel_entry(job),
        f"op_kernel/{name}_tiling_key.h": registration.keys_header(job),
        f"examples/test_aclnn_{name}.cpp": example(job),
        f"examples/{name}_singleop.json": single_operator_json(job),
        "README.md": pages.operator_readme(job),
        f"docs/aclnn{job.unit.api_name}.md": pages.aclnn_page(job),
    }


def _in_repository(job: Job) -> dict[str, str]:
    name, source = job.name, registration.host_source
    folders = {f: t.arch_folder for t in job.targets for f in t.families}
    return {
        **_operator(job),
        **unit_tests(job),
        "CMakeLists.txt": fill(
            job,
            "repository.cmake",
            families=" ".join(folders),
            folders=" ".join(folders.values()),
        ),
        f"op_host/{name}_def.cpp": source(job, "definition"),
        f"op_host/{name}_tiling.cpp": source(job, "tiling"),
        f"op_host/{name}_infershape.cpp": source(job, "shapes"),
        f"op_graph/{name}_graph_infer.cpp": source(job, "dtypes"),
        f"op_graph/{name}_proto.h": prototype(job),
    }


def _custom_op(job: Job) -> dict[str, str]:
    families = " ".join(job.families)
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
    name, family = job.name, job.family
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
    for tested in job.tested:
        target, home = tested.target, posixpath.dirname(tested.kernel_file)
        own_tests = f"{tests}/{target.arch_folder}"
        own = {
            **_tested(tested),
            f"{home}/{name}_host.cpp": blas.host_source(job, tested),
            f"{home}/{name}_kernel.cpp": blas.kernel_source(job, tested),
            f"{own_tests}/{name}_npu_wrapper.h": blas.npu_wrapper(job, target),
            f"{own_tests}/{name}_test.cpp": blas.gtest(job, tested),
            f"{own_tests}/{name}_test.csv": target.cases_csv,
        }
        files |= with_support(job, [tested], own, Homes(home, home))
    return files
