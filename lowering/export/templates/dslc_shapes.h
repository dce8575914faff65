// Shapes as a graph has them: an extent may be unknown (-1), and so may the rank (the shape {-2}).
#pragma once

#include "dslc_views.h"

namespace dslc {

constexpr int64_t kUnknown = -1;
constexpr int64_t kUnknownRank = -2;

inline Shape UnknownRank() { return MakeShape({kUnknownRank}); }
inline bool HasRank(const Shape& shape) { return shape != UnknownRank(); }

inline bool IsKnown(const Shape& shape)
{
    bool known = true;
    for (int32_t axis = 0; axis < shape.rank; ++axis) {
        known = known && shape.extents[axis] >= 0;
    }
    return known;
}

inline int64_t PartialExtent(const Shape& shape, int64_t axis)
{
    return HasRank(shape) ? Extent(shape, axis) : kUnknown;
}

inline Shape PartialSubshape(const Shape& shape, int64_t start, int64_t stop)
{
    return HasRank(shape) ? Subshape(shape, start, stop) : shape;
}

inline Shape PartialConcatenate(const Shape& a, const Shape& b)
{
    return HasRank(a) && HasRank(b) ? Concatenate(a, b) : UnknownRank();
}

inline Shape PartialReduced(const Shape& shape, int64_t axes, bool keepDims)
{
    return HasRank(shape) ? Reduced(shape, axes, keepDims) : shape;
}

inline Shape PartialExpanded(const Shape& shape, int64_t axes)
{
    return HasRank(shape) ? Expanded(shape, axes) : shape;
}

// An unknown extent beside a known one other than 1 can only give that one.
inline Shape PartialBroadcast(Shape a, Shape b)
{
    if (!HasRank(a) || !HasRank(b)) {
        return UnknownRank();
    }
    for (int32_t back = 1; back <= Minimum(a.rank, b.rank); ++back) {
        int64_t& x = a.extents[a.rank - back];
        int64_t& y = b.extents[b.rank - back];
        if (x != 1 && y != 1 && Minimum(x, y) == kUnknown) {
            x = y = Maximum(x, y);
        }
    }
    return BroadcastShapes(a, b);
}

}  // namespace dslc
