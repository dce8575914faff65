"""An output whose length depends on the data, by each route."""

from ctypes import POINTER, byref, c_int64, c_uint64
from pathlib import Path

import numpy as np
import pytest

import dslc
from dslc.testing import cases
from dslc.testing.running import run_case
from support.aclnn import INVALID, Tensor, api, message, simulator_library, zeros
from support.operators import cli, cli_json, load, write

FILE = Path(__file__).parents[1] / "lowering/selection_operators.py"
POSITIVE = f"{FILE}:positive"
X = np.array([[1, -2, 0], [0, 5, 6]], "f4")


def test_a_given_output_has_room_for_all_and_its_head_is_returned():
    room = np.full(6, 9, "f4"), np.full(6, 9)
    y, places = load(POSITIVE)(X, out=room)
    assert y.tolist() == [1, 5, 6] and places.tolist() == [0, 1, 4, 5]
    assert y.base is room[0] and room[0].tolist() == [1, 5, 6, 0, 0, 0]
    with pytest.raises(dslc.ArgumentError, match=r"shape \(3,\), but must be \(6,\)"):
        load(POSITIVE)(X, y=y)


def test_in_place_is_refused():
    x = X.flatten()
    with pytest.raises(dslc.ArgumentError, match="`x` and `y` overlap"):
        load(POSITIVE)(x, y=x)


@pytest.mark.parametrize(
    "kept, problem",
    [
        (lambda x: x > 0, None),
        (lambda x: x > -9, "and should have 500"),
        (lambda x: x > (0 if x.dtype == np.float32 else 0.5), None),  # a close call
    ],
)
def test_the_kit_judges_the_length(kept, problem):
    tensors = {
        "x": cases.Tensor("float32", shape=(500,)),
        "y": cases.Tensor("float32"),
        "places": cases.Tensor("int64"),
    }
    outcome = run_case(
        load(POSITIVE),
        lambda x: (x[kept(x)], np.flatnonzero(x)),
        cases.Case(scalars={}, tensors=tensors),
        "auto",
    )
    assert outcome.problem.endswith(problem) if problem else outcome.passed


def test_device_arrays_give_device_arrays():
    y, places = load(POSITIVE)(dslc.to_device(X, "sim"))
    assert y.numpy().tolist() == [1, 5, 6] and places.shape == (4,)


def shape_of(tensor):
    extents, rank = POINTER(c_int64)(), c_uint64()
    assert simulator_library().aclGetViewShape(tensor, byref(extents), byref(rank)) == 0
    return extents[: rank.value]


def test_aclnn_gives_the_callers_tensors_their_true_shapes():
    room = np.zeros(12, "f4")
    y, places = Tensor(room, room[::2]), zeros(6, dtype=np.int64)
    assert api(POSITIVE)(Tensor(X), y, places) == 0
    assert shape_of(y) == [3] and y.numpy()[:6:2].tolist() == [1, 5, 6]
    assert shape_of(places) == [4] and places.numpy()[:4].tolist() == [0, 1, 4, 5]
    assert api(POSITIVE)(Tensor(X), y, places) == INVALID
    assert "`y` has shape [3], but must be [6]" in message()


def test_pytorch_sees_a_size_that_depends_on_the_data():
    torch = pytest.importorskip("torch")
    positive, x = dslc.torch.register(load(POSITIVE)), torch.from_numpy(X)
    torch.library.opcheck(positive, (x,), test_utils=("test_schema", "test_faketensor"))
    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True):
        doubled = torch.compile(
            lambda x: positive(x)[0] * 2, backend="eager", fullgraph=True
        )
        for each in (x, -x):
            assert doubled(each).equal(each[each > 0] * 2)
    assert load(POSITIVE)(x, y=torch.empty(6))[0].tolist() == [1, 5, 6]


def test_the_command_line_reports_the_true_shape_and_a_wrong_one(tmp_path):
    np.save(tmp_path / "x.npy", X)
    given = f"x={tmp_path}/x.npy", "--backend", "sim"
    outputs = cli_json("run", POSITIVE, *given)["outputs"]
    assert [(each["shape"], each["passed"]) for each in outputs] == [
        ([3], True),
        ([4], True),
    ]
    text = FILE.read_text().replace("lambda x: (x[x > 0]", "lambda x: (x[x >= 0]")
    wrong = write(tmp_path / FILE.name, text)
    printed = cli("run", f"{wrong}:positive", *given, status=1).stdout
    assert "y: float32[3] is WRONG: its shape should be [5]" in printed
