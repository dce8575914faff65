"""The aclnn functions on the simulator, called through their C interface."""

import ctypes
import re
from ctypes import byref, c_bool, c_double, c_int, c_int64, c_size_t, c_uint64, c_void_p
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dslc
from dslc.lowering.emit.aclnn import first_phase_parameters, snake_name
from support.aclnn import (
    FRACTAL_NZ,
    INVALID,
    ND,
    NULL,
    RUNTIME,
    Tensor,
    api,
    message,
    numbers,
    simulator_library,
    zeros,
)
from support.operators import load

OWN = Path(__file__).with_name("calling_operators.py")


@pytest.mark.parametrize("shape", [(), (0,), (3, 0, 2), (70001,), (2,) * 8])
def test_contiguous_tensors_need_no_workspace(shape):
    x = numbers(*shape, dtype=np.complex64)
    source, y = Tensor(x), zeros(*shape)
    status, size, executor = api("real").plan(source, y)
    assert (status, size) == (0, 0)
    assert api("real").run(size, executor) == 0
    np.testing.assert_array_equal(y.numpy(), x.real)


@st.composite
def views(draw, shape, dtype):
    """An array, and a view of it with that shape: sliced, reversed and transposed."""
    order = draw(st.permutations(range(len(shape))))
    steps = [draw(st.sampled_from([1, 1, 2, -1, -3])) for _ in shape]
    starts = [draw(st.integers(0, 2)) for _ in shape]
    axes = list(zip(order, starts, steps, strict=True))
    base = numbers(*(at + shape[a] * abs(step) for a, at, step in axes), dtype=dtype)
    view = base[tuple(slice(start, None) for start in starts)]
    view = view[tuple(slice(None, None, step) for step in steps)]
    return base, view.transpose(np.argsort(order))


@settings(max_examples=40)
@given(st.lists(st.integers(1, 5), min_size=1, max_size=4), st.data())
def test_views_in_and_out(shape, data):
    x_base, x = data.draw(views(shape, np.complex64))
    y_base, y = data.draw(views(shape, np.float32))
    source, target = Tensor(x_base, x), Tensor(y_base, y)
    assert api("real")(source, target) == 0
    y[...] = x.real
    np.testing.assert_array_equal(target.numpy(), y_base)  # the gaps too


def test_the_copies_of_views_are_ordered_on_the_stream():
    x, middle = numbers(4, 6), np.zeros((6, 4), np.float32)
    source, between, y = Tensor(x), Tensor(middle, middle.T), zeros(4, 6)
    assert api("real")(source, between) == 0
    assert api("real")(between, y) == 0
    assert not between.memory.numpy().any()
    np.testing.assert_array_equal(y.numpy(), x)
    np.testing.assert_array_equal(between.numpy(), x.T)


def test_an_expanded_input_and_a_transpose_in_place():
    row, y = numbers(5), zeros(3, 5)
    source = Tensor(row, np.broadcast_to(row, (3, 5)))
    assert api("real")(source, y) == 0
    np.testing.assert_array_equal(y.numpy(), [row] * 3)
    x = numbers(9, 9)
    square = Tensor(x)
    assert api("real")(Tensor(x, x.T, memory=square.memory), square) == 0
    np.testing.assert_array_equal(square.numpy(), x.T)


def test_the_signature_is_inputs_attributes_outputs():
    assert first_phase_parameters(load(f"{OWN}:scale_rows").program) == [
        *("const aclTensor* x", "aclTensor* total"),
        *("double factor", "int64_t shift", "bool negate"),
        *("const aclTensor* scaled", "const aclTensor* sums"),
        *("uint64_t* workspaceSize", "aclOpExecutor** executor"),
    ]
    names = ["Real", "ScaleRowsV2", "BNInfer", "Log1p", "Conv3D", "My_Op"]
    assert [snake_name(name) for name in names] == [
        *("real", "scale_rows_v2", "bn_infer", "log1p", "conv3_d", "my_op")
    ]


def test_attributes_several_outputs_and_an_update():
    x, base = numbers(3, 4), numbers(4, 3)
    tensors = Tensor(x), Tensor(base, base.T), zeros(3, 4), zeros(3)

    def call(shift):
        attributes = c_double(2), c_int64(shift), c_bool(True)
        return api(f"{OWN}:scale_rows")(*tensors[:2], *attributes, *tensors[2:])

    assert call(2**31) == INVALID and "`shift` must fit int32" in message()
    assert call(3) == 0
    expected = x, base + x.T, -2 * x + 3.5, x.sum(1)
    for tensor, values in zip(tensors, expected, strict=True):
        np.testing.assert_array_equal(tensor.numpy(), values)


def test_an_output_view_keeps_what_is_not_written():
    x, base = Tensor(numbers(5) + 100), numbers(10)
    y = Tensor(base, base[::2])
    assert api(f"{OWN}:head")(x, c_int64(6), c_double(np.inf), y) == INVALID
    assert re.search(r"calling_operators\.py.*requires", message())
    assert api(f"{OWN}:head")(x, c_int64(2), c_double(np.inf), y) == 0
    assert y.numpy().tolist() == [100, 1, 101, *range(3, 10)]


@pytest.mark.parametrize("count", [0, 60000])
def test_a_kernel_s_workspace_beside_a_view_s(count):
    base = np.ones(2 * count, np.float32)
    x, y = Tensor(base, base[::2]), Tensor(np.array(7, np.float32))
    assert api(f"{OWN}:total")(x, y) == 0
    assert y.numpy() == count


def refused_calls():
    x, wide = numbers(4), numbers(8)
    shared = dslc.to_device(wide, "sim")
    yield NULL, "`input` is null", None, zeros(4)
    yield NULL, "`output` is null", zeros(4, dtype=np.int8), None
    yield INVALID, "`input` is int32[4]", zeros(4, dtype=np.int32), zeros(4)
    yield INVALID, "complex128", zeros(4, dtype=complex), zeros(4, dtype=float)
    yield INVALID, "`output` is float16[4]", zeros(4), zeros(4, dtype=np.float16)
    yield INVALID, "`input` has rank 9", zeros(*[1] * 9), zeros(*[1] * 9)
    yield INVALID, "shape [2, 2], but must be [4]", zeros(4), zeros(2, 2)
    yield INVALID, "shape [1], but must be [0]", zeros(0), zeros(1)
    yield INVALID, "format 29", Tensor(x, format=FRACTAL_NZ), zeros(4)
    yield INVALID, "outside its storage", Tensor(wide, wide[::2], storage=[4]), zeros(4)
    yield INVALID, "share memory", zeros(2, 4), Tensor(x, np.broadcast_to(x, (2, 4)))
    halves = (Tensor(wide, wide[at : at + 4], memory=shared) for at in (0, 3))
    yield INVALID, "`input` and `output` overlap", *halves


def test_the_first_phase_refuses():
    for status, words, *tensors in refused_calls():
        assert api("real").plan(*tensors)[0] == status, words
        said = message()
        assert said.startswith("aclnnRealGetWorkspaceSize: ") and words in said
    x = zeros(4)
    assert api("real").first(x, x, None, byref(c_void_p())) == NULL
    assert api("real").first(x, x, byref(c_uint64()), None) == NULL
    assert api("real")(x, x) == 0
    x.numpy()


def test_the_second_phase_refuses():
    real, base = api("real"), numbers(8)
    x, y = Tensor(base, base[::2]), zeros(4)
    _, size, executor = real.plan(x, y)
    assert api(f"{OWN}:head").run(size, executor) == INVALID
    assert real.run(size - 1, executor) == INVALID and "workspace" in message()
    assert real.run(size, executor) == INVALID and "runs once" in message()
    assert real.run(size, None) == NULL
    assert real.second(None, size, real.plan(x, y)[2], None) == NULL
    assert real.run(*real.plan(x, y)[1:], stream=8) == RUNTIME
    assert simulator_library().aclSetRawTensorAddr(x, None) == 0
    assert real(x, y) == NULL and "the data of `input` is null" in message()
    assert not y.numpy().any()


def test_a_view_beyond_its_allocation_fails_on_the_stream():
    base = numbers(4000)
    x = Tensor(base, base[::1000], memory=dslc.device_empty(4, np.float32, "sim"))
    y = zeros(4)
    assert api("real")(x, y) == 0
    with pytest.raises(dslc.AclError, match="not within one live allocation"):
        y.numpy()


def test_a_repeatable_executor_takes_new_addresses():
    library, real = simulator_library(), api("real")
    x, y = Tensor(numbers(5)), zeros(5)
    _, size, executor = real.plan(x, y)
    assert library.aclSetAclOpExecutorRepeatable(executor) == 0
    assert real.run(size, executor) == 0
    other_x, other_y = Tensor(-numbers(5)), zeros(5)
    for setter, index, tensor, other, status in (
        (library.aclSetInputTensorAddr, 0, x, other_x, 0),
        (library.aclSetOutputTensorAddr, 0, y, other_y, 0),
        (library.aclSetTensorAddr, 2, y, y, INVALID),
    ):
        address = c_void_p(other.memory.pointer)
        assert setter(executor, c_size_t(index), tensor, address) == status
    assert library.aclDestroyTensor(x) == 0
    assert real.run(size, executor) == 0
    np.testing.assert_array_equal([y.numpy(), -other_y.numpy()], [numbers(5)] * 2)
    assert [library.aclDestroyAclOpExecutor(executor) for _ in "12"] == [0, INVALID]


def test_a_tensor_tells_what_it_was_given():
    library, base = simulator_library(), numbers(4, 6, dtype=np.float16)
    tensor = Tensor(base, base[1:, ::2], storage=(4, 6))
    for getter, expected in (
        (library.aclGetViewShape, [3, 3]),
        (library.aclGetViewStrides, [6, 2]),
        (library.aclGetStorageShape, [4, 6]),
    ):
        values, count = ctypes.POINTER(c_int64)(), c_uint64()
        assert getter(tensor, byref(values), byref(count)) == 0
        assert values[: count.value] == expected
    for getter, value, expected in (
        (library.aclGetViewOffset, c_int64(), 6),
        (library.aclGetDataType, c_int(), 1),
        (library.aclGetFormat, c_int(), ND),
        (library.aclGetRawTensorAddr, c_void_p(), tensor.memory.pointer),
    ):
        assert (getter(tensor, byref(value)), value.value) == (0, expected)
        assert getter(None, byref(value)) == NULL
