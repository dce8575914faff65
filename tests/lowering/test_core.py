"""The table of operations, fusion, and the verifier, each by itself."""

import attrs
import numpy as np
import pytest
from lowering_support import UNARY, load_text, operator, save

import dslc.dsl as dl
from dslc.dsl import primitives
from dslc.loading.compiling import compile_with
from dslc.loading.modules import find_entry
from dslc.lowering import dtypes
from dslc.lowering.chips import find_chip
from dslc.lowering.emit.ir_text import ir_text
from dslc.lowering.ir.instructions import FLOATS, Opcode
from dslc.lowering.ir.kernel import Axes
from dslc.lowering.ir.operations import OPERATIONS, Operation
from dslc.lowering.ir.tile import For
from dslc.lowering.passes.verify import InvalidIr, verify
from support import A2
from support.operators import cli_json

SOFTMAX = """
    e = dl.exp(x - dl.max(x, axis=1, keepdims=True))
    y.assign(e / dl.sum(e, axis=1, keepdims=True))
"""


def test_a_new_primitive_is_one_entry(tmp_path, monkeypatch, soc):
    entry = Operation("relu", 1, ("float",), Opcode("AscendC::Relu", FLOATS))
    monkeypatch.setitem(OPERATIONS, "relu", entry)

    def relu(x): ...

    relu.__module__ = primitives.__name__
    monkeypatch.setattr(dl, "relu", relu, raising=False)
    text = operator("y.assign(dl.relu(x.T) + 1)", "x: dl.In[F], y: dl.Out[F]")
    x = np.arange(-6, 6, dtype=np.float16).reshape(3, 4)
    op = load_text(tmp_path, text, soc)
    np.testing.assert_array_equal(op(x), np.maximum(x.T, 0) + 1)
    assert "dl.relu(" in op.program.staged()


def test_an_operation_with_no_rule_is_an_error():
    with pytest.raises(TypeError, match="rule"):
        Operation("relu", 1, ("float",), None)


def passes(tmp_path, body, parameters=UNARY):
    """What each pass has left, by its name."""
    found = {}
    entry = find_entry(str(save(tmp_path, operator(body, parameters))))

    def observe(step, result):
        verify(step, result)
        found.setdefault(step, []).append(result)

    compile_with(entry, find_chip(A2), observe=observe)
    return found


def outline(schedule):
    """A letter a sweep: flat, boxes, resident or streamed. A bar is a meeting."""
    letters = {"NONE": "b", "RESIDENT": "r", "STREAMED": "s"}
    return "".join(
        ("|" if each.meets else "")
        + ("f" if each.is_flat else letters[each.reduction.name])
        for each in schedule.sweeps
    )


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("y.assign(x * 2)", ["f"]),
        ("y.assign(x.T[::2] * 2)", ["b"]),
        ("y.assign((x * 2).reshape(-1, 3))", ["f"]),
        ("y.assign((x.T * 2).reshape(-1))", ["b"]),
        ("y.assign(x.T.reshape(-1) * 2)", ["b|f"]),
        ("y.assign(dl.sqrt(dl.sum(x)) + dl.max(x))", ["s|r"]),
        (SOFTMAX, ["r", "s|r|s|r|b"]),
        ("y.assign(x - dl.sum(x, axis=0))", ["r|b", "s|r|b"]),
        ("y.assign(dl.concatenate((x, x[1:] * 2)))", ["bb"]),
        ("y.assign(x)\ny[...] = dl.flip(y)", ["f|b|f"]),
    ],
)
def test_fusion(tmp_path, body, expected):
    assert [outline(each) for each in passes(tmp_path, body)["fuse"]] == expected


def test_no_code_for_shapes_that_the_checks_rule_out(tmp_path):
    parameters = "x: dl.In[f32], w: dl.In[f32], y: dl.Out[f32]"
    for check, expected in [("", "b"), ("dl.require(x.shape == w.shape)\n", "f")]:
        (schedule,) = passes(tmp_path, check + "y.assign(x * w)", parameters)["fuse"]
        assert outline(schedule) == expected


def test_a_streamed_sweep_has_a_loop_in_a_loop(tmp_path):
    nest = passes(tmp_path, "y.assign(dl.sum(x))")["tile"][0]
    lines = [line.split(" =")[0].strip() for line in ir_text(nest).splitlines()]
    loops = [line for line in lines if line.startswith(("for", "MTE"))]
    assert [line.split()[:2] for line in loops[:2]] == [
        ["for", "boxes"],
        ["for", "pieces"],
    ]
    assert [line[:4] for line in loops[2:]] == ["MTE2", "MTE3"]


def with_instructions(nest, change):
    ((walk, (phase,)),) = ((each.walk, each.body) for each in nest.body)
    phase = attrs.evolve(phase, instructions=tuple(change(list(phase.instructions))))
    return attrs.evolve(nest, body=(For(walk, (phase,)),))


def test_the_verifier_finds_what_a_pass_could_break(tmp_path):
    found = passes(tmp_path, SOFTMAX)
    (kernel,), (resident, streamed) = found["check"], found["fuse"]
    nest, (store,), (sweep,) = found["synchronise"][0], kernel.stores, resident.sweeps

    def storing(**changes):
        value = attrs.evolve(store.value, **changes)
        return attrs.evolve(kernel, stores=(attrs.evolve(store, value=value),))

    def without_last_barrier(instructions):
        return [*instructions[:-1], attrs.evolve(instructions[-1], barrier=False)]

    narrow = attrs.evolve(
        sweep, stores=(attrs.evolve(sweep.stores[0], axes=Axes.KEPT),)
    )
    unmet = tuple(attrs.evolve(each, meets=False) for each in streamed.sweeps)
    for broken, problem in [
        (storing(dtype=dtypes.INT32), "converts"),
        (storing(op=OPERATIONS["sqrt"]), "takes 1 operands"),
        (storing(op=OPERATIONS["and"]), "does not take float32"),
        (attrs.evolve(resident, sweeps=(narrow,)), "lacks an axis"),
        (attrs.evolve(streamed, sweeps=unmet), "read before it is there"),
        (with_instructions(nest, lambda each: each[1:]), "reads nothing"),
        (with_instructions(nest, without_last_barrier), "barrier is missing"),
        (attrs.evolve(nest, allocations=nest.allocations[1:]), "has no place"),
    ]:
        with pytest.raises(InvalidIr, match=problem):
            verify("a pass", broken)


def test_dump_ir_prints_every_pass_and_writes_nothing(tmp_path, monkeypatch):
    source = save(tmp_path, operator(SOFTMAX))
    monkeypatch.chdir(tmp_path)
    dumped = cli_json("compile", source, "--dump-ir")["passes"]
    steps = ["check", "fuse", "tile", "make_chains"]
    steps += ["allocate", "separate_banks", "synchronise"]
    assert list(dict.fromkeys(each["pass"] for each in dumped)) == steps
    assert "= exp %2  # e" in dumped[0]["ir"]
    assert not (tmp_path / "build").exists()
