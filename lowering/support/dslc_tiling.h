// Chooses the cores and the tile. This is the only copy of that arithmetic.
#pragma once

#include <cstddef>

#include "dslc_plan.h"

namespace dslc {

constexpr int64_t kUbMargin = 256;        // bytes of UB that stay free
constexpr int64_t kBytesPerTile = 49152;  // the traffic of a tile that keeps enough in flight to hide HBM's latency
constexpr double kSlowTileNs = 600;       // a tile that takes so long hides that latency whatever its traffic
constexpr int64_t kTilesPerCore = 16;     // enough that the first load and the last store hardly count
constexpr double kRoundTripNs = 300;      // what a tile takes at least, if the next has to wait for its buffer

// Rough times, in nanoseconds.
struct Costs {
    double pace;    // of one index, on a core's busiest pipe
    double others;  // of one index, on its other pipes; they add to the time only in the first and last tile
    double burst;   // of an element that is copied by itself
    double tile;    // of one more tile
    double core;    // a launch on n cores takes n * core + n * n * crowding, and a constant
    double crowding;
};

// What a kernel needs, as the compiler derived it from its buffers.
struct Budget {
    double bytesPerIndex;  // of UB, for each index of the tile
    int64_t fixedBytes;    // of UB, whatever the tile
    int64_t ubEnd;         // buffers end by this address
    int64_t align;         // a tile is a multiple of this
    int64_t advisedAlign;  // the multiple at which every operand is aligned as the chip likes it
    int64_t tileLimit;     // what the instructions' fields allow
    int64_t traffic;       // bytes loaded and stored for each index
    int64_t mayDouble;     // if not 0, its one queue can have four small buffers in place of two
    Costs costs;
};

constexpr int64_t CeilDivide(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t CeilMultiple(int64_t a, int64_t unit) { return CeilDivide(a, unit) * unit; }

// The budget for a launch with increments: each vector that is copied an element at a time adds to its pipe's time.
template <typename Launch>
Budget WithBursts(Budget budget, const Launch& launch)
{
    Costs& costs = budget.costs;
    double loads = 0;
    double stores = 0;
    for (int i = 0; i < launch.operandCount; ++i) {
        const Stride stride = launch.StrideOf(i);
        if (Magnitude(stride.increment) > 1 && stride.spansGaps == 0) {
            (launch.operands[i].written ? stores : loads) += costs.burst;
        }
    }
    const double all = costs.pace + costs.others + loads + stores;
    costs.pace = Maximum(costs.pace, Maximum(loads, stores));
    costs.others = all - costs.pace;
    return budget;
}

// The largest tile that fits UB; 0 if none does.
inline int64_t MaxTile(const Platform& platform, const Budget& budget)
{
    const int64_t room = Minimum(static_cast<int64_t>(platform.ubBytes) - kUbMargin, budget.ubEnd) - budget.fixedBytes;
    if (room <= 0) {
        return 0;
    }
    // A kernel that stores one element has no bytes for an index. Dividing by that would raise a flag in the caller.
    const double fits = static_cast<double>(room) / Maximum(budget.bytesPerIndex, 0x1p-32);
    return Minimum(ToInt(fits), budget.tileLimit) / budget.align * budget.align;
}

// The time of one index. Small buffers slow it, as each has to come back before the next tile can start.
inline double PaceOf(const Platform& platform, const Budget& budget)
{
    return Maximum(budget.costs.pace, kRoundTripNs / static_cast<double>(MaxTile(platform, budget)));
}

// As many cores as pay for their launch, if work could be cut anywhere: one more has to save more than it costs.
inline int64_t CoresFor(const Platform& platform, const Budget& budget, int64_t indices)
{
    const int64_t most = Minimum(platform.cores, kMaxCores);
    const Costs& costs = budget.costs;
    const double work = static_cast<double>(indices) * (PaceOf(platform, budget) + costs.others / 2);
    const auto anotherPays = [&](double n) {
        return work / n - work / (n + 1) > costs.core + (2 * n + 1) * costs.crowding;
    };
    int64_t cores = platform.exactCores ? most : 1;
    while (cores < most && anotherPays(static_cast<double>(cores))) {
        ++cores;
    }
    return cores;
}

// Into how many tiles to cut `share` indices, so that loads, compute and stores overlap. One for each buffer can be in
// flight at once; further ones wait for a buffer, and so have to be large.
inline int64_t TilesFor(const Budget& budget, int64_t share)
{
    const int64_t large = Maximum(share / CeilDivide(kBytesPerTile, budget.traffic),
                                  ToInt(static_cast<double>(share) * budget.costs.pace / kSlowTileNs));
    const int64_t most = Minimum(Maximum<int64_t>(large, budget.mayDouble != 0 ? 4 : 2), kTilesPerCore);
    const double unhidden = static_cast<double>(share) * budget.costs.others;
    int64_t tiles = 1;
    while (tiles < most && unhidden > budget.costs.tile * static_cast<double>(tiles * (tiles + 1))) {
        ++tiles;
    }
    return tiles;
}

// The tile for `share` indices, in multiples of `unit`. Nothing hides the compute and the store of the last tile, so of
// several tiles it is a third shorter.
inline int64_t TileFor(const Platform& platform, const Budget& budget, int64_t share, int64_t unit)
{
    const int64_t largest = MaxTile(platform, budget) / unit * unit;
    const int64_t tiles = TilesFor(budget, share);
    const int64_t thirds = 3 * tiles - (tiles > 2);
    const int64_t wanted = platform.tile != 0 ? platform.tile : CeilDivide(3 * share, thirds);
    return Minimum(CeilMultiple(Maximum<int64_t>(wanted, 1), unit), largest);
}

// Shares `total` out in whole units. No core is left without work.
inline Split Balance(int64_t total, int64_t unit, int64_t cores)
{
    const int64_t units = total / unit;
    cores = Maximum<int64_t>(Minimum(cores, units), 1);
    Split split = {};
    split.total = total;
    split.unit = unit;
    split.units = units / cores;
    split.extra = static_cast<uint32_t>(units % cores);
    split.cores = static_cast<uint32_t>(cores);
    return split;
}

inline int64_t ShareOf(const Split& split, uint32_t core)
{
    const int64_t tail = core + 1 == split.cores ? split.total % split.unit : 0;
    return (split.units + (core < split.extra)) * split.unit + tail;
}

inline int64_t LongestShare(const Split& split) { return Maximum(ShareOf(split, 0), ShareOf(split, split.cores - 1)); }

// The balanced split on about `cores` cores, of `total` items of `indices` indices each. Units are whole, so fewer
// cores may do as well, and a few more may save a whole unit.
inline Split BalanceNear(const Platform& platform, const Budget& budget, int64_t total, int64_t unit, int64_t indices,
                         int64_t cores)
{
    Split best = Balance(total, unit, cores);
    if (platform.exactCores || total < unit) {
        return best;
    }
    const auto timeOf = [&](const Split& split) {
        const Costs& costs = budget.costs;
        const int64_t share = LongestShare(split) * indices;
        const double unhidden = TilesFor(budget, share) == 1 ? costs.others : costs.others / 2;
        return static_cast<double>(share) * (PaceOf(platform, budget) + unhidden) +
               split.cores * (costs.core + split.cores * costs.crowding);
    };
    const int64_t units = total / unit;
    const int64_t longest = CeilDivide(units, best.cores);
    for (const int64_t each : {longest, Maximum<int64_t>(longest - 1, 1)}) {
        const int64_t needed = Minimum<int64_t>(CeilDivide(units, each), Minimum(platform.cores, kMaxCores));
        const Split other = Balance(total, unit, needed);
        best = timeOf(other) < timeOf(best) ? other : best;
    }
    return best;
}

// Data that exceeds L2 by a hair, such as by a tail, still finds nearly all of itself there on the next call.
inline uint32_t ExceedsL2(const Platform& platform, const Budget& budget, int64_t indices)
{
    const auto room = static_cast<int64_t>(platform.l2Bytes + platform.l2Bytes / 512);
    return room != 0 && indices > room / budget.traffic;
}

// Flat tiles. Large shares start where the chip's transfers are fastest.
inline Split SplitTiles(const Platform& platform, const Budget& budget, int64_t total)
{
    const int64_t cores = Maximum<int64_t>(CoresFor(platform, budget, total), 1);
    const bool large = total / cores >= 2 * budget.advisedAlign && MaxTile(platform, budget) >= 8 * budget.advisedAlign;
    Split split = BalanceNear(platform, budget, total, large ? budget.advisedAlign : budget.align, 1, cores);
    const int64_t tile = TileFor(platform, budget, LongestShare(split), split.unit);
    const int64_t half = MaxTile(platform, budget) / 2 / split.unit * split.unit;
    split.doubled = budget.mayDouble != 0 && platform.tile == 0 && half != 0 && LongestShare(split) > 2 * tile;
    split.tile = static_cast<uint32_t>(split.doubled != 0 ? Minimum(tile, half) : tile);
    split.step = split.tile;
    split.bypassL2 = ExceedsL2(platform, budget, total);
    return split;
}

// Tiles under broadcasting. Axes that all operands treat alike are merged first. `repeats` receives, for each of
// `shapes`, a bit for each axis along which that operand is repeated.
inline Split SplitBoxes(const Platform& platform, const Budget& budget, const Shape& target,
                        std::initializer_list<Shape> shapes, std::initializer_list<uint32_t*> repeats, Boxes& boxes)
{
    boxes = {};
    uint64_t previous = 0;
    for (int32_t axis = -target.rank; axis < 0; ++axis) {
        uint64_t repeated = 0;
        for (size_t i = 0; i < shapes.size(); ++i) {
            const Shape& shape = shapes.begin()[i];
            repeated |= uint64_t{Size(shape) != Size(target) && Extent(shape, axis) == 1} << i;
        }
        if (Extent(target, axis) == 1) {
            continue;
        }
        if (boxes.rank == 0 || repeated != previous) {
            for (size_t i = 0; i < shapes.size(); ++i) {
                *repeats.begin()[i] |= static_cast<uint32_t>(repeated >> i & 1) << boxes.rank;
            }
            boxes.extents[boxes.rank++] = 1;
        }
        boxes.extents[boxes.rank - 1] *= Extent(target, axis);
        previous = repeated;
    }
    const Split flat = SplitTiles(platform, budget, Size(target));
    boxes.axis = boxes.rank - 1;
    boxes.inner = 1;
    while (boxes.axis > 0 && boxes.inner * boxes.extents[boxes.axis] <= flat.tile) {
        boxes.inner *= boxes.extents[boxes.axis--];
    }
    Split split = Balance(flat.total, boxes.inner == 1 ? flat.unit : boxes.inner, flat.cores);
    split.period = boxes.inner * boxes.extents[boxes.axis];
    split.tile = flat.tile;
    split.step = static_cast<uint32_t>(flat.tile / boxes.inner * boxes.inner);
    // A repeated operand adds next to nothing to the traffic.
    const auto streams = static_cast<int64_t>(shapes.size()) + 1;
    int64_t whole = streams;
    for (const uint32_t* axes : repeats) {
        whole -= *axes != 0;
    }
    split.bypassL2 = ExceedsL2(platform, budget, flat.total / streams * whole);
    return split;
}

inline Rows PadRows(int64_t columns, int64_t rowAlign) { return {columns, CeilMultiple(columns, rowAlign)}; }

// Whether a row, padded to a multiple of `rowAlign`, fits one tile.
inline bool RowFits(const Platform& platform, const Budget& budget, int64_t columns, int64_t rowAlign)
{
    return columns > 0 && CeilMultiple(columns, rowAlign) <= MaxTile(platform, budget);
}

// Whole rows to each core.
inline Split BalanceRows(const Platform& platform, const Budget& budget, int64_t count, int64_t indicesPerRow)
{
    return BalanceNear(platform, budget, count, 1, indicesPerRow, CoresFor(platform, budget, count * indicesPerRow));
}

// Many rows to a tile.
inline Split SplitShortRows(const Platform& platform, const Budget& budget, int64_t count, const Rows& rows)
{
    Split split = BalanceRows(platform, budget, count, rows.pitch);
    const int64_t share = CeilDivide(count, split.cores);
    const int64_t fit = TileFor(platform, budget, share * rows.pitch, budget.align) / rows.pitch;
    const int64_t step = Minimum(Maximum<int64_t>(fit, 1), Minimum<int64_t>(share, kMaxBursts));
    split.step = static_cast<uint32_t>(step);
    split.tile = static_cast<uint32_t>(CeilMultiple(step * rows.pitch, budget.align));
    split.bypassL2 = ExceedsL2(platform, budget, count * rows.columns);
    return split;
}

// One row at a time, in pieces of a tile.
inline Split SplitLongRows(const Platform& platform, const Budget& budget, int64_t count, const Rows& rows)
{
    Split split = BalanceRows(platform, budget, count, rows.columns);
    const bool large = MaxTile(platform, budget) >= 8 * budget.advisedAlign;
    split.step = 1;
    split.tile =
        static_cast<uint32_t>(TileFor(platform, budget, rows.columns, large ? budget.advisedAlign : budget.align));
    return split;
}

}  // namespace dslc
