"""The ACL wrapper, on the simulator's library."""

import ctypes

import pytest

from dslc.runtime.acl import Acl, Buffer, Direction, Event, Stream
from dslc.runtime.errors import AclError, ToolchainError
from dslc.runtime.simulator import simulator_toolchain


@pytest.fixture(scope="module")
def acl():
    return Acl(simulator_toolchain().acl_library)


def test_bytes_go_there_and_back(acl):
    sent, received = ctypes.create_string_buffer(b"abc"), ctypes.create_string_buffer(4)
    with Buffer(acl, 4) as first, Buffer(acl, 4) as second:
        acl.copy(first.handle, ctypes.addressof(sent), 4, Direction.TO_DEVICE)
        acl.copy(second.handle, first.handle, 4, Direction.ON_DEVICE)
        acl.copy(ctypes.addressof(received), second.handle, 4, Direction.TO_HOST)
    assert received.value == b"abc"


def test_leaving_with_frees_once(acl):
    with Buffer(acl, 0) as buffer:
        address = buffer.handle
    buffer.close()
    with pytest.raises(AclError, match="released"):
        _ = buffer.handle
    with pytest.raises(AclError, match="aclrtFree failed"):
        acl.call("aclrtFree", address)


def test_a_forgotten_buffer_is_freed(acl):
    address = Buffer(acl, 8).handle
    with pytest.raises(AclError, match="aclrtFree failed"):
        acl.call("aclrtFree", address)


def test_an_error_carries_the_code_and_the_message_of_the_runtime(acl):
    with pytest.raises(
        AclError, match=r"207001 \(out of device memory\): \w"
    ) as caught:
        Buffer(acl, 2**62)
    assert caught.value.code == 207001


def test_events_on_an_idle_stream(acl):
    with Stream(acl) as stream, Event(acl) as start, Event(acl) as end:
        start.record(stream)
        end.record(stream)
        stream.synchronize()
        assert 0 <= end.microseconds_since(start) < 1e6


def test_a_library_that_is_not_acl(tmp_path):
    with pytest.raises(ToolchainError, match="cannot load"):
        Acl(tmp_path / "libacl_rt.so")
    with pytest.raises(ToolchainError, match="no function aclInit"):
        Acl("libm.so.6")
