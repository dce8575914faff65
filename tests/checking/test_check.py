"""`dslc check`, on small hand-written folders, sound and with planted faults."""

import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import dslc
from dslc.cli import main
from support import A2
from support.operators import cli, write

HERE = Path(__file__).parent
SCALE, PROJECT = HERE / "scale", HERE / "project"
KERNEL, TILING = "op_kernel/scale.cpp", "op_host/scale_tiling.cpp"
SOURCE = """
import dslc.dsl as dl

@dl.operator("Scale", reference=lambda x, factor: x * factor)
def scale(x: dl.In[dl.float32], y: dl.Out[dl.float32], factor: float = 2.0) -> None:
    dl.require(factor != 0, "factor must not be 0")
    y.assign(x * factor)
"""


def invoke(*words):
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


def check(*words):
    done = invoke("check", *words, "--json")
    facts = json.loads(done.stdout)
    assert done.exit_code == (0 if facts.get("passed") else 1)
    return facts


def faults(facts):
    return [each for each in facts["findings"] if each["severity"] == "fault"]


def line_of(path, text):
    return path.read_text().partition(text)[0].count("\n") + 1


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    return tmp_path_factory.mktemp("folders") / "scale"


@pytest.fixture
def edited(place):
    """Every edit has the same path, so that the other files are compiled once."""

    def edit(file, old, new):
        shutil.rmtree(place, ignore_errors=True)
        path = shutil.copytree(SCALE, place) / file
        assert old in path.read_text()
        write(path, path.read_text().replace(old, new))
        return place

    return edit


def test_a_sound_folder_passes_at_each_change_of_its_tiling(tmp_path):
    before = sorted(SCALE.rglob("*"))
    golden = write(tmp_path / "golden.py", "def scaled(x, factor): return x * factor")
    report = tmp_path / "report.md"
    facts = check(SCALE, "--reference", f"{golden}:scaled", "--report", report)
    assert (facts["passed"], facts["findings"], facts["not_checked"]) == (True, [], [])
    calls = {each["call"].split()[0]: each for each in facts["calls"]}
    for dtype, number in (("float32", 0), ("float16", 1)):
        # A tile has 1,024 elements, and the chip 40 cores.
        own = [calls[f"x={dtype}[{n}]"] for n in (1, 1024, 1025, 40_960, 40_961)]
        assert [each["blocks"] for each in own] == [1, 1, 2, 40, 40]
        assert [each["key"] for each in own] == [number] * 4 + [number + 256]
        assert own[-1]["outputs"][0]["elements"] == 40_961
    assert "**Passed**" in report.read_text()
    assert sorted(SCALE.rglob("*")) == before


@pytest.mark.parametrize(
    "new",
    [
        "Muls(out, in, static_cast<T>(2), count);",
        "Muls(out, in, static_cast<T>(plan.factor), count);"
        "Mins(out, out, static_cast<T>(6e4f), count);",
    ],
    ids=["an ignored attribute", "a lost infinity"],
)
def test_a_reference_judges_other_values_too(edited, tmp_path, new):
    golden = write(tmp_path / "golden.py", "def scaled(x, factor): return x * factor")
    folder = edited(KERNEL, "Muls(out, in, static_cast<T>(plan.factor), count);", new)
    found = faults(check(folder, "--reference", f"{golden}:scaled"))
    assert {each["kind"] for each in found} == {"wrong-value"}


def test_a_reference_that_lacks_an_attribute_stands_for_its_default(tmp_path):
    golden = write(tmp_path / "golden.py", "def twice(x): return x * 2")
    words = SCALE, "x=float32:8", "--reference", f"{golden}:twice"
    assert check(*words)["passed"]
    assert "takes no `factor`" in check(*words, "factor=3")["error"]["message"]


def test_strict_fails_on_a_warning(edited):
    folder = edited(KERNEL, "target[at]", "target[at + 1]")
    words = "check", folder, "x=float32:5"
    assert (invoke(*words).exit_code, invoke(*words, "--strict").exit_code) == (0, 1)


def test_an_overrun_is_one_cause_with_its_smallest_call(edited):
    store = "DataCopy(target[at], out, (count + 63) / 64 * 64)"
    folder = edited(KERNEL, "DataCopyPad(target[at], out, bytes)", store)
    found, *_ = faults(check(folder))
    assert (found["kind"], found["smallest"]) == (
        "out-of-bounds",
        "x=float32[1] factor=2.0",
    )
    assert found["calls"] > 10
    where, here = found["details"][:2]
    assert where.endswith("bytes [0, 256) of `y` (4 bytes)")
    assert here.endswith(f"{KERNEL}:{line_of(folder / KERNEL, store)}")
    again = invoke(*shlex.split(found["command"])[1:])
    assert again.exit_code == 1
    assert f"FAULT out-of-bounds: {found['summary']}" in again.stdout


def test_an_overrun_of_an_output_names_a_shape_that_no_input_has():
    (found,) = faults(check(SCALE, "x=float32:100", "y=float32:5"))
    assert "`y` has the shape [5]" in found["details"][-1]


def test_a_race(edited):
    folder = edited(KERNEL, "TQue<TPosition::VECOUT, 1>", "TQue<TPosition::VECIN, 1>")
    (found,) = faults(check(folder, "x=float32:100"))
    assert found["summary"] == "MTE3 can read bytes that V is still writing"
    with pytest.raises(dslc.KernelFault, match="race: MTE3") as raised:
        dslc.load(folder, backend="sim")(np.ones(100, np.float32))
    assert raised.value.kind == raised.value.report["kind"] == "race"


@pytest.mark.parametrize(
    ("planted", "kind", "words"),
    [
        (
            "context->SetBlockDim(cores / (total <= 5000));",
            "range",
            "divides an integer",
        ),
        (
            "context->SetBlockDim(total > 5000 ? *(int*)8 : cores);",
            "crash",
            "wild pointer",
        ),
        ("context->SetBlockDim(total > 5000 ? 0 : cores);", "tiling", "has 0 blocks"),
    ],
)
def test_a_fault_of_tiling_is_a_finding_with_its_call(edited, planted, kind, words):
    folder = edited(TILING, "context->SetBlockDim(cores);", planted)
    facts = check(folder)
    (found,) = faults(facts)
    assert (found["kind"], found["smallest"]) == (kind, "x=float32[5001] factor=2.0")
    assert words in found["summary"]
    if kind != "tiling":
        assert found["details"][0].endswith(
            f"{TILING}:{line_of(folder / TILING, planted)}"
        )
    assert "x=float16[5000] factor=2.0" in [each["call"] for each in facts["calls"]]


def test_an_endless_loop_in_tiling_is_stopped(edited):
    loop = "for (volatile bool on = total > 9000; on;) {} context->SetBlockDim(cores);"
    (found,) = faults(check(edited(TILING, "context->SetBlockDim(cores);", loop)))
    assert (found["kind"], found["summary"]) == (
        "hang",
        "tiling has not ended after 2 s",
    )


def test_a_key_that_no_kernel_is_built_for(edited):
    (found,) = faults(check(edited(TILING, "? 2 : 1", "? 3 : 1"), "x=float32:50000"))
    assert found["summary"].endswith(
        "does not select the key 512 (T = 0, kBuffers = 3)"
    )


def test_elements_that_are_never_written(edited):
    folder = edited(KERNEL, "plan.share, plan.total)", "plan.share, plan.total - 1)")
    (found,) = check(folder, "x=float16:3x5")["findings"]
    assert found["kind"] == "unwritten"
    assert "1 of 15 in [3, 5], the first at [2, 4]" in found["details"][0]


def test_against_an_operator_judges_values_and_compares_times(edited, tmp_path):
    source = write(tmp_path / "scale.py", SOURCE)
    facts = check(SCALE, "x=float32:100x1000", "factor=3", "--against", source)
    (times,) = facts["times"]
    x = np.ones((100, 1000), np.float32)
    for each, name in ((SCALE, "folder_us"), (source, "source_us")):
        operator = dslc.load(each, soc=A2, backend="sim")
        assert times[name] == operator.profile(x, factor=3).cold().microseconds
    folder = edited(KERNEL, "(plan.factor)", "(plan.factor + (at > 2000))")
    (found,) = faults(check(folder, "x=float32:3000", "--against", source))
    assert found["summary"] == "float32 values of `y` miss the precision standard"
    assert "y[2016] is" in found["details"][1]


def test_an_export_passes_until_it_is_edited(tmp_path):
    source, folder = write(tmp_path / "scale.py", SOURCE), tmp_path / "scale"
    write(source, SOURCE.replace("x * factor", "x * factor + 1.25"))
    cli("export", source, "--as", "ops-math", "-o", folder, "--soc", A2)
    assert "dslc check . --against" in (folder / "README.md").read_text("utf-8")
    facts = check(folder, "--against", source)
    assert (facts["passed"], facts["findings"], facts["not_checked"]) == (True, [], [])
    (kernel,) = folder.glob("op_kernel/scale_kernel.h")
    write(kernel, kernel.read_text().replace("1.25f", "1.5f"))
    (found,) = faults(check(folder, "--against", source))
    assert found["kind"] == "wrong-value"
    assert not check(*shlex.split(found["command"])[2:])["passed"]


def test_a_project_with_indices_a_string_and_tiling_macros():
    """Most integers are no rows of `x`, and the tiling takes a vector for a matrix."""
    facts = check(PROJECT)
    assert faults(facts) == []
    assert {each["key"] for each in facts["calls"]} == {1, 2}
    assert facts["not_checked"] == [
        "1 of the rows: dslc lacks a dtype or a format",
        "2 of the calls: they would take too long to simulate",  # 4,096 by 4,096
    ]
    x, rows = np.arange(12, dtype=np.int8).reshape(4, 3), np.array([3, 0], np.int32)
    take = dslc.load(PROJECT, backend="sim")
    np.testing.assert_array_equal(take(x, rows, mode="negated"), -x[rows], strict=True)


TILING_CLASSES = """
#include "op_host/tiling_templates_registry.h"
#define PASSES(Step) ge::graphStatus Step() override { return ge::GRAPH_SUCCESS; }
template <int kLeast, int kBlocks> struct Plan : Ops::NN::Optiling::TilingBaseClass {
    using TilingBaseClass::TilingBaseClass;
    PASSES(GetShapeAttrsInfo) PASSES(GetPlatformInfo)
    PASSES(DoLibApiTiling) PASSES(GetWorkspaceSize)
    bool IsCapable() override
    { return context_->GetInputShape(0)->GetShape()[0] >= kLeast; }
    ge::graphStatus DoOpTiling() override { return optiling::Tiling(context_); }
    ge::graphStatus PostTiling() override { return context_->SetBlockDim(kBlocks); }
    uint64_t GetTilingKey() const override { return 256; }
};
using Small = Plan<2, 3>;
using Large = Plan<10, 5>;
REGISTER_TILING_TEMPLATE("Scale", Small, 20);
REGISTER_OPS_TILING_TEMPLATE(Scale, Large, 10);
IMPL_OP_OPTILING(Scale).Tiling([](gert::TilingContext* context) {
    return Ops::NN::Optiling::TilingRegistry::GetInstance().DoTilingImpl(context);
});
"""
KERNEL_ENDING = """
#include "../inc/shared.h"
#include "register/tilingdata_base.h"
static_assert(HIGH_PERFORMANCE == kShared);
void LaunchOnTheHost(GM_ADDR x) { scale<<<1, nullptr, nullptr>>>(x, x, x, x); }
"""


def test_a_folder_that_leans_on_its_repository_and_the_vendors_build(tmp_path):
    folder = shutil.copytree(SCALE, tmp_path / "activation/scale")
    shared = tmp_path / "common/inc/op_kernel"
    shared.mkdir(parents=True)
    write(shared / "shared.h", "constexpr int kShared = 1;")
    tiling = (SCALE / TILING).read_text().replace('"../op_k', '"scale/op_k')
    write(folder / TILING, tiling + TILING_CLASSES)
    write(folder / KERNEL, (SCALE / KERNEL).read_text() + KERNEL_ENDING)
    scale, x = dslc.load(folder, backend="sim"), np.arange(10, dtype=np.float32)
    assert [scale.plan(x[:n])[0].cores for n in (9, 10)] == [3, 5]
    np.testing.assert_array_equal(scale(x), 2 * x)
    with pytest.raises(dslc.ArgumentError, match="no tiling class is capable"):
        scale(x[:1])


def test_shapes_that_only_the_aclnn_layer_may_refuse(edited):
    """The tiling takes every matrix for a square one."""
    side = "context->GetInputShape(0)->GetStorageShape()[0]"
    folder = edited(TILING, "{total, share,", f"{{{side} * {side}, share,")
    assert {each["kind"] for each in faults(check(folder))} == {"out-of-bounds"}
    write(folder / "op_host/aclnn_scale.cpp", "")
    facts = check(folder)
    doubted = [f for f in facts["findings"] if "may refuse" in f["details"][-1]]
    assert facts["passed"]
    assert not check(*shlex.split(doubted[0]["command"])[2:])["passed"]


def test_load_and_profile(tmp_path):
    scale = dslc.load(str(SCALE), backend="sim", cores=2)
    x = np.arange(6000, dtype=np.float32).reshape(2, 3000)[:, ::2]
    out = np.empty_like(x)
    assert scale(x, factor=-0.5, out=out) is out
    np.testing.assert_array_equal(out, x * -0.5)
    assert scale(x[:0]).shape == (0, 1500)
    assert [(each.key, each.cores) for each in scale.plan(x)] == [(256, 2)]
    with pytest.raises(
        dslc.ArgumentError, match="tiling refuses the call: factor must"
    ):
        scale(x, factor=0)
    with pytest.raises(dslc.ArgumentError, match="`dslc check` tests one"):
        dslc.testing.check(scale, reference=np.negative)
    page = tmp_path / "page.html"
    shown = invoke("profile", SCALE, "x=float32:4096", "--html", page).stdout
    assert "scale<float, 1>, tiling key 0" in shown
    assert f"{2 * 4 * 4096:,}" in shown
    assert "Muls" in page.read_text()


def test_a_missing_header_is_named_and_may_be_supplied(edited, tmp_path):
    folder = edited(TILING, "constexpr int64_t kTile = 1024;", '#include "our/tile.h"')
    message = check(folder)["error"]["message"]
    assert f"{TILING}:11: neither the folder nor dslc has our/tile.h" in message
    for name, text in {
        "our/tile.h": "constexpr int64_t kTile = OUR_TILE;",
        "op_common/log/log.h": '#include "log/log.h"\n#define OUR_TILE (8 * WIDTH)',
    }.items():
        (tmp_path / name).parent.mkdir(parents=True)
        write(tmp_path / name, text)
    facts = check(folder, "x=float32:640", "-I", tmp_path, "-DWIDTH=8")
    assert [each["blocks"] for each in facts["calls"]] == [10]


@pytest.mark.parametrize(
    ("edit", "words", "message"),
    [
        ((KERNEL, "Muls(", "Mmad("), (), "scale.cpp:28: static assertion failed: Mmad"),
        ((KERNEL, "__global__", ""), (), "scale.cpp has no __global__ function"),
        ((TILING, "OPTILING(Scale)", "OPTILING(Other)"), (), "a tiling function for"),
        (None, ("--soc", "950"), "defined for ascend910b, and not for ascend950"),
        (None, ("--against", "add"), "Scale has (x) and add has (x1, x2)"),
        (None, ("--reference", __file__), "needs a function's name"),
        (None, ("factor=0",), "tiling refuses the call: factor must not be 0"),
    ],
)
def test_what_cannot_be_checked_is_named(edited, edit, words, message):
    folder = edited(*edit) if edit else SCALE
    assert message in check(folder, "x=float32:8", *words)["error"]["message"]


def test_a_folder_that_is_incomplete(tmp_path):
    assert "has no op_host/*.cpp" in check(tmp_path)["error"]["message"]
    assert "is no folder" in check(tmp_path / "none")["error"]["message"]
