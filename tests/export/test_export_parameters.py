"""Exports of every kind of parameter, run as nodes of a graph and held to NumPy."""

import json
from pathlib import Path

import numpy as np
import pytest
from export_nodes import Described, Refused, node
from export_support import build, exported, keys_of_each_build, run, texts, tokens

from support import A2
from support.operators import cli, load, write

HERE = Path(__file__).parent
F16, F32 = np.float16, np.float32
RNG = np.random.default_rng(12)
INFERENCE = ("dtypes", "shapes")


def source(name):
    return f"{HERE.parent}/lowering/parameter_operators.py:{name}"


def own(name):
    return f"{HERE}/export_operators.py:{name}"


def values(*shape, dtype=F32):
    """Eighths, whose sums and small multiples are exact."""
    return np.asarray(RNG.integers(-32, 32, shape) / 8, dtype)


def open_list(length):
    return [Described()] * length


def assert_all_equal(found, expected):
    assert len(found) == len(expected)
    for each, wanted in zip(found, expected, strict=True):
        np.testing.assert_array_equal(each, wanted, strict=True)


def inferred(operator, *inputs, **given):
    """The outputs' shapes. A tuple stands for a float32 tensor of that shape."""

    def described(each):
        if isinstance(each, list):
            return list(map(described, each))
        return Described(each, F32) if type(each) is tuple else each

    made = operator(*map(described, inputs), steps=INFERENCE, **given).outputs
    return [[t.shape for t in m] if isinstance(m, list) else m.shape for m in made]


@pytest.fixture
def blend():
    return node(source("blend"), "ops-math", A2)


@pytest.fixture
def cut():
    return node(source("cut"), "custom-op", A2)


@pytest.fixture
def lerp():
    return node(source("foreach_lerp"), "custom-op", A2)


@pytest.fixture
def regroup():
    return node(own("regroup"), "custom-op", A2)


def test_each_kind_of_attribute_reaches_the_kernel(blend):
    x, bias, fill = values(3, 7, 5), values(3), np.array(1.5, F32)
    given = {"order": (1, 2, 0), "gains": (1.5, 0.5), "flips": (False, True)}
    (y,) = blend(x, bias, fill, np.array([2, 1]), **given, scale=(-2,)).outputs
    kept = x.transpose(1, 2, 0)[2:-1, ::-1]
    assert_all_equal([y], [np.maximum(kept * -4 + bias, fill)])


def test_the_inputs_after_an_absent_one_are_found(blend):
    x, fill = values(4, 9, dtype=F16), np.array([3], F16)
    (y,) = blend(x, None, fill, np.array([1, 3])).outputs
    assert_all_equal([y], [np.maximum(x.T[1:-3], fill)])
    (y,) = blend(x, None, fill, np.array([0, 2]), mode="keep").outputs
    assert_all_equal([y], [x.T[:-2]])


@pytest.mark.parametrize(
    ("x", "borders", "shape"),
    [
        ((-1, 9), np.array([1, 3]), (5, -1)),
        ((4, -1), np.array([1, 3]), (-1, 4)),
        ((4, 9), Described((2,), np.int64), (-1, 4)),
        ((4, 9), Described((-2,), np.int64), (-1, 4)),
        ((-2,), np.array([1, 3]), (-2,)),
    ],
)
def test_what_a_graph_leaves_unknown_stays_so(blend, x, borders, shape):
    assert inferred(blend, x, None, (), borders) == [shape]


@pytest.mark.parametrize("step", ["shapes", "tiling"])
@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"mode": "clap"}, "`mode` must be 'keep' or 'clip' or 'fill'"),
        ({"order": (0,)}, "`order` must name each axis of `x` once"),
        ({"gains": (1,) * 257}, "the length of `gains` must be from 0 to 256"),
        ({"scale": (1, 2)}, "`scale` must be a list of at most one item"),
        ({"x": None}, "`x` is missing"),
        ({"fill": values(2)}, "`fill` must have one element"),
        ({"borders": np.array([1])}, "`borders` must have 2 items"),
    ],
)
def test_a_bad_argument_is_refused_by_name(blend, step, given, words):
    tensors = {"x": values(2, 2), "bias": None, "fill": values(1)}
    tensors["borders"] = np.array([0, 0])
    inputs = (given.get(name, usual) for name, usual in tensors.items())
    with pytest.raises(Refused, match=words):
        blend(*inputs, outputs=[Described((2, 2), F32)], steps=[step], **given)


def test_tiling_needs_the_values_of_an_input_on_the_host(blend):
    inputs = values(2, 2), None, values(1), Described((2,), np.int64)
    with pytest.raises(Refused, match="values of `borders` are not in host memory"):
        blend(*inputs, outputs=[Described((2, 2), F32)], steps=["tiling"])


def test_two_lists_and_a_list_of_numbers(lerp):
    shapes, weights = [(3, 5), (0,), (20_000,), ()], (0.5, 9, -2, 0.25)
    xs, ends = ([values(*each, dtype=F16) for each in shapes] for _ in range(2))
    done = lerp(xs, ends, outputs=[open_list(4)], weights=weights)
    expected = [
        np.asarray(x + F16(weight) * (end - x))
        for x, end, weight in zip(xs, ends, weights, strict=True)
    ]
    assert_all_equal(done.outputs[0], expected)
    assert done.blocks > 1 and done.schedule_mode == 1


def test_the_table_is_sent_only_as_long_as_it_is(lerp):
    def sent(length, **given):
        xs = [values(8)] * length
        outputs, weights = [open_list(length)], (1,) * length
        return lerp(xs, xs, outputs=outputs, weights=weights, **given).tiling_bytes

    none, one, ten = map(sent, (0, 1, 10))
    assert 8 == none < one < ten < 2048
    assert sent(10, room=ten) == ten
    with pytest.raises(Refused, match="no room for the tiling data"):
        sent(10, room=ten - 8)


@pytest.mark.parametrize("step", ["shapes", "tiling"])
@pytest.mark.parametrize(
    ("xs", "ends", "results", "words"),
    [
        ([F32] * 2, [F32], 2, "`xs` and `ends` must have the same length"),
        ([F32, F16], [F32] * 2, 2, "`xs` must be at most 256 tensors of one dtype"),
        ([F32] * 257, [F32], 2, "`xs` must be at most 256 tensors"),
        ([F32] * 2, [F32] * 2, 1, "`ys`.* length"),
        ([F32] * 2, [F32] * 2, 3, "`ys`.* length"),
    ],
)
def test_a_bad_list_is_refused_by_name(lerp, step, xs, ends, results, words):
    *inputs, ys = (
        [Described((4,), dtype) for dtype in dtypes]
        for dtypes in (xs, ends, [F32] * results)
    )
    with pytest.raises(Refused, match=words):
        lerp(*inputs, outputs=[ys], steps=[step], weights=(1, 1))


def test_an_output_after_a_list_is_found():
    unit = node(source("foreach_unit"), "custom-op", A2)
    xs = [values(5), values(3, 4000), values(1, 2)]
    ys, total = unit(xs, outputs=[open_list(3), Described()]).outputs
    for x, y in zip(xs, ys, strict=True):
        np.testing.assert_allclose(y, x / np.linalg.norm(x.astype(float)), rtol=1e-5)
    assert_all_equal([total], [np.array(sum(x.sum() for x in xs))])
    shapes = inferred(unit, [(-2,), (3, -1)], outputs=[open_list(2), Described()])
    assert shapes == [[(-2,), (3, -1)], ()]


def test_an_attribute_gives_a_list_its_length(cut):
    x = values(3, 10)
    done = cut(x, outputs=[open_list(3)], sizes=(4, 0, 5), axis=-1)
    assert_all_equal(done.outputs[0], np.split(x, [4, 4, 9], 1)[:3])
    for shape, pieces in [
        ((-1, 10), [(-1, 4), (-1, 5)]),
        ((3, -1), [(3, -1), (3, -1)]),
        ((-2,), [(-2,), (-2,)]),
    ]:
        found = inferred(cut, shape, outputs=[open_list(2)], sizes=(4, 5), axis=1)
        assert found == [pieces]


def test_a_list_is_updated_in_place():
    scale = node(source("foreach_scale"), "custom-op", A2)
    xs = [values(7, dtype=F16), values(2, 300, dtype=F16)]
    done = scale(xs, np.array(-3, F16), outputs=[open_list(2)])
    assert_all_equal(done.outputs[0], [x * F16(-3) for x in xs])
    # An empty list has no dtype, and takes the number's.
    assert scale([], np.array(2, F32), outputs=[[]]).outputs == [[]]


def test_only_the_rows_of_dtypes_are_taken():
    widen = node(source("widen"), "custom-op", A2)
    x, shift = values(40, dtype=F16), np.arange(40, dtype=np.int8)
    assert_all_equal(widen(x, shift).outputs, [x.astype(F32) + shift])
    with pytest.raises(Refused, match="combination of dtypes"):
        widen(x, shift.astype(np.int32))


@pytest.mark.parametrize("axis", [None, np.array([1]), np.array([-1], np.int32)])
def test_loops_and_lists_shape_the_outputs(regroup, axis):
    x = values(12, 20)
    y, z = regroup(x, axis, tail=(5, 2), halvings=(2,)).outputs
    assert_all_equal(
        [y, z], [x.reshape(-1, 5, 2), x.ravel()[: 3 if axis is None else 5]]
    )


def test_inference_stops_where_an_unknown_decides(regroup):
    given = {"tail": (5, 2), "halvings": (2,)}
    computed = Described((1,), np.int64)
    assert inferred(regroup, (12, 20), computed, **given) == [(24, 5, 2), (-2,)]
    assert inferred(regroup, (-1, 20), None, **given) == [(-1, 5, 2), (-2,)]
    assert inferred(regroup, (-2,), None, **given) == [(-1, 5, 2), (-2,)]
    with pytest.raises(Refused, match="`halvings` must fit int32"):
        inferred(regroup, (12, 20), None, halvings=(2**31,))


def test_the_definition_and_the_prototype_declare_each_kind():
    files = texts(exported(source("blend"), "ops-math", "--soc", A2))
    definition, prototype = (
        "".join(tokens(files[path]))
        for path in ("op_host/blend_def.cpp", "op_graph/blend_proto.h")
    )
    for words in [
        'Input("bias").ParamType(OPTIONAL)',
        '.Scalar().To("x");this->Input("borders")',
        '.ValueDepend(OPTIONAL);this->Output("y")',
        'Attr("mode").AttrType(OPTIONAL).String("clip")',
        'Attr("order").AttrType(OPTIONAL).ListInt({1,0})',
        'Attr("scale").AttrType(OPTIONAL).ListFloat({})',
    ]:
        assert words in definition
    assert ".OPTIONAL_INPUT(bias," in prototype
    assert '.ATTR(mode,String,"clip").ATTR(order,ListInt,{1,0})' in prototype
    assert "ACLNNTYPE aclnn_inner" in files["CMakeLists.txt"]
    assert "aclnnBlendForwardGetWorkspaceSize" in files["docs/aclnnBlendForward.md"]
    assert "' or '" not in files["README.md"]


def test_a_list_is_dynamic_and_its_table_is_never_compiled_in():
    folder = exported(source("foreach_lerp"), "custom-op", "--soc", A2)
    host = "".join(tokens(texts(folder)["op_host/foreach_lerp.cpp"]))
    assert host.count(".ParamType(DYNAMIC)") == 3
    assert 'Attr("weights").AttrType(REQUIRED).ListFloat()' in host
    assert "DynamicCompileStaticFlag(false)" in host
    program = load(source("foreach_lerp"), A2).program
    assert keys_of_each_build(folder, program) == [{0, 1}, {0, 2}]
    (call,) = json.loads(texts(folder)["examples/foreach_lerp_singleop.json"])
    (weights,) = call["attr"]
    assert weights["type"] == "list_float"
    assert [each["dynamic_input"] for each in call["input_desc"]] == sorted(
        ["xs", "ends"] * len(weights["value"]), reverse=True
    )


@pytest.mark.parametrize(
    ("name", "kind"), [("blend", "ops-math"), ("cut", "custom-op")]
)
def test_the_example_passes(name, kind):
    folder = exported(source(name), kind, "--soc", A2)
    example = folder / f"examples/test_aclnn_{name}.cpp"
    done = run(build(example, "--with", source(name), "--soc", A2))
    assert done.returncode == 0 and done.stdout.endswith(": passed\n"), done.stderr


def test_the_exported_test_of_a_table_passes(tmp_path):
    folder = exported(source("foreach_scale"), "ops-math", "--soc", A2)
    write(tmp_path / "gtest/gtest.h", f'#include "{HERE}/tiling_frame.h"')
    for header in ("tiling_case_executor.h", "tiling_context_faker.h"):
        write(tmp_path / header, "")
    sources = (
        folder / "tests/ut/op_host/test_foreach_scale_tiling.cpp",
        folder / "op_host/foreach_scale_tiling.cpp",
    )
    done = run(build(*sources, "-I", tmp_path, "--soc", A2))
    assert done.returncode == 0 and done.stdout.endswith(" passed"), done.stdout


def test_an_edited_op_api_still_has_the_functions_that_it_calls(tmp_path):
    arguments = "export", own("regroup"), "--as", "ops-math", "-o", tmp_path
    cli(*arguments)
    api = tmp_path / "op_api/aclnn_regrouped.cpp"
    write(api, api.read_text("utf-8") + "// Edited.\n")
    assert "it is kept, with aclnn_inner" in cli(*arguments).stderr
    assert "ACLNNTYPE aclnn_inner" in texts(tmp_path)["CMakeLists.txt"]


def test_a_renamed_api_passes_its_arguments_to_the_generated_one(tmp_path):
    folder = exported(own("regroup"), "custom-op", "--soc", A2)
    generated = write(tmp_path / "generated.cpp", GENERATED)
    api = folder / "op_api"
    program = build(generated, api / "aclnn_regrouped.cpp", "-I", api)
    assert run(program).stdout == "1 2 0 3 4 5 6 7\n1 2 3 4\n"
    assert "aclnn_regrouped.h TYPE ACLNN" in texts(folder)["op_host/CMakeLists.txt"]


# Stands for the toolkit's functions, and shows what they are given.
GENERATED = r"""
#include <cstdio>
#include "aclnn_regrouped.h"
using Word = unsigned long;
extern "C" int aclnnRegroupGetWorkspaceSize(
    Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h)
{
    return std::printf("%lu %lu %lu %lu %lu %lu %lu %lu\n", a, b, c, d, e, f, g, h);
}
extern "C" int aclnnRegroup(Word a, Word b, Word c, Word d)
{
    return std::printf("%lu %lu %lu %lu\n", a, b, c, d);
}
int main()
{
    aclnnRegroupedGetWorkspaceSize((aclTensor*)1, (aclIntArray*)2, (aclIntArray*)3,
        (aclTensor*)4, (aclTensor*)5, (uint64_t*)6, (aclOpExecutor**)7);
    aclnnRegrouped((void*)1, 2, (aclOpExecutor*)3, (aclrtStream)4);
}
"""


@pytest.mark.parametrize(
    ("name", "kind", "words"),
    [
        ("take_first", "ops-math", "aclnn passes `count` as an array of int64"),
        ("twice", "custom-op", "aclnnKlTwice needs a header of the same name"),
    ],
)
def test_what_a_layout_cannot_hold_is_refused(name, kind, words, tmp_path):
    done = cli("export", own(name), "--as", kind, "-o", tmp_path / "out", status=1)
    assert words in done.stderr
    assert not (tmp_path / "out").exists()


def test_a_length_that_depends_on_the_data_is_reported_as_cann_has_it():
    positive = node(
        f"{HERE.parent}/lowering/selection_operators.py:positive", "ops-math", A2
    )
    x = np.array([[1, -2, 0], [0, 5, 6]], F32)
    assert inferred(positive, (2, 3)) == [(-1,), (-1,)]
    for shape, most in [((2, 3), (6,)), ((-1, 3), (-1,)), ((-2,), (-1,))]:
        made = positive(Described(shape, F32), steps=("dtypes", "ranges")).outputs
        assert [each.shape for each in made] == [most, most]
    assert positive(x, steps=("dtypes", "shapes", "tiling")).blocks == 1
    done = positive(x, steps=("dtypes", "ranges", "tiling", "launch"))
    assert [words[:2] for words in done.reported] == [[2**31 + 1, 3], [2**31 + 1, 4]]
    assert_all_equal(
        [done.outputs[0][:3], done.outputs[1][:4]], [x[x > 0], np.flatnonzero(x)]
    )
    with pytest.raises(Refused, match="`y` does not have the shape"):
        positive(
            x,
            outputs=[Described((3,), F32), Described((6,), np.int64)],
            steps=["tiling"],
        )
