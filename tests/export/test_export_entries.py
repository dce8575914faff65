"""What only an export has: kernel entries, registered functions and BLAS sources."""

import ctypes
import re
import shutil
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from export_nodes import Described, Refused, node
from export_support import build, exported, keys_of_each_build, run

from support import A2, A950, ROOT
from support.data import assert_same_bits, random_bits
from support.operators import load, write

OWN = Path(__file__).with_name("export_operators.py")
CALLING = ROOT / "tests/calling/calling_operators.py"
INFER = ("dtypes", "shapes")
REAL_KEYS = {ml_dtypes.complex32: 1, np.complex64: 2, np.float16: 4, np.float32: 5}
PARTS = {ml_dtypes.complex32: np.float16, np.complex64: np.float32}
TUNING = """
version = 1

[[launch]]
operator = "real"
soc = "Ascend910B3"
call = "input=complex64:100000"
cores = 37
buffers = 3
timed = ""
key = 2
layout = "dense"
digest = "{}"
total = 100000
operands = [[800000, 0], [400000, 0]]
"""


@pytest.fixture(
    params=[("ops-math", A2), ("ops-nn", A2, A950), ("ops-nn", A950, A2)], ids="-".join
)
def real(request):
    """It runs on the first of the chips that its folder serves."""
    kind, soc, *others = request.param
    return node("real", kind, soc, *others), load("real", soc)


@pytest.mark.parametrize("dtype", REAL_KEYS, ids=lambda dtype: dtype.__name__)
def test_real_gives_what_load_gives(real, dtype):
    exported_real, loaded = real
    small_chip = loaded.on_platform(cores=3, ub_bytes=16384)
    for shape, operator, limits in (
        ((), loaded, (0, 0)),
        ((129,), loaded, (0, 0)),
        ((2, 1, 3, 1, 2, 1, 2, 5), loaded, (0, 0)),
        ((1001, 333), loaded, (0, 0)),
        ((70001,), small_chip, (3, 16384)),
    ):
        x = random_bits(shape, dtype)
        result, (launch,) = exported_real(x, limits=limits), operator.plan(x)
        assert (result.key, result.blocks) == (REAL_KEYS[dtype], launch.cores)
        assert_same_bits(result.outputs[0], operator(x))
        parts = x.reshape(-1).view(PARTS.get(dtype, dtype)).reshape(x.size, -1)
        assert_same_bits(result.outputs[0], parts[:, 0].reshape(shape))
    assert launch.cores > 1
    assert min(launch.shares) > launch.tile


def test_a_build_for_one_dtype_compiles_its_own_key_and_the_empty_one():
    program = load("real", A2).program
    builds = keys_of_each_build(exported("real", "custom-op", "--soc", A2), program)
    found = {
        row[0].name: keys for row, keys in zip(program.signatures, builds, strict=True)
    }
    assert found == {np.dtype(d).name: {0, key} for d, key in REAL_KEYS.items()}


def test_tensors_that_share_a_dtype_macro_guard_nothing():
    source = f"{OWN}:widen"
    program = load(source, A2).program
    builds = keys_of_each_build(exported(source, "custom-op", "--soc", A2), program)
    assert [len(keys) for keys in builds] == [3, 3]


def test_an_empty_tensor_takes_the_key_that_runs_nothing(real):
    result = real[0](np.zeros((3, 0), np.complex64))
    assert (result.key, result.blocks, result.outputs[0].shape) == (0, 1, (3, 0))


@pytest.mark.parametrize("shape", [(-1, 4), (-2,)])
def test_inference_carries_what_a_graph_leaves_unknown(real, shape):
    result = real[0](Described(shape, ml_dtypes.complex32), steps=INFER)
    assert result.outputs == [(shape, np.float16)]


@pytest.mark.parametrize(
    ("step", "given", "made", "words"),
    [
        ("dtypes", ((4,), np.complex128), (), "combination of dtypes"),
        ("tiling", ((1,) * 9, np.float32), ((1,), np.float32), "up to 8 axes"),
        ("tiling", ((4,), np.complex64), ((4,), np.float16), "combination of dtypes"),
        ("tiling", ((4,), np.complex64), ((5,), np.float32), "`output` does not have"),
        ("tiling", ((-1,), np.float32), ((-1,), np.float32), "no valid shape"),
    ],
)
def test_a_refusal_names_its_cause(real, step, given, made, words):
    with pytest.raises(Refused, match=f"Real: .*{words}"):
        real[0](Described(*given), outputs=[Described(*made)], steps=[step])


def test_a_compiled_model_tiles_without_the_platform():
    x = random_bits(500_000, np.complex64)
    steps = (*INFER, "parse", "compiled", "tiling", "launch")
    result = node("real", "ops-math", A2)(x, steps=steps)
    assert result.blocks == load("real").plan(x)[0].cores
    assert_same_bits(result.outputs[0], x.real)


def test_the_unit_tests_scripts_judge_the_exported_kernel(tmp_path):
    scripts = exported("real", "ops-math", "--soc", A2) / "tests/ut/op_kernel/real_data"

    def script(name):
        return run(sys.executable, "-B", scripts / name, case, cwd=tmp_path).returncode

    case = "complex32_float16_plain"
    assert script("gen_data.py") == 0
    x = np.fromfile(tmp_path / f"real_{case}_input.bin", ml_dtypes.complex32)
    (y,) = node("real", "ops-math", A2)(x).outputs
    for result, status in ((y, 0), (y[::-1], 1), (y[:-1], 1)):
        result.tofile(tmp_path / f"real_{case}_output_result.bin")
        assert script("compare_data.py") == status


def test_attributes_and_tensors_in_place_reach_the_kernel():
    scale_rows = node(f"{CALLING}:scale_rows", "custom-op", A2)
    x = np.arange(35, dtype=np.float32).reshape(5, 7)
    given = {"factor": 2.0, "bias": 0.25, "shift": 3, "negate": True}
    scaled, sums, total = scale_rows(x, np.ones_like(x), **given).outputs
    assert_same_bits(scaled, x * -2 + 3.25)
    assert_same_bits(total, x + 1)
    assert_same_bits(sums, x.sum(-1))

    partly = [Described((-1, 7), np.float32), Described((5, -1), np.float32)]
    assert scale_rows(*partly, factor=1.0, steps=INFER).outputs[1].shape == (-1,)
    with pytest.raises(Refused, match="x and total must be alike"):
        scale_rows(x[0], x[0], factor=1.0, steps=INFER)
    with pytest.raises(Refused, match="`shift` must fit int32"):
        scale_rows(x, x, factor=1.0, shift=2**31)


def test_cores_that_meet_get_a_workspace_and_start_together():
    a = np.arange(600_000, dtype=np.float32) % 5 - 2
    result = node(f"{OWN}:dot", "custom-op", A2)(a, a)
    assert result.blocks > 1
    assert result.schedule_mode == 1
    assert result.outputs[0] == 1_200_000
    entry = (
        exported(f"{OWN}:dot", "custom-op", "--soc", A2) / "op_kernel/dot_product.cpp"
    )
    assert "KERNEL_TYPE_MIX_AIV_1_0" in entry.read_text("utf-8")


def test_a_tuning_file_is_followed(tmp_path):
    x = random_bits(100_000, np.complex64)
    (untuned,) = load("real").plan(x)
    source = shutil.copy(ROOT / "ops/real.py", tmp_path)
    write(tmp_path / "real.tuning.toml", TUNING.format(untuned.kernel.digest))
    real = node(source, "custom-op", A2)
    result = real(x)
    assert result.blocks == 37 != untuned.cores
    assert_same_bits(result.outputs[0], x.real)
    assert real(x[1:]).blocks == load("real").plan(x[1:])[0].cores
    design = exported(source, "custom-op", "--soc", A2) / "docs/real_design.md"
    assert f"| {A2} | 2 | 37 | - | 3 |" in design.read_text("utf-8")


@pytest.mark.parametrize(
    ("a", "b", "both"),
    [
        ((3, 1), (4,), (3, 4)),
        ((-1, 1), (1, 4), (-1, 4)),
        ((-1, -1), (5, 1), (5, -1)),
        ((-2,), (4,), (-2,)),
        ((-1, 3), (4,), None),
    ],
)
def test_broadcast_shapes_are_inferred_as_far_as_they_are_known(a, b, both):
    inputs = [Described(shape, np.int32) for shape in (a, b)]
    greatest = node(f"{OWN}:greatest", "custom-op", A2)
    if both is None:
        with pytest.raises(Refused, match="give `y` no valid shape"):
            greatest(*inputs, steps=INFER)
    else:
        assert greatest(*inputs, steps=INFER).outputs == [(both, np.int32)]


# The two headers of ops-blas that an exported routine includes, over our own handle.
BLAS_HEADERS = {
    "cann_ops_blas.h": """
        #pragma once
        #include "dslc_blas.h"
        #include "cann_ops_blas_{name}.h"
    """,
    "common/helper/aclblas_handle_internal.h": """
        #include "dslc_blas_handle.h"
        inline void* GetEffectiveWorkspace(aclblasHandle_t h)
        {{
            return h->ownWorkspace;
        }}
        inline aclblasStatus_t EnsureDefaultWorkspace(aclblasHandle_t h, size_t bytes)
        {{
            void* unused;
            return handles::FindWorkspace(h, bytes, unused);
        }}
    """,
}
NULL_HANDLE = """
#include <cstdio>
#include "cann_ops_blas.h"
const int printed = std::printf("null handle: %d\\n", {call});
"""


def build_with_routine(name, soc, folder, tmp_path, *sources):
    root = exported(name, "ops-blas")
    for path, text in BLAS_HEADERS.items():
        write(tmp_path / path, text.format(name=name))
    for header in ("dslc_blas.h", "dslc_blas_handle.h"):
        text = (ROOT / "lowering/support" / header).read_text("utf-8")
        write(tmp_path / header, re.sub(r"\bdslc\b", "handles", text))
    write(tmp_path / "dslc_platform.h", "")
    return build(
        *sources,
        *(root / "blas" / folder).glob("*.cpp"),
        *(f"-I{tmp_path}", f"-I{root}/include", "--soc", soc, "--no-auto-sync"),
    )


@pytest.mark.parametrize(
    ("name", "soc", "folder", "call"),
    [
        ("ccopy", A2, "copy/arch22", "aclblasCcopy(0, 0, 0, 1, 0, 1)"),
        ("ccopy", A950, "copy/arch35", "aclblasCcopy(0, 0, 0, 1, 0, 1)"),
        ("sasum", A2, "asum/arch22", "aclblasSasum(0, 0, 0, 1, 0)"),
    ],
)
def test_the_example_runs_on_the_exported_sources(name, soc, folder, call, tmp_path):
    program = build_with_routine(
        name,
        soc,
        folder,
        tmp_path,
        exported(name, "ops-blas") / f"examples/{name}_example.cpp",
        write(tmp_path / "null_handle.cpp", NULL_HANDLE.format(call=call)),
    )
    done = run(program)
    assert done.returncode == 0, done.stdout + done.stderr
    loaded = load(name, soc)
    function = getattr(ctypes.CDLL(loaded.library), loaded.program.public_name)
    assert f"null handle: {function(*[None] * 6)}\n" in done.stdout


# Like the vendor's, this manager knows the whole chip and nothing of a slice.
WHOLE_CHIP = """
#pragma once
#include <cstdint>
namespace platform_ascendc {
enum class CoreMemType { UB, L2 };
struct PlatformAscendCManager {
    static PlatformAscendCManager* GetInstance()
    {
        static PlatformAscendCManager one;
        return &one;
    }
    uint32_t GetCoreNumAiv() { return 40; }
    void GetCoreMemSize(CoreMemType type, uint64_t& bytes)
    {
        bytes = type == CoreMemType::UB ? 196352 : 192 << 20;
    }
};
}
"""
ON_A_SLICE = """
#include <cstdio>
#include <vector>
#include "dslc_blas.h"
#include "dslc_sim/control.h"
extern "C" aclblasStatus_t aclblasSasum(
    aclblasHandle_t, int, const float*, int, float*);
int main()
{
    const std::vector<float> host(600000, -2);
    const size_t bytes = host.size() * 4;
    float *x, *result, sum = 0;
    aclblasHandle_t handle = nullptr;
    aclrtSetDevice(0);
    dslcSimSetLimits(5, 0);
    aclblasCreate(&handle);
    aclrtMalloc(reinterpret_cast<void**>(&x), bytes, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc(reinterpret_cast<void**>(&result), 4, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(x, bytes, host.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE);
    aclblasSasum(handle, host.size(), x, 1, result);
    aclblasDestroy(handle);
    aclrtMemcpy(&sum, 4, result, 4, ACL_MEMCPY_DEVICE_TO_HOST);
    std::printf("%.0f", sum);
}
"""


@pytest.mark.parametrize("sources", ["exported", "compiled"])
def test_a_reduction_called_from_c_keeps_to_the_cores_of_a_slice(sources, tmp_path):
    write(tmp_path / "vendor/tiling/platform/platform_ascendc.h", WHOLE_CHIP)
    main = write(tmp_path / "main.cpp", ON_A_SLICE), f"-iquote{tmp_path}/vendor"
    if sources == "exported":
        handle = write(tmp_path / "handle.cpp", '#include "dslc_blas_handle.h"')
        built = build_with_routine("sasum", A2, "asum/arch22", tmp_path, *main, handle)
    else:
        program = load("sasum", A2).program
        for name, text in program.files.items():
            write(tmp_path / name, text)
        options = "--soc", A2, "--no-auto-sync"
        built = build(*main, tmp_path / program.main_file, *options)
    done = run(built)
    assert (done.returncode, done.stdout) == (0, "1200000"), done.stderr
