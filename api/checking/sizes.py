"""The sizes at which a folder's tiling changes, read from its key, blocks and data."""

import enum
import itertools
from collections.abc import Callable, Iterator, Sequence

from ..folders.folder import Tiled
from ..testing.probing import least_where

_MOST_ELEMENTS = 1 << 22  # of a tensor
_MODEST = 1 << 17  # elements
_LADDER = (1, 2, 7, *(4**power + 3 for power in range(2, 12)))
_MOST_CHANGES = 10
_TILES = (32, 1 << 17)  # the least and the most elements that a tile is taken to have
_MOST_TILES = 2

Planner = Callable[[int], Tiled | None]  # None for a size that is not accepted
_Feature = Callable[[Tiled], object]


def elements(tiled: Tiled) -> int:
    return max(slot.size for slot in tiled.node.slots)


class Depth(enum.IntEnum):
    BRIEF = 0  # a few sizes, and one for each key
    MODEST = 1  # both sides of each change, but only one large size
    FULL = 2


def sizes(plan: Planner, depth: Depth) -> list[int]:
    """In rising order."""

    def size_of(n: int) -> int:
        tiled = plan(n)
        return elements(tiled) if tiled else 0

    ladder = list(itertools.takewhile(lambda n: size_of(n) <= _MOST_ELEMENTS, _LADDER))
    planned = {n: tiled for n in ladder if (tiled := plan(n))}
    if not planned:
        return []
    found = {n for n in planned if size_of(n) <= _MODEST}
    if depth == Depth.BRIEF:
        firsts = {tiled.key: n for n, tiled in reversed(planned.items())}
        return sorted({*sorted(found)[::3], *sorted(found)[-1:], *firsts.values()})
    for change in itertools.islice(_changes(plan, ladder, planned), _MOST_CHANGES):
        found |= {change - 1, change}
    last = max(planned)

    def first_with(count: int) -> int:
        return least_where(lambda n: size_of(n) >= count, 0, last)

    counts = _by_tiles(list(planned.values()))
    found |= {first_with(count) for count in counts if count <= size_of(last)}
    # Nothing may tell where a second tile begins.
    if max(map(size_of, found), default=0) <= _MODEST:
        found |= {n for n in planned if size_of(n) < _MOST_ELEMENTS // 2}
    chosen = sorted(n for n in found if 0 < size_of(n) <= _MOST_ELEMENTS)
    modest = [n for n in chosen if size_of(n) <= _MODEST]
    return chosen if depth == Depth.FULL else chosen[: len(modest) + 1]


def _changes(
    plan: Planner, ladder: Sequence[int], planned: dict[int, Tiled]
) -> Iterator[int]:
    """The first size after each change of acceptance, key, cores or count of tiles."""
    most = max(tiled.blocks for tiled in planned.values())
    features: list[_Feature] = [
        lambda tiled: True,
        lambda tiled: tiled.key,
        lambda tiled: min(tiled.blocks, 2),
        lambda tiled: tiled.blocks == most,
        *map(_count, _counters(list(planned.values()))),
    ]

    def change(feature: _Feature, low: int, high: int) -> int | None:
        def value(n: int) -> object:
            return None if (tiled := plan(n)) is None else feature(tiled)

        if value(low) == value(high):
            return None
        return least_where(lambda n: value(n) != value(low), low, high)

    seen = set()
    for feature, ends in itertools.product(features, itertools.pairwise(ladder)):
        if (size := change(feature, *ends)) and size not in seen:
            seen.add(size)
            yield size


def _count(place: int) -> _Feature:
    return lambda tiled: sum(tiled.words[place : place + 1]) > 1


def _columns(planned: Sequence[Tiled]) -> list[tuple[int, ...]]:
    return list(zip(*(tiled.words for tiled in planned), strict=False))


def _counters(planned: Sequence[Tiled]) -> Iterator[int]:
    """The words that may count tiles: they stay at 0 or 1 for a while, then grow."""
    for place, column in enumerate(_columns(planned)):
        rises = all(a <= b for a, b in itertools.pairwise(column))
        if rises and len(column) > 3 and column[3] <= 1 < column[-1]:
            yield place


def _by_tiles(planned: Sequence[Tiled]) -> Iterator[int]:
    """Counts of elements that need a second tile, and on every core a third.

    A word that has stopped growing at the largest sizes may be the length of a tile.
    """
    cores = planned[-1].blocks
    steady = (c[-1] for c in _columns(planned) if len(c) > 1 and c[-1] == c[-2])
    tiles = {
        word for word in steady if _TILES[0] <= word <= _TILES[1] and word != cores
    }
    for tile in sorted(tiles)[-_MOST_TILES:]:
        yield from (tile - 1, tile, tile + 1, cores * tile + 1)
    if tiles:
        yield cores * max(tiles) * 9 // 4 + 1
