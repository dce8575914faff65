"""The sizes at which one kind of call is most likely to go wrong."""

import functools
import itertools
from collections.abc import Callable, Iterator

import attrs

from dslc.lowering.dtypes import BY_NAME

from ..calling.abi import Launch
from .cases import Case, Draft, tiles_per_core, tiles_per_index
from .in_place import in_place_cases
from .probing import Prober, Sweep

_BLOCK_BYTES, _REPEAT_BYTES = 32, 256
_SHRUNK_CORES = 3
_SHRUNK_UB_BYTES = (4096, 8192, 16384, 32768, 65536)
_MOST_KERNELS = 4  # along one sweep
_LARGEST_LIMIT = 1 << 20  # elements


class Sweeper:
    """Picks cases along a sweep, by where its plan changes."""

    def __init__(self, prober: Prober, *, deep: bool, thorough: bool) -> None:
        self._prober = prober
        self._platform = prober.operator.machine.platform
        self._deep = deep
        self._thorough = thorough

    def along(self, sweep: Sweep) -> Iterator[Draft]:
        """A few sizes, or for a deep signature, every boundary."""
        prober, cores = self._prober, self._platform.cores
        shrunk, several = self._shrunk_with_several_tiles(sweep)
        yield "one element", sweep(1)
        yield "several tiles", shrunk(several)
        yield "unaligned", _unaligned(shrunk(several + 1))
        for case in in_place_cases(prober.operator, shrunk(several)):
            yield "in place", case
        yield from self._largest_tile(sweep)
        if not self._deep:
            return
        yield "unaligned", _unaligned(sweep(1))
        yield "unaligned", _unaligned(sweep(67))
        sizes = {BY_NAME[t.dtype].size for t in sweep(1).tensors.values()}
        for about, edge in (("block", _BLOCK_BYTES), ("repeat", _REPEAT_BYTES)):
            for size, nearby in itertools.product(sorted(sizes), (-1, 0, 1)):
                yield about, sweep(edge // size + nearby)
        yield from self._changes(shrunk)
        yield from self._next_kernels(sweep)
        yield from self._around("second core", sweep, lambda x: x.cores > 1)
        if self._thorough:
            yield from self._around("last core", sweep, lambda x: x.cores >= cores)
            yield from self._tile_edges("second tile", sweep, 1)
        if first := prober.first_size(sweep, lambda x: x.cores >= cores):
            yield "all cores", sweep(first + 2)
        if prober.elements(largest := sweep(prober.limit(sweep))) <= _LARGEST_LIMIT:
            yield "largest size", largest

    def boundaries(self, sweep: Sweep) -> Iterator[Draft]:
        """Only those of the shrunk chip, where they lie at small sizes."""
        shrunk, several = self._shrunk_with_several_tiles(sweep)
        yield "several tiles", shrunk(several)
        yield from self._changes(shrunk)

    def large(self, sweep: Sweep) -> Iterator[Draft]:
        """The few sizes of the whole chip that the shrunk one cannot stand for."""
        yield from self._largest_tile(sweep)
        yield from self._next_kernels(sweep)
        yield from self._around("second core", sweep, lambda x: x.cores > 1)

    def several_tiles(self, sweep: Sweep) -> Case:
        """On a small chip, a size with three tiles a core and a tail."""
        shrunk, several = self._shrunk_with_several_tiles(sweep)
        return shrunk(several)

    def _changes(self, shrunk: Sweep) -> Iterator[Draft]:
        yield from self._around("second core", shrunk, lambda x: x.cores > 1)
        yield from self._around("last core", shrunk, lambda x: x.cores >= _SHRUNK_CORES)
        yield from self._tile_edges("second tile", shrunk, 1)
        yield from self._tile_edges("third tile", shrunk, 2)
        yield from self._next_kernels(shrunk)

    def _around(
        self, about: str, sweep: Sweep, holds: Callable[[Launch], bool]
    ) -> Iterator[Draft]:
        if first := self._prober.first_size(sweep, holds):
            yield from _both_sides(about, sweep, first)

    def _tile_edges(self, about: str, sweep: Sweep, more: int) -> Iterator[Draft]:
        for size in self._more_tiles(sweep, more):
            yield from _both_sides(about, sweep, size)

    def _more_tiles(self, sweep: Sweep, more: int) -> Iterator[int]:
        """Where a row, and where a core's loop, take `more` tiles than at size 1."""
        prober = self._prober

        def first(tiles: Callable[[Launch], int]) -> int | None:
            least, most = (
                max(map(tiles, prober.plan(sweep(size)) or ()), default=1)
                for size in (1, prober.limit(sweep))
            )
            if most < least + more:
                return None
            return prober.first_size(sweep, lambda x: tiles(x) >= least + more)

        in_a_row = functools.partial(tiles_per_index, prober.program)
        measures: list[Callable[[Launch], int]] = [in_a_row, tiles_per_core]
        return filter(None, map(first, measures))

    def _next_kernels(self, sweep: Sweep) -> Iterator[Draft]:
        seen = self._prober.kernels(sweep(1))
        for _ in range(_MOST_KERNELS):
            size = self._prober.first_size(sweep, lambda x: not seen >= {*x.kernels})
            if size is None:
                return
            yield from _both_sides("next kernel", sweep, size)
            seen.update(self._prober.kernels(sweep(size)))

    def _shrunk_with_several_tiles(self, sweep: Sweep) -> tuple[Sweep, int]:
        prober, ub_bytes = self._prober, self._platform.ub_bytes
        cores, limit = min(_SHRUNK_CORES, self._platform.cores), prober.limit(sweep)
        for size in (size for size in _SHRUNK_UB_BYTES if size < ub_bytes):
            trial = attrs.evolve(sweep(min(4099, limit)), cores=cores, ub_bytes=size)
            launches = prober.plan(trial)
            if launches and any(x.sweeps > 1 for x in launches):
                # The plan tells of one sweep. No other may be down to a tiny tile.
                launches = prober.plan(attrs.evolve(trial, ub_bytes=size * 3 // 4))
            if launches and all(x.max_tile >= 2 * x.kernel.align for x in launches):
                ub_bytes = size
                break

        def shrunk(size: int) -> Case:
            return attrs.evolve(sweep(size), cores=cores, ub_bytes=ub_bytes)

        size = next(self._more_tiles(shrunk, 2), 64)
        return shrunk, min((size + size // 5) | 1, limit)

    def _largest_tile(self, sweep: Sweep) -> Iterator[Draft]:
        """One core, with the buffers as large as they get in the whole UB."""
        prober = self._prober

        def alone(size: int) -> Case:
            return attrs.evolve(sweep(size), cores=1)

        tiles = [x.tile for x in prober.plan(alone(prober.limit(alone))) or ()]
        if size := prober.first_size(alone, lambda x: x.tile >= max(tiles, default=0)):
            yield "largest tile", alone(size | 1)


def _both_sides(about: str, sweep: Sweep, first: int) -> Iterator[Draft]:
    return ((about, sweep(size)) for size in (first - 1, first) if size)


def _unaligned(case: Case) -> Case:
    offsets = dict(zip(case.tensors, itertools.cycle((1, 3, 7)), strict=False))
    return case.with_tensors(offset=offsets)
