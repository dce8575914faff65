"""Strings, lists, absent values and lists of tensors in dslc.torch."""

import functools
from pathlib import Path

import pytest

import dslc
from dslc.calling.abi import EntryPoint
from support.operators import load

torch = pytest.importorskip("torch")

HERE = Path(__file__).parent
OPERATORS = HERE.parent / "lowering" / "parameter_operators.py"
X = torch.arange(24.0).reshape(4, 6)


@functools.cache
def op(name):
    file = HERE / "calling_operators.py" if name == "grow" else OPERATORS
    return dslc.torch.register(load(f"{file}:{name}"), name=f"own_{name}")


def counting_graphs(function):
    graphs = []

    def backend(graph, inputs):
        graphs.append(graph)
        return graph

    torch.compiler.reset()
    return (
        torch.compile(function, fullgraph=True, dynamic=True, backend=backend),
        graphs,
    )


def test_schemas():
    def schema(name):
        return str(op(name).default._schema).removeprefix(f"dslc::own_{name}")

    assert schema("blend") == (
        '(Tensor x, Tensor? bias, Scalar fill, SymInt[] borders, *, str mode="clip", '
        "SymInt[] order=[1, 0], float[]? gains=None, bool[] flips=[], "
        "float? scale=None) -> Tensor"
    )
    assert schema("foreach_scale") == "(Tensor(a0!)[] xs, Scalar by) -> ()"
    assert schema("foreach_unit") == "(Tensor[] xs) -> (Tensor[], Tensor)"
    assert schema("grow") == (
        "(Tensor x, SymInt[] margins, Scalar? fill=None, *, SymInt? least=None, "
        "str? layout=None) -> Tensor"
    )


def test_none_is_absent_where_it_may_be_and_otherwise_the_default():
    assert op("grow")(X, [1, 0]).equal(torch.full((5, 6, 4), -1.0))
    assert op("grow")(X, [1, 0], 7, least=0).equal(torch.full((5, 6, 1), 7.0))
    assert op("grow")(X, [1, 0], layout=None).shape == (5, 6, 4)


def test_empty_lists():
    assert op("cut")(X, sizes=[]) == []
    assert op("foreach_lerp")([], [], weights=[]) == []


@pytest.mark.parametrize(
    ("name", "arguments", "keywords"),
    [
        ("blend", (X, None, 3, [1, 2]), {"flips": [True], "scale": 2.0}),
        ("blend", (X, X[0], 0.5, [0, 1]), {"order": [0, 1], "mode": "keep"}),
        ("cut", (X,), {"sizes": [1, 0, 3], "axis": -1}),
        ("foreach_unit", ([X, X.t(), X[1]],), {}),
        ("foreach_scale", ([X.clone(), X.clone().t()], 2.0), {}),
        ("grow", (X, [2, -1], 5), {"layout": "flat", "least": 9}),
    ],
)
def test_opcheck(name, arguments, keywords):
    results = torch.library.opcheck(op(name).default, arguments, keywords)
    assert set(results.values()) == {"SUCCESS"}


def test_one_graph_serves_every_size():
    blend, cut, grow, lerp = map(op, ("blend", "cut", "grow", "foreach_lerp"))

    def function(x):
        left, right = cut(x, sizes=[2, x.shape[1] - 2], axis=1)
        halves = lerp([left, right], [2 * left, 3 * right], weights=[0.5, 0.5])
        kept = blend(halves[1], None, 0, [1, 0], flips=[False, True])
        filled = grow(x, [1, x.shape[0]], 3, layout="flat")
        return kept.reshape(kept.shape[0] * kept.shape[1]), torch.ones(filled.shape)

    compiled, graphs = counting_graphs(function)
    for rows, columns in ((4, 9), (7, 50), (3, 11)):
        x = torch.arange(1.0 * rows * columns).reshape(rows, columns)
        kept, ones = compiled(x)
        assert kept.equal((2 * x[:, 3:].t().flip(1)).flatten())
        assert ones.shape == ((rows + 1) * (columns + rows), 4)
    assert len(graphs) == 1


def test_a_loop_over_a_size_is_guarded():
    grow = op("grow")
    compiled, graphs = counting_graphs(
        lambda x: torch.ones(grow(x, [0], least=x.shape[0]).shape)
    )
    for size, power in ((5, 8), (7, 8), (9, 16)):
        assert compiled(torch.ones(size)).shape == (size, power)
    assert len(graphs) == 2


def test_the_longest_list_on_symbolic_sizes():
    from torch._subclasses import FakeTensorMode
    from torch.fx.experimental.symbolic_shapes import ShapeEnv

    x = FakeTensorMode(shape_env=ShapeEnv()).from_tensor(torch.empty(1, 5))
    pieces = op("cut")(x, sizes=[0] * 255 + [1])
    assert len(pieces) == 256 and pieces[-1].shape[0] == 1
    assert pieces[-1].shape[1].node.expr == x.shape[1].node.expr
    assert x.shape[1].node.expr.is_symbol


@pytest.mark.parametrize(
    ("name", "arguments", "keywords", "words"),
    [
        ("blend", (X, None, 0, [0, 0]), {"mode": "clap"}, "`mode` must be 'keep', "),
        ("blend", (X, None, 0, [0]), {}, "`borders` must have 2 items"),
        ("blend", (None, X, 0, [0, 0]), {}, "`x` must be a tensor, not None"),
        (
            "foreach_lerp",
            ([X, X], [X]),
            {"weights": [1.0, 1.0]},
            "`xs` and `ends` must",
        ),
        (
            "foreach_scale",
            ([X, X.half()], 2),
            {},
            "tensors of `xs` must have one dtype",
        ),
        ("foreach_scale", ([X, X], 2), {}, "overlap"),
        ("foreach_unit", ([X, X.to("meta")],), {}, r"`xs\[1\]` is on meta"),
    ],
)
def test_a_refusal_names_the_parameter(name, arguments, keywords, words, monkeypatch):
    monkeypatch.setattr(EntryPoint, "launch", lambda *_: pytest.fail("launched"))
    with pytest.raises(dslc.ArgumentError, match=words):
        op(name)(*arguments, **keywords)
    if words != "overlap":  # fake tensors have no addresses
        compiled, _ = counting_graphs(lambda *given: op_(*given, **keywords))
        op_ = op(name)
        with pytest.raises(RuntimeError, match=words.replace("'", ".{1,2}")):
            compiled(*arguments)
