"""dslc.torch: schemas, results, fake kernels, and torch.compile."""

import functools
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dslc
from support.cann import simulating_cann
from support.docs import examples
from support.operators import load, write

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.filterwarnings("ignore:ComplexHalf support is experimental")

HERE = Path(__file__).parent
OWN = ("scale_rows", "head", "shapes")


def loaded(name):
    return load(f"{HERE}/calling_operators.py:{name}" if name in OWN else name)


@functools.cache
def op(name):
    return dslc.torch.register(loaded(name))


def randn(*shape, dtype=torch.float32):
    wide = torch.complex64 if dtype.is_complex else torch.float32
    generator = torch.Generator().manual_seed(len(shape) + sum(shape))
    return torch.randn(shape, dtype=wide, generator=generator).to(dtype)


def bits(tensor):
    return tensor.view({2: torch.int16, 4: torch.int32}[tensor.element_size()])


@pytest.mark.parametrize("dtype", [torch.complex32, torch.complex64])
def test_real_equals_torch_real(dtype):
    x = randn(7, 300, dtype=dtype)
    x[0, :3] = torch.tensor([float("nan"), -0.0, float("inf")])
    for view in (x, x.t(), x[1::2, 5:], x[:1].expand(3, -1), x[2, 3], x[:0], x.conj()):
        y = op("real")(view)
        assert y.is_contiguous() and y.dtype == dtype.to_real()
        assert bits(y).equal(bits(torch.real(view)))


def test_lazy_conjugates_and_negatives_are_resolved():
    x = randn(50, dtype=torch.complex64)
    assert op("add")(x, x.conj()).equal(x + x.conj())
    negative = x.conj().imag
    assert negative.is_neg() and op("real")(negative).equal(-x.imag)


def test_bfloat16_and_broadcasting():
    x, y = randn(5, 1, 33, dtype=torch.bfloat16), randn(4, 1, dtype=torch.bfloat16)
    assert op("add")(x, y).equal(x + y)
    torch.testing.assert_close(op("softmax")(x), torch.softmax(x, -1))


def test_attributes_several_outputs_and_an_update():
    assert str(op("scale_rows").default._schema) == (
        "dslc::scale_rows(Tensor x, Tensor(a1!) total, *, float factor, "
        "SymInt shift=0, bool negate=False) -> (Tensor, Tensor)"
    )
    x, total = torch.arange(12.0).reshape(3, 4), torch.ones(4, 3)
    scaled, sums = op("scale_rows")(x, total.t(), factor=2, shift=3, negate=True)
    assert scaled.equal(-2 * x + 3.5) and sums.equal(x.sum(1))
    assert total.equal(1 + x.t())


def test_a_default_that_a_schema_cannot_spell():
    x = torch.tensor([1.0, float("inf")])
    assert op("head")(x, count=2).equal(x)
    assert op("head")(x, count=2, limit=3.0).tolist() == [1, 3]


def test_dtype_chooses_among_outputs(tmp_path):
    source = """
    from typing import TypeVar
    import dslc.dsl as dl
    U = TypeVar("U", dl.bfloat16, dl.int32)

    @dl.operator("Narrow")
    def 收窄(输入: dl.In[dl.float32], y: dl.Out[U], 倍数: float = 1e-06) -> None:
        for tile in dl.tiles(y):
            y[tile] = (输入[tile] * 倍数).astype(U)
    """
    operator = load(write(tmp_path / "narrow.py", source))
    with pytest.raises(dslc.ArgumentError, match="pass name="):
        dslc.torch.register(operator)
    narrow, x = dslc.torch.register(operator, name="narrow"), randn(40) * 1e8
    assert narrow is torch.ops.dslc.narrow
    for dtype in (torch.bfloat16, torch.int32):
        assert narrow(x, dtype=dtype).equal((x * 1e-6).to(dtype))
        assert narrow(x.to("meta"), dtype=dtype).dtype == dtype
    with pytest.raises(dslc.ArgumentError, match="choose by dtype="):
        narrow(x)


def test_a_routine_updates_its_tensors():
    x, y = randn(10, dtype=torch.complex64), torch.zeros(5, dtype=torch.complex64)
    assert op("ccopy")(5, x, 2, y, -1) is None
    assert y.equal(x[::2].flip(0))


def test_a_second_registration_replaces_the_first():
    x = randn(9, dtype=torch.complex64)
    for name, expected in (("real", x.real), ("imag", x.imag)):
        dslc.torch.register(load(name), name="part")
        assert torch.ops.dslc.part(x).equal(expected)


@pytest.mark.parametrize("device", ["cpu", "meta"])
@pytest.mark.parametrize(
    ("name", "tensors", "message"),
    [
        ("real", [torch.zeros(2, dtype=torch.complex128)], "AI CPU"),
        ("real", [torch.zeros(2, dtype=torch.int32)], "`input` is int32, but must be"),
        ("real", [torch.zeros(2, dtype=torch.float8_e5m2)], "float8_e5m2, which dslc"),
        ("real", [torch.zeros([1] * 9)], "rank 9"),
        ("add", [torch.zeros(2), torch.zeros(3)], "must broadcast"),
    ],
)
def test_wrong_tensors(name, tensors, message, device):
    with pytest.raises(dslc.ArgumentError, match=message):
        op(name)(*(tensor.to(device) for tensor in tensors))


def test_wrong_registrations():
    with pytest.raises(dslc.ArgumentError, match=r"what dslc\.load returns"):
        dslc.torch.register("real")
    with pytest.raises(dslc.ArgumentError, match="keeps `name` for itself"):
        dslc.torch.register(load("real"), name="name")


def test_there_is_no_silent_gradient():
    y = op("real")(randn(4).requires_grad_())
    with pytest.raises(RuntimeError, match="no autograd formula"):
        y.sum().backward()


@pytest.mark.parametrize(
    ("name", "arguments", "keywords"),
    [
        ("real", [randn(3, 5, dtype=torch.complex64)], {}),
        ("real", [randn(3, 5, dtype=torch.complex32).t()], {}),
        ("real", [randn(0, 5)], {}),
        ("add", [randn(3, 1, 5), randn(4, 5)], {}),
        ("softmax", [randn(6, 17, dtype=torch.bfloat16)], {}),
        ("scale_rows", [randn(3, 4), randn(3, 4)], {"factor": 2.0}),
    ],
)
def test_opcheck(name, arguments, keywords):
    results = torch.library.opcheck(op(name).default, tuple(arguments), keywords)
    assert set(results.values()) == {"SUCCESS"}


def test_compile_with_the_default_back_end():
    real, add = op("real"), op("add")
    x = randn(4, 6, dtype=torch.complex64)
    compiled = torch.compile(lambda x: add(real(x), real(x)), fullgraph=True)
    assert compiled(x).equal(2 * x.real)


def test_one_graph_serves_every_size():
    real, add, softmax = op("real"), op("add"), op("softmax")
    graphs = []

    def backend(graph, inputs):
        graphs.append(graph)
        return graph

    @torch.compile(fullgraph=True, dynamic=True, backend=backend)
    def function(x, bias):
        y = softmax(add(real(x), bias))
        return y.reshape(y.shape[0] * y.shape[1])

    for rows, columns in ((3, 5), (7, 100), (2, 20000)):
        x, bias = randn(rows, columns, dtype=torch.complex64), randn(columns)
        expected = torch.softmax(x.real + bias, -1).flatten()
        torch.testing.assert_close(function(x, bias), expected)
    assert len(graphs) == 1


def test_a_size_that_depends_on_the_data():
    add = op("add")

    @torch.compile(fullgraph=True, backend="eager")
    def function(x):
        kept = x[x > 0]
        return add(kept, kept)

    x = randn(30)
    assert function(x).equal(2 * x[x > 0])


@settings(max_examples=40)
@given(
    traced=st.lists(st.integers(0, 7), min_size=0, max_size=5),
    mode=st.integers(0, 4),
    k=st.integers(-2, 5),
    data=st.data(),
)
def test_symbolic_shapes_are_the_tiling_s_wherever_the_guards_hold(
    traced, mode, k, data
):
    from torch._subclasses import FakeTensorMode
    from torch.fx.experimental.symbolic_shapes import ShapeEnv

    def planned(shape):
        try:
            return op("shapes")(torch.empty(shape, device="meta"), mode=mode, k=k).shape
        except dslc.ArgumentError:
            return None

    environment = ShapeEnv(duck_shape=False)
    x = FakeTensorMode(shape_env=environment).from_tensor(torch.empty(traced))
    if planned(traced) is None:
        with pytest.raises(dslc.ArgumentError):
            op("shapes")(x, mode=mode, k=k)
        return
    y = op("shapes")(x, mode=mode, k=k)
    other = [data.draw(st.integers(2, 7)) if n > 1 else n for n in traced]
    for shape in (traced, other):
        example = [torch.empty(shape)]
        if environment.evaluate_guards_for_args([x], example, ignore_static=False):
            values = environment.bind_symbols([x], example)
            found = [n if type(n) is int else n.node.expr.subs(values) for n in y.shape]
            assert tuple(found) == planned(shape)
        else:
            assert shape != traced


def test_the_npu_route_on_a_stand_in(tmp_path):
    """Shows that our side of the route holds together, and nothing about torch_npu."""
    cann = simulating_cann(tmp_path)
    settings = {
        "ASCEND_HOME_PATH": str(cann.home),
        "STAND_IN_SOC": "Ascend910B3",
        "DSLC_SIM_DEVICES": "4",
    }
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", HERE / "on_stand_in_npu.py"],
        env=os.environ | settings,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_documented_example():
    first, _ = examples("docs/calling.md")  # test_gradients.py has the second
    exec(first, {})


def test_a_plain_call_gives_tensors():
    add, x = load("add"), randn(5, 33, dtype=torch.bfloat16)
    assert add(x, x[0]).equal(x + x[0])
    out = torch.empty(33, 5, dtype=torch.bfloat16).t()
    assert add(x, x, out=out) is out and out.equal(x + x)
    assert add.plan(x.to("meta"), x.to("meta")) == add.plan(x, x)
    assert add.profile(x, x).bytes >= 2 * x.numel() * 2


def test_a_plain_call_on_lazy_views_and_in_place():
    z = randn(50, dtype=torch.complex64)
    out = torch.empty_like(z).conj()
    assert load("add")(z, z.conj(), out=out) is out and out.equal(z + z.conj())
    x, total = torch.arange(12.0).reshape(3, 4), torch.ones(3, 4)
    scaled, sums, same = loaded("scale_rows")(x, total, factor=torch.tensor(2.0))
    assert scaled.equal(2 * x + 0.5) and sums.equal(x.sum(1))
    assert same is total and total.equal(1 + x)


def test_a_plain_call_spoils_no_gradient():
    add, x, weight = load("add"), randn(4), randn(4).requires_grad_()
    with pytest.raises(dslc.ArgumentError, match="add: `x2` requires a gradient"):
        add(x, weight)
    with torch.no_grad():
        assert add(x, weight).equal(x + weight)
    loss = (x * weight).sum()
    add(x, x, out=x)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@pytest.mark.parametrize(
    ("tensor", "message"),
    [
        (torch.eye(2).to_sparse(), "`x1` is sparse"),
        (torch.eye(2, device="meta"), "on meta; move them"),
    ],
)
def test_a_plain_call_needs_memory(tensor, message):
    with pytest.raises(dslc.ArgumentError, match=message):
        load("add")(tensor, tensor)
