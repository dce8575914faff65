"""The reference designs of Real and ccopy, taken literally: their tiling.

Both use every core that has work and the largest tile that fits, and neither gives L2 a
hint. baselines.asc has their kernels.
"""

import attrs
from recordings import hand_written, record_launcher

from dslc.arrays import numpy_dtype
from dslc.lowering.chips import find_chip

_UB_MARGIN = 256
_FLOATS_PER_BLOCK = 8
_MOST_BURSTS = 4095


@attrs.frozen
class Baseline:
    """A call of one of the launchers of baselines.asc."""

    soc: str
    entry: str
    cores: int
    fields: tuple[int, ...]  # its Tiling
    sizes: tuple[int, int]  # the bytes of x and y

    @property
    def launcher(self):
        return hand_written("baselines.asc", self.soc)[self.entry]

    def record(self):
        return record_launcher(self.launcher, self.cores, self.fields, self.sizes)


def _largest_tile(chip, bytes_per_element, unit):
    return (chip.arch.host_ub_bytes - _UB_MARGIN) // bytes_per_element // unit * unit


def real(soc, dtype, n):
    """Real of `n` elements, with the design's own formula for the shares."""
    chip = find_chip(soc)
    is_complex = dtype.startswith("complex")
    in_bytes = numpy_dtype(dtype).itemsize
    out_bytes = in_bytes // 2 if is_complex else in_bytes
    share = -(-n // (128 * chip.cores)) * 128
    cores = max(min(n // share, chip.cores), 1)
    tile = _largest_tile(chip, out_bytes * (6 if is_complex else 2), 128)
    fields = (n, share, 0, 0, tile, 2, out_bytes, 0, 0)
    entry = "launch_even" if is_complex else "launch_copy"
    return Baseline(soc, entry, cores, fields, (n * in_bytes, n * out_bytes))


def ccopy(soc, n, incx=1, incy=1, buffers=2):
    """ccopy with positive increments: one pass over 2n floats, or two over n each."""
    chip = find_chip(soc)
    contiguous = incx == incy == 1
    floats = 2 * n if contiguous else n
    blocks = floats // _FLOATS_PER_BLOCK
    cores = max(min(blocks, chip.cores), 1)
    slot = 4 if contiguous or chip.arch.compact_copies else 32
    tile = _largest_tile(chip, buffers * slot, _FLOATS_PER_BLOCK)
    fields = (
        *(floats, blocks // cores * _FLOATS_PER_BLOCK),
        *(blocks % cores, _FLOATS_PER_BLOCK),
        tile if contiguous else min(tile, _MOST_BURSTS),
        *(buffers, 4, 2 * incx, 2 * incy),
    )
    sizes = tuple(8 * (1 + (n - 1) * increment) for increment in (incx, incy))
    entry = "launch_copy" if contiguous else "launch_two_passes"
    return Baseline(soc, entry, cores, fields, sizes)
