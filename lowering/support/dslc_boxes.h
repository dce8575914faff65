// Walks the boxes of a grid.
#pragma once

#include "dslc_kernel.h"

namespace dslc {

// The indices of one tile. At an edge of the grid a box is cut short but keeps its places in UB, so the elements
// between those that count hold nothing of use.
struct Box {
    int64_t starts[kMaxAxes];
    uint32_t counts[kMaxAxes];
    int64_t part;      // which of a reduction's totals it adds to
    uint32_t rows;     // up to the last that counts
    uint32_t columns;  // likewise
    uint32_t pitch;    // elements from row to row
    uint32_t count;    // elements of the tile, up to the last that counts
    uint32_t kept;     // likewise, of a value that has one for each kept index
    bool across;       // the rows are reduced, and the lanes kept
};

class Boxes : public Box {
public:
    // This core's share, cut along the kept axes.
    __aicore__ inline Boxes(const Split& split, const Grid& grid)
        : Box{}, tiles_(split), grid_(grid), axes_(~grid.reduced), stepAxis_(grid.stepAxis), period_(split.period)
    {
        Place();
    }

    // The pieces into which the reduced axes cut one part of `outer`.
    __aicore__ inline Boxes(const Box& outer, const Grid& grid)
        : Box(outer),
          tiles_(grid.pieces, outer.part),
          grid_(grid),
          axes_(grid.reduced),
          stepAxis_(grid.pieceAxis),
          period_(grid.pieces.period)
    {
        Place();
    }

    __aicore__ inline bool More() const { return tiles_.More(); }

    __aicore__ inline void Next()
    {
        tiles_.Next();
        Place();
    }

private:
    // The step axis changes fastest, then the others from the innermost, then the part.
    __aicore__ inline void Place()
    {
        if (!More()) {
            return;
        }
        int64_t rest = tiles_.Offset() / period_;
        for (uint32_t axis = grid_.rank; axis-- > 0;) {
            const int64_t extent = grid_.extents[axis];
            int64_t most = grid_.box[axis];
            if (axis == stepAxis_) {
                starts[axis] = tiles_.Offset() % period_;
                most = tiles_.Count();
            } else if ((axes_ >> axis & 1) != 0) {
                const int64_t boxes = (extent + most - 1) / most;
                starts[axis] = rest % boxes * most;
                rest /= boxes;
            } else if (axes_ == grid_.reduced) {
                continue;  // the outer box has placed it
            }
            counts[axis] = static_cast<uint32_t>(Least(most, extent - starts[axis]));
        }
        part = axes_ == grid_.reduced ? part : rest;
        rows = Reach(0, grid_.lanes);
        columns = Reach(grid_.lanes, grid_.rank);
        pitch = grid_.pitch;
        count = (rows - 1) * pitch + columns;
        across = (grid_.reduced & 1) != 0;
        kept = across ? columns : rows;
    }

    // One more than the position of the box's last index among these axes.
    __aicore__ inline uint32_t Reach(uint32_t from, uint32_t to) const
    {
        uint32_t last = 0;
        for (uint32_t axis = from; axis < to; ++axis) {
            last = last * grid_.box[axis] + (counts[axis] == 0 ? 0 : counts[axis] - 1);
        }
        return last + 1;
    }

    Tiles tiles_;
    const Grid& grid_;
    uint32_t axes_;
    uint32_t stepAxis_;
    int64_t period_;
};

}  // namespace dslc
