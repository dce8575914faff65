"""The NPU route of dslc.torch, which test_torch.py runs in a process of its own."""

from ctypes import c_void_p
from pathlib import Path

import pytest
import stand_in_torch_npu as torch_npu
import torch

import dslc

OPERATORS = Path(__file__).with_name("calling_operators.py")


def test_a_call_is_queued_on_the_current_stream_with_no_copy():
    real = dslc.torch.register(dslc.load("real", backend="npu"))
    x = torch.randn(3, 1000, dtype=torch.complex64)
    on_device = x.to("npu")
    torch_npu.log.clear()
    y = real(on_device)
    assert y.device == on_device.device
    assert "copy" not in torch_npu.log and torch_npu.log[-1] == "stream"
    assert not torch_npu._mirror(y).any()  # nothing has waited for the stream yet
    assert y.cpu().equal(x.real)
    assert real(on_device[1:].t()).cpu().equal(x[1:].t().real)
    assert real(x).equal(x.real)  # CPU tensors still go to the simulator

    torch_npu.formats[on_device.data_ptr()] = 29
    with pytest.raises(dslc.ArgumentError, match="`input` has a private format"):
        real(on_device)


def test_views_are_updated_and_bad_placements_are_refused():
    scale_rows = dslc.torch.register(
        dslc.load(f"{OPERATORS}:scale_rows", backend="sim")
    )
    x, total = torch.arange(12.0).reshape(3, 4), torch.ones(4, 3)
    on_device = total.to("npu")
    scaled, sums = scale_rows(x.to("npu"), on_device.t(), factor=2.0)
    assert scaled.cpu().equal(2 * x + 0.5) and sums.cpu().equal(x.sum(1))
    assert on_device.cpu().equal(total + x.t())
    with pytest.raises(dslc.ArgumentError, match="`x` is on cpu, `total` is on npu"):
        scale_rows(x, on_device.t(), factor=2.0)
    with pytest.raises(dslc.ArgumentError, match="overlap"):
        scale_rows(on_device[:3], on_device[1:], factor=2.0)


def test_a_workspace_comes_from_pytorch():
    sasum = dslc.torch.register(dslc.load("sasum", backend="npu", cores=4))
    result = torch.zeros(1).to("npu")
    sasum(5000, torch.full((5000,), -2.0).to("npu"), 1, result)
    assert result.cpu().item() == 10000


@pytest.mark.parametrize(("chosen", "used"), [(3, 3), (3, 0), (0, 2)])
def test_a_launch_is_on_the_tensors_device_and_leaves_pytorchs_alone(chosen, used):
    torch_npu.npu.set_device(chosen)
    real = dslc.torch.register(dslc.load("real", backend="npu"))
    x = torch.randn(1000, dtype=torch.complex64)
    y = real(x.to(f"npu:{used}"))
    assert y.device.index == used and y.cpu().equal(x.real)
    later = torch.empty(1, device=f"npu:{chosen}")
    assert torch_npu.library.standInDeviceOf(c_void_p(later.data_ptr())) == chosen


def test_a_list_and_a_scalar():
    source = OPERATORS.parents[1] / "lowering" / "parameter_operators.py"
    scale = dslc.torch.register(dslc.load(f"{source}:foreach_scale", backend="npu"))
    x = torch.arange(12.0).reshape(3, 4)
    first, second = x.to("npu"), x.to("npu")
    scale([first, second.t()[1:]], 3)
    assert first.cpu().equal(3 * x)
    assert second.cpu().equal(x * torch.tensor([1, 3, 3, 3]))
