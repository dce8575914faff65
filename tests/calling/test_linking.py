"""`dslc cc --with`: the headers and functions that a C or C++ caller gets."""

import subprocess

from support import A950
from support.docs import examples
from support.operators import cli, write

C_CALLER = """
#include <stdio.h>
#include "aclnnop/aclnn_real.h"
#include "aclnn_real.h"
#include "cann_ops_blas.h"
#include "ccopy_api.h"
#include "scopy_api.h"

int held_as_void(void);

int main(void)
{
    uint64_t size;
    aclOpExecutor* executor;
    aclrtSetDevice(0);
    printf("%d %d %d %d", aclnnRealGetWorkspaceSize(NULL, NULL, &size, &executor),
        aclblasScopy(NULL, 0, NULL, 1, NULL, 1),
        aclblasCcopy(NULL, 0, NULL, 1, NULL, 1), held_as_void());
}
"""
HELD_AS_VOID = """
#include <memory>
#include "cann_ops_blas.h"

extern "C" int held_as_void()
{
    aclblasHandle_t handle = nullptr;
    aclblasCreate(&handle);
    std::unique_ptr<void, aclblasStatus_t (*)(void*)> held(handle, aclblasDestroy);
    return aclblasScopy(handle, -1, nullptr, 1, nullptr, 1);
}
"""
FILL = """
import dslc.dsl as dl

@dl.operator("{}")
def {}(x: dl.In[dl.float32], y: dl.Out[dl.float32]) -> None:
    for tile in dl.tiles(y):
        y[tile] = x[tile]
"""


def build_and_run(folder, *arguments):
    cli("cc", *arguments, "-Wall", "-Wextra", "-Werror", "-o", folder / "program")
    return subprocess.run([folder / "program"], capture_output=True, text=True)


def test_the_documented_programs(tmp_path):
    aclnn, blas = examples("docs/calling.md", "cpp")
    for text, options, expected in (
        (aclnn, ["--with=real", f"--soc={A950}"], "1 3 5\n"),
        (blas, ["--with=scopy"], "5 3 1\n"),
    ):
        done = build_and_run(tmp_path, write(tmp_path / "main.cpp", text), *options)
        assert (done.returncode, done.stdout) == (0, expected), done.stderr


def test_several_operators_in_one_program_of_c_and_cpp(tmp_path):
    sources = write(tmp_path / "a.c", C_CALLER), write(tmp_path / "b.cpp", HELD_AS_VOID)
    operators = (f"--with={name}" for name in ("real", "scopy", "ccopy", "real"))
    assert build_and_run(tmp_path, *sources, *operators).stdout == "161001 9 9 3"


def test_operators_that_share_a_name_are_refused(tmp_path):
    main = write(tmp_path / "main.cpp", "int main() {}")
    for names, words in (
        (("Other", "real"), "the function name `real`"),
        (("Real", "other"), "aclnn_real.h"),
    ):
        rival = write(tmp_path / "rival.py", FILL.format(*names))
        options = ("--with", "real", "--with", rival, "-o", tmp_path / "program")
        assert words in cli("cc", main, *options, status=1).stderr
    assert not (tmp_path / "program").exists()
