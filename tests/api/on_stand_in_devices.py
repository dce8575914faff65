"""Four NPUs, the last a slice of 5 cores. test_npu_route.py runs this in a process."""

import ctypes
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import dslc
from dslc.calling.backends import npu

ACL = ctypes.CDLL(npu().toolchain.acl_library)
X = np.arange(2000, dtype=np.float32).view(np.complex64)


def context():
    """The calling thread's, or None."""
    handle = ctypes.c_void_p()
    ACL.aclrtGetCurrentContext(ctypes.byref(handle))
    return handle.value


def card_of(array):
    return ACL.standInDeviceOf(ctypes.c_void_p(array.pointer))


def test_loading_takes_no_device():
    def load():
        return dslc.load("real").backend, context()

    with ThreadPoolExecutor(1) as fresh_thread:
        assert fresh_thread.submit(load).result() == ("npu", None)


def test_the_threads_device_is_the_default():
    ACL.aclrtSetDevice(2)
    before = context()
    real = dslc.load("real")
    assert np.array_equal(real(X), X.real)
    assert card_of(real(dslc.to_device(X))) == 2
    assert context() == before


def test_another_device_is_used_and_the_thread_is_put_back():
    assert ACL.aclrtCreateContext(ctypes.byref(ctypes.c_void_p()), 2) == 0
    before = context()
    real = dslc.load("real", device=1)
    assert np.array_equal(real(X), X.real)
    for device in range(4):
        y = real(dslc.to_device(X, device=device))
        assert (y.device, card_of(y)) == (device, device)
        assert np.array_equal(y.numpy(), X.real)
    assert dslc.to_device(y) is y
    assert card_of(dslc.to_device(y, device=0)) == 0
    with pytest.raises(dslc.AclError, match="out of device memory"):
        dslc.device_empty(2**60, np.uint8, device=1)
    assert context() == before


def test_bad_devices_are_refused():
    x, y = dslc.to_device(X, device=0), dslc.device_empty(1000, np.float32, device=1)
    with pytest.raises(dslc.ArgumentError, match="`input` is on 0, `output` is on 1"):
        dslc.load("real")(x, out=y)
    with pytest.raises(dslc.ArgumentError, match="no device 4: ACL counts 4"):
        dslc.load("real", device=4)
    for device in (-1, "npu:1"):
        with pytest.raises(dslc.ArgumentError, match="the number of an NPU"):
            dslc.to_device(X, device=device)


def test_a_reduction_keeps_to_the_cores_of_a_slice():
    x, result = np.full(600_000, -2, np.float32), np.zeros(1, np.float32)
    ACL.aclrtSetDevice(3)
    sasum = dslc.load("sasum")
    sasum(x.size, x, 1, result)
    assert result == 1_200_000
    assert sasum.plan(x.size, x, 1, result)[0].cores == 5
    assert sasum.plan(x.size, dslc.to_device(x, device=0), 1, result)[0].cores > 5


def test_the_simulator_keeps_its_one_device():
    assert dslc.to_device(X, "sim", device=3).device == 0
