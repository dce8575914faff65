"""Searches cores and tile for one build, a ladder at a time."""

import math
from collections.abc import Callable, Iterable, Sequence

import attrs

from ..calling.abi import Launch
from ..calling.calls import Call
from ..calling.describing import operand_bytes

SWEEPS = 4  # that `Search.run` makes
_HOPELESS = 1.5  # a ladder ends at a setting that is so much slower than its best
_ANY_TILE = 2**30  # tiling cuts it down to what fits
_FEW_CORES = (1, 2, 3, 4, 6, 8, 10)
_MORE_TILES = (1.25, 1.5, 2, 3, 4, 6, 8, 12, 16)


@attrs.frozen
class Setting:
    """What is asked of the tiling code. 0 leaves it the choice."""

    cores: int = 0
    tile: int = 0


@attrs.frozen
class Trial:
    """A setting, what the tiling code made of it, and how long that took."""

    setting: Setting
    call: Call
    microseconds: float

    @property
    def launch(self) -> Launch:
        return _main_launch(self.call)


def fastest(trials: Iterable[Trial]) -> Trial:
    """Of equals, the first."""
    return min(trials, key=lambda trial: trial.microseconds)


@attrs.define
class Search:
    """Settings that lead to the same plan are timed once."""

    prepare: Callable[[Setting], Call]
    time: Callable[[Call], float]
    advance: Callable[[float], None]  # told how much of a sweep is done
    _trials: dict[tuple[Launch, ...], Trial] = attrs.field(factory=dict, init=False)

    @property
    def trials(self) -> list[Trial]:
        return list(self._trials.values())

    def attempt(self, setting: Setting) -> Trial:
        call = self.prepare(setting)
        if call.plan.launches not in self._trials:
            self._trials[call.plan.launches] = Trial(setting, call, self.time(call))
        return self._trials[call.plan.launches]

    def run(self, chip_cores: int) -> None:
        """Cores; then tiles, for the two best counts of cores; then the best's
        neighbours."""
        own = self.attempt(Setting()).launch.cores
        ladder = sorted({*_FEW_CORES, *range(12, chip_cores, 4), chip_cores})
        fewer = [cores for cores in ladder if cores < own][::-1]
        more = [cores for cores in ladder if own <= cores <= chip_cores]
        for counts in (fewer, more):
            self._sweep([Setting(cores) for cores in counts], 0.5)
        ranked = sorted(self.trials, key=lambda trial: trial.microseconds)
        best = list(dict.fromkeys(trial.launch.cores for trial in ranked))[:2]
        for cores in best:
            self._sweep(self._tiles(cores), 2 / len(best))
        self._refine(chip_cores)

    def _sweep(self, settings: Sequence[Setting], weight: float) -> None:
        least, left = math.inf, weight
        for setting in settings:
            time = self.attempt(setting).microseconds
            least = min(least, time)
            if time > _HOPELESS * least:
                break
            left -= weight / len(settings)
            self.advance(weight / len(settings))
        self.advance(left)

    def _tiles(self, cores: int) -> list[Setting]:
        """From the largest down: even cuts of a core's share, and powers of two."""
        widest = _main_launch(self.prepare(Setting(cores, _ANY_TILE)))
        share = _share(widest)
        fewest = math.ceil(share / widest.tile)
        counts = {*range(fewest, fewest + 4), *(round(fewest * f) for f in _MORE_TILES)}
        tiles = {widest.tile, *(math.ceil(share / count) for count in counts)}
        tiles |= {1 << widest.tile.bit_length() >> shift or 1 for shift in (1, 2, 3)}
        return [Setting(cores, tile) for tile in sorted(tiles, reverse=True)]

    def _refine(self, chip_cores: int) -> None:
        """Goes to the fastest neighbour, until there is none that is faster."""
        centre, left = None, 1.0
        while centre is not fastest(self.trials):
            centre = fastest(self.trials)
            launch = centre.launch
            turns = math.ceil(_share(launch) / launch.tile)
            work = _share(launch) * launch.cores
            steps = [(each, 0) for each in (-2, -1, 1, 2)] + [(0, -1), (0, 1)]
            for cores, count in ((launch.cores + c, turns + t) for c, t in steps):
                if 1 <= cores <= chip_cores and count >= 1:
                    self.attempt(Setting(cores, math.ceil(work / cores / count)))
                self.advance(left / 8)
                left -= left / 8
        self.advance(left)


def _main_launch(call: Call) -> Launch:
    return max(call.plan.launches, key=operand_bytes)


def _share(launch: Launch) -> float:
    """The busiest core's work, in the units of a tile. A long row counts as one."""
    return max(max(launch.shares), 1) * launch.tile / launch.step
