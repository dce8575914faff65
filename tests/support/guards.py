"""Device arrays at any alignment, between guard bytes."""

import numpy as np

import dslc

from .data import assert_same_bits, random_bits

_GUARD = 64


class Guarded:
    """A copy of `host` on the simulator, `offset` bytes past an aligned address."""

    def __init__(self, host, offset=0):
        self._start = _GUARD + offset
        self._end = self._start + host.nbytes
        self._before = random_bits(self._start, np.uint8, seed=1)
        self._after = random_bits(_GUARD, np.uint8, seed=2)
        self._bytes = dslc.device_empty(self._end + _GUARD, np.uint8, "sim")
        self._bytes[: self._start] = self._before
        self._bytes[self._end :] = self._after
        self._bytes[self._start : self._end] = np.ravel(host).view(np.uint8)
        inside = self._bytes[self._start : self._end]
        self.array = inside.view(host.dtype).reshape(host.shape)

    def assert_holds(self, expected):
        """The array has these very bits, and the bytes around it are untouched."""
        assert_same_bits(self.array.numpy(), expected)
        assert_same_bits(self._bytes[: self._start].numpy(), self._before)
        assert_same_bits(self._bytes[self._end :].numpy(), self._after)


def around(*boundaries):
    """The positive sizes on, just below and just above each boundary."""
    return sorted(
        {n for edge in boundaries for n in (edge - 1, edge, edge + 1) if n > 0}
    )


def assert_balanced(launch, total, cores):
    """The balanced split: no idle core, whole units, and shares within two units."""
    shares, unit = launch.shares, launch.unit
    assert launch.cores == len(shares) <= cores
    assert sum(shares) == total and min(shares) > 0
    assert all(share % unit == 0 for share in shares[:-1])
    assert max(shares) - min(shares) < 2 * unit
    assert 0 < launch.tile <= launch.max_tile
