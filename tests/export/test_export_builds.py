"""Exports as the vendor's builds and installers treat them."""

import os
import re
import sys

import pytest
from export_support import STRICT, build, contents, exported, run, texts

from dslc.runtime.compiler import host_compiler
from support import A2, ROOT
from support.operators import cli, write

# Just enough of GTest and of the vendor's CPU library, over the simulator.
GTEST = """
#include <cstdio>
#include <cstdlib>
#include <vector>
inline std::vector<void (*)()> g_tests;
#define TEST(suite, name) \\
    static void name(); \\
    static const bool name##Added = (g_tests.push_back(name), true); \\
    static void name()
#define ASSERT_EQ(a, b) if ((a) != (b)) std::exit(1)
#define ASSERT_STREQ ASSERT_EQ
#define EXPECT_EQ ASSERT_EQ
"""
CPU_LIBRARY = """
#include <map>
#include "acl/acl.h"
#include "dslc_sim/control.h"
#include "kernel_operator.h"
#undef GET_TILING_DATA_WITH_STRUCT  // the vendor's headers leave it to the test's own
#include "real_tiling.h"
enum class KernelMode { AIV_MODE };
inline std::map<void*, size_t> g_sizes;
namespace AscendC {
inline void SetKernelMode(KernelMode) {}
inline void GmFree(void* memory) { std::free(memory); }
inline void* GmAlloc(size_t bytes)
{
    void* memory = std::calloc(bytes, 1);
    g_sizes[memory] = bytes;
    return memory;
}
}
template <typename Kernel, typename Address = uint8_t*>
void ICPU_RUN_KF(Kernel kernel, int blocks, Address x, Address y, Address, Address data)
{
    void *deviceX, *deviceY;
    aclrtMalloc(&deviceX, g_sizes[x], ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc(&deviceY, g_sizes[y], ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(deviceX, g_sizes[x], x, g_sizes[x], ACL_MEMCPY_HOST_TO_DEVICE);
    aclrtMemcpy(deviceY, g_sizes[y], y, g_sizes[y], ACL_MEMCPY_HOST_TO_DEVICE);
    kernel<<<blocks, nullptr, nullptr>>>(
        Address(deviceX), Address(deviceY), Address(), data);
    aclrtSynchronizeStream(nullptr);
    aclrtMemcpy(y, g_sizes[y], deviceY, g_sizes[y], ACL_MEMCPY_DEVICE_TO_HOST);
}
#define ICPU_SET_TILING_KEY dslcSimSetTilingKey
"""
MAIN = """
#include <gtest/gtest.h>
#include "acl/acl.h"
int main()
{
    aclrtSetDevice(0);
    for (auto test : g_tests) test();
    std::printf("%zu passed", g_tests.size());
}
"""
RELATIVES = """
// aclblasStatus_t aclblasDnrm2(aclblasHandle_t handle) { is not here.
aclblasStatus_t aclblasSnrm2Ex(aclblasHandle_t handle);
aclblasStatus_t aclblasSnrm2(aclblasHandle_t handle, int n /* (at least 0) */) { }
aclblasStatus_t aclblasScnrm2(
    aclblasHandle_t handle, const int64_t n)
{
    if (aclblasGetStream(handle, &stream)) { }
}
"""


def export(source, kind, folder, *options, status=0):
    arguments = source, "--as", kind, "-o", folder, "--soc", A2, *options
    return cli("export", *arguments, status=status).stderr


def test_the_tiling_compiles_with_the_flags_of_the_toolkits_code_generator(tmp_path):
    root = exported("real", "custom-op", "--soc", A2)
    call = re.search(r"npu_op_code_gen\((.*)\)", texts(root)["op_host/CMakeLists.txt"])
    options = call[1].partition("COMPILE_OPTIONS")[2].split()
    source = write(tmp_path / "host.cpp", f'#include "{root}/op_host/real_tiling.h"')
    host_compiler().run(["-std=c++11", *options, *STRICT, "-fsyntax-only", source])


@pytest.mark.parametrize(
    ("kind", "vendor"), [("custom-op", "custom_real"), ("ops-math", "custom_math")]
)
def test_the_readme_installs_for_one_shell(kind, vendor):
    page = texts(exported("real", kind, "--soc", A2))["README.md"]
    assert (
        '.run --install-path="$PWD/installed"\n'
        f"source installed/vendors/{vendor}/bin/set_env.bash\n"
    ) in page
    assert "$ASCEND_OPP_PATH" not in page


@pytest.mark.parametrize(
    ("header", "words"),
    [
        (None, "note: if CANN has an aclnnReal of its own"),
        ("int aclnnRealGetWorkspaceSize();", "note: CANN has an aclnnReal of its own"),
        ("int aclnnRealDivGetWorkspaceSize();", ""),
    ],
)
def test_a_built_in_name_is_warned_of(header, words, tmp_path, monkeypatch):
    monkeypatch.setenv("ASCEND_HOME_PATH", str(tmp_path))
    if header:
        write(tmp_path / "include/aclnnop/aclnn_some.h", header)
    assert export("real", "custom-op", tmp_path / "real").partition(",")[0] == words


@pytest.mark.parametrize("options", [(), ("--force",)])
def test_no_other_routine_is_lost(tmp_path, options):
    write(tmp_path / "blas/nrm2/arch22/snrm2_host.cpp", RELATIVES)
    before = contents(tmp_path)
    message = export("snrm2", "ops-blas", tmp_path, *options, status=1)
    assert "snrm2_host.cpp: aclblasScnrm2\n" in message
    assert contents(tmp_path) == before


def test_a_file_of_the_routine_alone_is_replaced(tmp_path):
    host = write(tmp_path / "blas/nrm2/arch22/snrm2_host.cpp", RELATIVES)
    export("snrm2", "ops-blas", tmp_path, "--keep-edits")
    assert "aclblasScnrm2" in host.read_text()
    write(host, RELATIVES.replace("aclblasScnrm2", "Helper"))
    write(host.with_name("old.cpp"), RELATIVES)
    notes = export("snrm2", "ops-blas", tmp_path, "--force")
    assert "arch22/old.cpp defines aclblasSnrm2 too" in notes
    assert "Exported by dslc" in host.read_text()


def test_an_older_operators_files_are_replaced_or_listed(tmp_path):
    root = tmp_path / "real"
    forced_in = write(root / "tests/ut/op_kernel/real_tiling.h", "RealTilingData x;")
    for path in ("op_host/real_tiling_old.cpp", "op_api/aclnn_real.cpp", "docs/a.h"):
        write(root / path, "older")
    notes = export("real", "ops-math", root, "--force")
    assert "older Real: op_host/real_tiling_old.cpp\n" in notes
    assert "RealTilingData" not in forced_in.read_text()


def test_the_kernels_unit_test_links_and_passes(tmp_path, monkeypatch):
    """Outside experimental/, ops-math compiles the entry into the test as well."""
    root = exported("real", "ops-math", "--soc", A2)
    tests = root / "tests/ut/op_kernel"
    write(tmp_path / "gtest/gtest.h", GTEST)
    write(tmp_path / "tikicpulib.h", CPU_LIBRARY)
    sources = [tests / "test_real.cpp", write(tmp_path / "main.cpp", MAIN)]
    options = f"-I{tmp_path}", f"-I{tests}", "--soc", A2, "--no-auto-sync"
    build(*sources, root / "op_kernel/real.cpp", *options)
    program = build(*sources, *options)
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    done = run(program, cwd=tmp_path)
    cases = re.findall(r"TEST\(RealKernel, (\w+)\)", sources[0].read_text("utf-8"))
    assert (done.returncode, done.stdout) == (0, f"{len(cases)} passed"), done.stderr
    edges = "one_element", "tail", "empty", "special_values", "several_tiles"
    assert {f"complex64_float32_{edge}" for edge in edges} <= set(cases)


def test_the_kernels_unit_test_gives_an_optional_input_and_leaves_it_out():
    source = f"{ROOT}/tests/lowering/parameter_operators.py:blend"
    root = exported(source, "ops-nn", "--soc", A2)
    (tests,) = root.glob("tests/ut/op_kernel/test_*.cpp")
    cases = re.findall(r"(?s)^TEST.*?^}", tests.read_text("utf-8"), re.M)
    assert {".given = false" in case for case in cases} == {False, True}


@pytest.mark.parametrize("name", ["real", "floor"])
@pytest.mark.parametrize("kind", ["ops-math", "custom-op"])
def test_only_an_exported_op_api_promises_strided_outputs(name, kind):
    files = texts(exported(name, kind, "--soc", A2))
    page = files[f"docs/aclnn{name.title()}.md"]
    copies_back = "ViewCopy" in files.get(f"op_api/aclnn_{name}.cpp", "")
    assert copies_back == ((name, kind) == ("real", "ops-math"))
    assert ("张量可以是非连续的" in page) == copies_back
    assert ("输出必须连续" in page) != copies_back


def test_a_case_that_the_reference_refuses_is_left_out(tmp_path, monkeypatch):
    text = """
        import dslc.dsl as dl

        @dl.operator("Lifted", reference=lambda x: x + x.max() * 0 + 1)
        def lifted(x: dl.In[dl.float32], y: dl.Out[dl.float32]) -> None:
            y.assign(x + 1)
    """
    monkeypatch.setenv("DSLC_VECTOR_API", "memory")
    source, root = write(tmp_path / "lifted.py", text), tmp_path / "lifted"
    cli("export", source, "--as", "ops-math", "--soc", "950", "-o", root)
    files = texts(root)
    tests = files["tests/ut/op_kernel/test_lifted.cpp"]
    assert "float32_tail" in tests and "float32_empty" not in tests
    assert "\nDSLC_VECTOR_API=memory dslc check ." in files["README.md"]
