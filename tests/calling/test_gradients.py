"""dslc.torch.register(op, backward=...), beside PyTorch's own gradients."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

import dslc
from support.docs import examples
from support.operators import load, write

torch = pytest.importorskip("torch")

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """The names of the manual's example: a softmax, its gradient, and `layer`."""
    path = tmp_path_factory.mktemp("page") / "example.py"
    return SimpleNamespace(
        **runpy.run_path(write(path, examples("docs/calling.md")[1]))
    )


def leaves(*shapes):
    generator = torch.Generator().manual_seed(0)
    return [torch.randn(s, generator=generator).requires_grad_() for s in shapes]


def trained(normalise):
    """The losses and the weights of an attention layer that learns its input."""
    x, *weights = leaves((4, 6, 8), (8, 8), (8, 8), (8, 8))
    x, losses = x.detach(), []
    for _ in range(12):
        query, key, value = (x @ (weight / 3) for weight in weights)
        attention = normalise(key @ query.mT, dim=1)
        loss = (attention.mT @ value - x).square().mean()
        losses.append(loss.detach())
        steps = torch.autograd.grad(loss, weights)
        weights = [w - 2 * step for w, step in zip(weights, steps, strict=True)]
    return torch.stack(losses), weights


@pytest.mark.parametrize("in_python", [False, True])
def test_a_model_trains_as_with_the_built_in_softmax(page, in_python):
    def backward(grad, dim, y):
        return page.softmax_grad(grad, y, dim=dim)

    layer = page.layer
    if in_python:
        layer = dslc.torch.register(page.softmax, name="attend", backward=backward)
    ours = trained(layer)
    torch.testing.assert_close(ours, trained(torch.softmax), rtol=1e-4, atol=1e-5)
    assert ours[0][-1] < 0.7 * ours[0][0]


def test_the_gradient_is_compiled_too(page):
    layer = dslc.torch.register(page.softmax, name="attend", backward=page.softmax_grad)
    x, weight = leaves((3, 5), (3, 5))
    compiled = torch.compile(lambda x: layer(x), fullgraph=True, backend="aot_eager")
    torch.testing.assert_close(
        torch.autograd.grad(compiled(x), x, weight),
        torch.autograd.grad(x.softmax(-1), x, weight),
    )


def test_several_inputs_of_which_one_is_broadcast():
    add = dslc.torch.register(load("add"), name="plus", backward=lambda g: (g, g))
    x, bias, weight = leaves((3, 5), (5,), (3, 5))
    found = torch.autograd.grad(add(x, bias), (x, bias), weight)
    torch.testing.assert_close(found, (weight, weight.sum(0)))
    add = dslc.torch.register(load("add"), name="plus", backward=lambda g: g)
    with pytest.raises(dslc.ArgumentError, match=r"one for each of \(x1, x2\)"):
        add(x, bias).sum().backward()


def test_numbers_and_absent_inputs_get_no_gradient():
    def backward(grad, x, margins, fill, layout):
        assert (margins, fill, layout) == ([1], None, "行")
        return torch.full_like(x, 7)

    grow = load(f"{HERE}/calling_operators.py:grow")
    (x,) = leaves((2,))
    dslc.torch.register(grow, name="grown", backward=backward)(x, [1]).sum().backward()
    assert x.grad.tolist() == [7, 7]


@pytest.mark.parametrize(
    ("backward", "message"),
    [
        (lambda dy, dims: dy, "takes `dims`, .* did you mean `dim`"),
        (lambda: None, "a gradient for each output: y"),
        (lambda *rest: None, "must name its parameters"),
        ("softmax_grad", "must be a function or an operator"),
    ],
)
def test_a_wrong_backward_is_refused_at_once(page, backward, message):
    with pytest.raises(dslc.ArgumentError, match=message):
        dslc.torch.register(page.softmax, name="never", backward=backward)
    assert not hasattr(torch.ops.dslc, "never")


def test_an_update_in_place_has_no_gradient():
    with pytest.raises(dslc.ArgumentError, match="updates `y` in place"):
        dslc.torch.register(load("ccopy"), backward=lambda dy: dy)
