"""What each layout holds, and what its pages say."""

import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest
from export_support import exported, texts

from support import A2, A950, ROOT
from support.operators import cli, load

OWN = Path(__file__).with_name("export_operators.py")
CHINESE = re.compile("[\u3000-\u9fff\uff00-\uffef]")
SUBMISSIONS = {
    ("real", "ops-math"): """
        CMakeLists.txt README.md docs/aclnnReal.md docs/real_design.md
        examples/test_aclnn_real.cpp op_api/aclnn_real.h op_api/aclnn_real.cpp
        op_graph/real_proto.h op_graph/real_graph_infer.cpp op_host/real_def.cpp
        op_host/real_tiling.cpp op_host/real_infershape.cpp op_kernel/real.cpp
        op_kernel/real_kernel.h op_kernel/real_tiling_data.h op_kernel/real_tiling_key.h
        tests/ut/op_api/test_aclnn_real.cpp op_host/real_tiling.h source/real.py
        tests/ut/op_host/test_real_tiling.cpp tests/ut/op_host/test_real_infershape.cpp
        tests/ut/op_kernel/CMakeLists.txt tests/ut/op_kernel/test_real.cpp
        tests/ut/op_kernel/real_data/gen_data.py
        tests/ut/op_kernel/real_data/compare_data.py
    """,
    ("real", "ops-nn"): """
        CMakeLists.txt README.md op_host/real_def.cpp op_kernel/real.cpp
        tests/CMakeLists.txt tests/ut/op_kernel/real_tiling_def.h
    """,
    ("real", "custom-op"): """
        CMakeLists.txt README.md docs/aclnnReal.md docs/real_design.md
        examples/test_aclnn_real.cpp examples/real_singleop.json
        op_host/CMakeLists.txt op_host/real.cpp
        op_kernel/CMakeLists.txt op_kernel/real.cpp op_host/real_tiling.h
    """,
    ("ccopy", "ops-blas"): """
        include/cann_ops_blas_ccopy.h blas/copy/README.md docs/ccopy_design.md
        blas/copy/ARCH/ccopy_host.cpp blas/copy/ARCH/ccopy_kernel.cpp
        blas/copy/ARCH/ccopy_tiling_data.h test/copy/ccopy/CMakeLists.txt
        test/copy/ccopy/ccopy_param.h test/copy/ccopy/ccopy_golden.h
        test/copy/ccopy/ARCH/ccopy_npu_wrapper.h test/copy/ccopy/ARCH/ccopy_test.cpp
        test/copy/ccopy/ARCH/ccopy_test.csv
    """,
}


def row(*cells):
    return f"| {' | '.join(map(str, cells))} |"


@pytest.mark.parametrize(("name", "kind"), SUBMISSIONS)
def test_a_submission_lacks_no_file(name, kind):
    needed = {
        path.replace("ARCH", arch)
        for path in SUBMISSIONS[name, kind].split()
        for arch in ("arch22", "arch35")
    }
    assert needed <= texts(exported(name, kind)).keys()


@pytest.mark.parametrize(("name", "kind"), SUBMISSIONS)
def test_the_language_changes_the_pages_alone(name, kind):
    chinese = texts(exported(name, kind))
    english = texts(exported(name, kind, "--lang", "en"))
    assert chinese.keys() == english.keys()
    for path, text in english.items():
        assert not CHINESE.search(text), path
        if path.endswith(".md"):
            headings = (
                re.findall("^#+ ", t, re.MULTILINE) for t in (text, chinese[path])
            )
            assert next(headings) == next(headings)
            assert len(CHINESE.findall(chinese[path])) > 100
        elif not path.startswith("."):
            assert text == chinese[path]


def test_a_pages_template_is_alike_in_both_languages():
    def outline(language):
        """Of each line of each page, its statements and the names that it fills in."""
        return {
            path.name: [
                sorted(re.findall("{[{%].*?[%}]}", line))
                for line in path.read_text("utf-8").splitlines()
            ]
            for path in (ROOT / "lowering/export/templates" / language).iterdir()
        }

    assert outline("zh") == outline("en") != {}


def test_the_design_gives_the_compilers_facts():
    page = texts(exported("real", "ops-math", "--lang", "en"))["docs/real_design.md"]
    (launch,) = load("real").plan(np.empty((1000, 1000), np.complex64))
    shares = len(launch.shares), min(launch.shares), max(launch.shares)
    assert row("`input=complex64[1000, 1000]`", 2, *shares, launch.tile) in page
    buffers = "`pairs` (input queue) 2 x 8n, `reals` (output queue) 2 x 4n"
    assert row(buffers, 24, 0, 128, 8064) in page
    for dtypes, key in (("COMPLEX32 | FLOAT16", 1), ("FLOAT | FLOAT", 5)):
        assert row(dtypes, key) in page
    assert "def take_real(" in page
    assert page.count("```mermaid") == 2
    assert "Compute<br>GatherMask" in page


def test_every_kernel_is_in_the_flow_chart():
    page = texts(exported("ccopy", "ops-blas"))["docs/ccopy_design.md"]
    charts = re.findall(r"(?s)```mermaid(.*?)```", page)
    for soc, chart in ((A2, charts[1]), (A950, charts[3])):
        assert all(k.cpp_name in chart for k in load("ccopy", soc).program.kernels)


def test_the_readme_says_how_complex128_is_reached():
    for options in ((), ("--lang", "en")):
        page = texts(exported("real", "ops-math", *options))["README.md"]
        assert re.search("complex128.*AI CPU.*`op_api`", page)


def test_a_routines_limits_are_in_its_callers_terms():
    page = texts(exported("ccopy", "ops-blas", "--lang", "en"))["blas/copy/README.md"]
    assert (
        "- `n` must be at least 0\n- `x` must not be null\n- `y` must not be null\n"
        "- `incx` must not be 0\n- `incy` must not be 0\n"
    ) in page


def test_a_requirement_of_several_lines_is_listed_whole():
    page = texts(exported(f"{OWN}:dot", "custom-op", "--soc", A2))["README.md"]
    assert "`a` 的维数须小于 3\n" in page
    assert "`a.ndim == 1 or a.shape[0] == 1 or a.shape[-1] == 1`\n" in page


def test_op_api_keeps_its_own_names_apart_from_the_authors(tmp_path):
    source = tmp_path / "real.py"
    text = (ROOT / "ops/real.py").read_text("utf-8")
    source.write_text(re.sub(r"\binput\b", "owner", text), "utf-8")
    text = texts(exported(source, "ops-math"))["op_api/aclnn_real.cpp"]
    assert "auto owner2 = " in text
    assert "Contiguous(owner, owner2.get())" in text


def test_a_docstring_is_not_translated():
    own = texts(exported(f"{OWN}:dot", "custom-op", "--soc", A2))["README.md"]
    assert "- 算子功能：求点积。" in own
    assert "- 算子功能：（待填写）" in texts(exported("real", "custom-op"))["README.md"]
    assert "dslc check . --soc " in own  # it has no reference to judge by


def test_aclnn_is_generated_unless_it_must_leave_an_attribute_out():
    for name, aclnn in (("real", "aclnn_exclude"), ("floor", "aclnn")):
        files = texts(exported(name, "ops-math", "--soc", A2))
        assert f"(OPTYPE {name} ACLNNTYPE {aclnn})" in files["CMakeLists.txt"]
        assert (f"op_api/aclnn_{name}.cpp" in files) == (name == "real")


def test_the_single_operator_json_describes_the_examples_call():
    files = texts(exported("real", "custom-op"))
    (described,) = json.loads(files["examples/real_singleop.json"])
    (given,), (made,) = described["input_desc"], described["output_desc"]
    assert (described["op"], given["type"], made["type"]) == (
        "Real",
        "complex64",
        "float",
    )
    assert f"input: complex64{given['shape']}" in files["examples/test_aclnn_real.cpp"]
    assert described["attr"] == [{"name": "Tout", "type": "int", "value": 0}]


def test_chips_of_one_architecture_share_a_folder():
    files = texts(exported("real", "ops-math", "--soc", A2, "--soc", "ascend910_93"))
    configs = re.findall(r'AddConfig\("(\w+)"', files["op_host/real_def.cpp"])
    assert configs == ["ascend910b", "ascend910_93"]
    assert files["README.md"].count("√") == 2


def test_both_architectures_share_a_folder():
    files = texts(exported("real", "ops-nn", "--soc", A2, "--soc", A950))
    configs = re.findall(r'AddConfig\("(\w+)"', files["op_host/real_def.cpp"])
    assert configs == ["ascend910b", "ascend950"]
    assert {
        path.format(arch)
        for arch in ("arch22", "arch35")
        for path in (
            "op_kernel/{}/real_kernel.h",
            "op_host/{}/real_tiling.h",
            "tests/ut/op_host/{}/test_real_tiling.cpp",
        )
    } <= files.keys()


def test_the_csv_is_upstreams_and_passes(tmp_path):
    path = exported("ccopy", "ops-blas") / "test/copy/ccopy/arch22/ccopy_test.csv"
    lines = path.read_text("utf-8").splitlines(keepends=True)
    rows = list(csv.DictReader(lines))
    assert {"case_name", "expect_result", "n", "incx", "x_fill"} <= rows[0].keys()
    assert len({each["case_name"] for each in rows}) == len(rows)
    assert {each["expect_result"] for each in rows} == {
        "ACLBLAS_STATUS_SUCCESS",
        "ACLBLAS_STATUS_INVALID_VALUE",
    }
    methods = {each["x_fill"].partition("_")[0] for each in rows}
    assert methods <= {"NULLPTR", "INDEX", "VALUE", "RANDOM"}
    (tmp_path / "some.csv").write_text("".join(lines[::5]))
    cli("test", "ccopy", "--cases", tmp_path / "some.csv", "--soc", A2)


def test_a_position_from_cblas_is_counted_from_1():
    files = texts(exported("isamax", "ops-blas", "--soc", A2))
    call = "cblas_isamax(n, x, incx) + (n > 0 && incx > 0 ? 1 : 0);"
    assert call in files["test/iamax/isamax/isamax_golden.h"]


def test_a_reduction_is_held_against_float64_where_every_blas_agrees():
    files = texts(exported("snrm2", "ops-blas", "--soc", A2))
    assert "= cblas_dnrm2(n, x, incx);" in files["test/nrm2/snrm2/snrm2_golden.h"]
    rows = csv.DictReader(files["test/nrm2/snrm2/arch22/snrm2_test.csv"].splitlines())
    signs = {(int(each["n"]) > 0, int(each["incx"]) > 0) for each in rows}
    assert {(True, True), (False, True)} <= signs
    assert (True, False) not in signs


@pytest.mark.parametrize(
    ("name", "family"),
    [
        ("scnrm2", "nrm2"),
        ("snrm2", "nrm2"),
        ("cscal", "scal"),
        ("sswap", "swap"),
        ("cdotc", "dot"),
        ("isamax", "iamax"),
    ],
)
def test_a_routine_joins_its_family(name, family):
    assert (exported(name, "ops-blas", "--soc", A2) / "blas" / family).is_dir()


def test_sources_are_in_the_style_of_their_repository():
    math = texts(exported("real", "ops-math"))["examples/test_aclnn_real.cpp"]
    blas = texts(exported("ccopy", "ops-blas"))["examples/ccopy_example.cpp"]
    assert re.search(r"int Compare\(const .*\n {12}double", math)
    assert "int Compare(\n    const " in blas
    assert max(map(len, (math + blas).splitlines())) <= 120
