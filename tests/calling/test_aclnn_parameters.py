"""Strings, arrays, scalars, lists and null in aclnn's functions."""

import re
from ctypes import byref, c_int64, c_size_t, c_uint64, c_void_p
from pathlib import Path

import numpy as np
import pytest

import dslc
from dslc.arrays import numpy_dtype
from dslc.lowering.dtypes import BY_NAME
from dslc.lowering.emit.aclnn import first_phase_parameters, header_name
from support.aclnn import (
    INVALID,
    NULL,
    Tensor,
    api,
    message,
    numbers,
    simulator_library,
    zeros,
)
from support.operators import load

HERE = Path(__file__).parent
OPERATORS = HERE.parent / "lowering" / "parameter_operators.py"
GROW = f"{HERE}/calling_operators.py:grow"


def created(kind, values, argument):
    create = simulator_library()[f"aclCreate{kind}"]
    create.restype = c_void_p
    return c_void_p(create(c_void_p(values.ctypes.data), argument))


def array(kind, items):
    dtype = {"Int": np.int64, "Float": np.float32, "Bool": np.bool_}[kind]
    return created(f"{kind}Array", np.array(items, dtype), c_uint64(len(items)))


def scalar(value, dtype="float32"):
    return created("Scalar", np.array(value, numpy_dtype(dtype)), BY_NAME[dtype].acl)


def listed(tensors):
    pointers = [each._as_parameter_.value if each else 0 for each in tensors]
    handle = created(
        "TensorList", np.array(pointers, np.uint64), c_uint64(len(pointers))
    )
    handle.tensors = tensors  # which own the memory
    return handle


def blend(dtype=np.float32, **changed):
    arguments = {
        "x": Tensor(numbers(2, 3, dtype=dtype)),
        "bias": None,
        "fill": scalar(2),
        "borders": array("Int", [0, 0]),
        **dict.fromkeys(("mode", "order", "gains", "flips", "scale")),
        "y": zeros(3, 2, dtype=dtype),
    }
    return "blend", arguments | changed


def lerp(**changed):
    arguments = {
        "xs": listed([zeros(2), zeros(3)]),
        "ends": listed([zeros(2), zeros(3)]),
        "weights": array("Float", [1, 1]),
        "ys": listed([zeros(2), zeros(3)]),
    }
    return "foreach_lerp", arguments | changed


def test_the_prototypes_have_the_generator_s_types():
    def types(name):
        spelt = first_phase_parameters(load(f"{OPERATORS}:{name}").program)
        return [each.rpartition(" ")[0] for each in spelt[:-2]]

    assert types("blend") == [
        *("const aclTensor*", "const aclTensor*", "const aclScalar*"),
        *("const aclIntArray*", "char*", "const aclIntArray*", "const aclFloatArray*"),
        *("const aclBoolArray*", "const aclFloatArray*", "const aclTensor*"),
    ]
    assert types("cut")[-1] == "const aclTensorList*"
    assert types("foreach_scale") == ["aclTensorList*", "const aclScalar*"]
    assert header_name(load(f"{OPERATORS}:blend").program) == "aclnn_blend_forward.h"


def refused_calls():
    yield blend(mode=b"clap"), INVALID, "`mode` must be 'keep'"
    yield blend(mode=b""), INVALID, "`mode` must be 'keep'"
    yield blend(borders=array("Int", [1])), INVALID, "`borders` must have 2 items"
    yield blend(order=array("Int", [])), INVALID, "`order` must name each axis"
    yield blend(scale=array("Float", [1, 2])), INVALID, "`scale` must have one item"
    yield blend(flips=array("Bool", [0] * 257)), INVALID, "`flips` has 257 items"
    yield blend(bias=zeros(2, dtype=np.float16)), INVALID, "`bias` is float16"
    for name in ("x", "fill", "borders", "y"):
        yield blend(**{name: None}), NULL, f"`{name}` is null"
    for name in ("xs", "weights", "ys"):
        yield lerp(**{name: None}), NULL, f"`{name}` is null"
    yield lerp(ends=listed([zeros(2)])), INVALID, "`xs` and `ends` must have the same"
    yield lerp(weights=array("Float", [1])), INVALID, "`xs` and `weights` must have"
    yield lerp(
        ys=listed([zeros(2)])
    ), INVALID, "`ys` has length 1, but must have length 2"
    yield lerp(ys=listed([zeros(2), zeros(4)])), INVALID, "`ys[1]` has shape [4], but"
    yield lerp(ends=listed([zeros(2), None])), NULL, "`ends[1]` is null"
    yield lerp(xs=listed([zeros(2)] * 257)), INVALID, "`xs` has 257 items"
    mixed = listed([zeros(2), zeros(3, dtype=np.float16)])
    yield lerp(xs=mixed), INVALID, "the tensors of `xs` must have one dtype"
    alike = listed([zeros(2), zeros(2)])
    twice = lerp(xs=alike, ends=alike, ys=listed([zeros(2)] * 2))
    yield twice, INVALID, "overlap"


def test_a_refusal_names_the_parameter_and_makes_no_executor():
    for (name, arguments), expected, words in refused_calls():
        status, _, executor = api(f"{OPERATORS}:{name}").plan(*arguments.values())
        assert (status, executor.value) == (expected, None), words
        assert re.search(re.escape(words), message())


@pytest.mark.parametrize(
    ("value", "given"),
    [
        (0.1, "float32"),
        (1 + 2**-11 + 2**-40, "float64"),  # by way of float32 it would be a tie
        (-70000, "int64"),
        (3, "uint8"),
        (True, "bool"),
        (0.3, "bfloat16"),
        (2.5 + 1j, "complex64"),
    ],
)
@pytest.mark.filterwarnings("ignore:overflow encountered in cast")
def test_a_scalar_takes_the_dtype_of_its_row(value, given):
    _, arguments = blend(np.float16, fill=scalar(value, given), mode=b"fill")
    assert api(f"{OPERATORS}:blend")(*arguments.values()) == 0
    expected = np.float16(complex(np.array(value, numpy_dtype(given)).item()).real)
    assert (arguments["y"].numpy() == expected).all()


def test_integer_scalars_and_an_optional_number():
    def grow(fill, least, shape, margins=(1,), layout=None):
        y = zeros(*shape)
        status = api(GROW)(zeros(2), array("Int", margins), fill, least, layout, y)
        return message() if status else set(y.numpy().flat)

    assert grow(None, None, (3, 4)) == {-1}
    assert grow(scalar(-7.9), array("Int", []), (3, 4)) == {-7}
    assert grow(scalar(200, "int32"), array("Int", [5]), (3, 8)) == {200 - 256}
    assert grow(None, None, (3, 4), layout="行".encode()) == {-1}
    for beyond in (128, np.nan):
        assert "`fill` is" in grow(scalar(beyond), None, (3, 4))
    assert "`least` must fit int32" in grow(None, array("Int", [2**31]), (3, 4))
    assert "`margins` must have items that fit" in grow(None, None, (3, 4), [2**32])


@pytest.mark.parametrize("count", [0, 256])
def test_the_shortest_and_the_longest_list(count):
    memory = np.zeros((256, 3, 2), np.float32) + numbers(256, 1, 1)
    shared = dslc.to_device(memory, "sim")
    views = [Tensor(memory, each[:, 0], memory=shared) for each in memory[:count]]
    assert api(f"{OPERATORS}:foreach_scale")(listed(views), scalar(2)) == 0
    memory[:count, :, 0] *= 2
    assert np.array_equal(Tensor(memory, memory=shared).numpy(), memory)


def test_a_repeatable_executor_outlives_its_arguments_and_takes_new_addresses():
    library, cut = simulator_library(), api(f"{OPERATORS}:cut")
    x, sizes, ys = (
        Tensor(numbers(5)),
        array("Int", [2, 3]),
        listed([zeros(2), zeros(3)]),
    )
    status, size, executor = cut.plan(x, sizes, c_int64(0), ys)
    assert status == 0 == library.aclSetAclOpExecutorRepeatable(executor)
    assert library.aclDestroyIntArray(sizes) == 0

    def move(function, *indices, to, handle=ys):
        places = map(c_size_t, indices)
        return library[function](executor, *places, handle, c_void_p(to.memory.pointer))

    for function, index in (("DynamicOutput", 0), ("Dynamic", 1)):
        other = zeros(3)
        assert move(f"aclSet{function}TensorAddr", index, 1, to=other) == 0
        assert cut.run(size, executor) == 0 and other.numpy().tolist() == [2, 3, 4]
    other = zeros(3)
    assert move("aclSetTensorAddr", 2, to=other, handle=ys.tensors[1]) == 0
    assert cut.run(size, executor) == 0 and other.numpy().tolist() == [2, 3, 4]
    assert move("aclSetDynamicOutputTensorAddr", 0, 2, to=other) == INVALID
    assert move("aclSetDynamicInputTensorAddr", 1, 0, to=other) == INVALID
    assert library.aclDestroyAclOpExecutor(executor) == 0


def test_a_launch_that_the_tiling_refuses_has_a_status():
    """In place, a transpose would read what it has stored."""
    library, function = simulator_library(), api(f"{OPERATORS}:blend")
    _, arguments = blend(x=Tensor(numbers(3, 3)), y=zeros(3, 3))
    _, size, executor = function.plan(*arguments.values())
    address = c_void_p(arguments["x"].memory.pointer)
    move = library.aclSetTensorAddr
    for index, name in ((1, "bias"), (2, "fill"), (3, "borders")):
        assert move(executor, c_size_t(index), arguments["y"], address) == INVALID
        assert f"`{name}` has no such tensor" in message()
    assert move(executor, c_size_t(4), arguments["y"], address) == 0
    assert function.run(size, executor) == INVALID
    assert "`x` and `y` overlap" in message()


def test_sizes_and_null():
    library, size = simulator_library(), c_uint64()
    for kind in ("IntArray", "FloatArray", "BoolArray", "TensorList"):
        get_size, destroy = library[f"aclGet{kind}Size"], library[f"aclDestroy{kind}"]
        is_list = kind == "TensorList"
        made = listed([zeros(1), None]) if is_list else array(kind[:-5], [1, 0])
        assert (get_size(made, byref(size)), size.value) == (0, 2)
        assert get_size(made, None) == get_size(None, byref(size)) == NULL
        assert destroy(made) == destroy(None) == 0
    assert library.aclCreateScalar(None, 0) == 0
