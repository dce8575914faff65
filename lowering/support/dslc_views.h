// Views of memory, as NumPy has them. Strides are lists of numbers as shapes are, and count elements.
#pragma once

#include "dslc_host.h"

namespace dslc {

inline Shape DenseStrides(Shape shape)
{
    uint64_t stride = 1;
    for (int32_t axis = shape.rank; axis-- > 0;) {
        const auto extent = static_cast<uint64_t>(shape.extents[axis]);
        shape.extents[axis] = static_cast<int64_t>(stride);
        stride *= extent;
    }
    return shape;
}

// With the strides of `axes` negated. That has a bit for each, the last axis first.
inline Shape Flipped(Shape strides, int64_t axes)
{
    for (int32_t axis = 0; axis < strides.rank; ++axis) {
        strides.extents[axis] *= (axes >> (strides.rank - 1 - axis) & 1) != 0 ? -1 : 1;
    }
    return strides;
}

// The strides that give a view the shape `target`. It is broadcast if it can be. If not, it has the size of `target`
// and is dense or has one axis, and its elements keep their order.
inline Shape FittedStrides(const Shape& shape, const Shape& strides, const Shape& target)
{
    bool broadcasts = true;
    for (int32_t axis = -shape.rank; axis < 0; ++axis) {
        broadcasts = broadcasts && (Extent(shape, axis) == 1 || Extent(shape, axis) == Extent(target, axis));
    }
    Shape fitted = DenseStrides(target);
    for (int32_t axis = -target.rank; axis < 0; ++axis) {
        int64_t& stride = fitted.extents[target.rank + axis];
        stride = !broadcasts ? stride * Extent(strides, -1) : Extent(shape, axis) == 1 ? 0 : Extent(strides, axis);
    }
    return fitted;
}

// How many elements a view's first index moves when `axes` are flipped.
inline int64_t LastOffset(const Shape& shape, const Shape& strides, int64_t axes)
{
    int64_t offset = 0;
    for (int32_t axis = 0; axis < shape.rank; ++axis) {
        const bool isFlipped = (axes >> (shape.rank - 1 - axis) & 1) != 0;
        offset += isFlipped ? Maximum<int64_t>(shape.extents[axis] - 1, 0) * strides.extents[axis] : 0;
    }
    return offset;
}

// Whether every index of a view whose first is at `offset` lies among `room` elements.
inline bool StaysWithin(const Shape& shape, const Shape& strides, int64_t offset, int64_t room)
{
    if (Size(shape) == 0) {
        return true;
    }
    if (offset < 0 || offset >= room) {
        return false;
    }
    int64_t below = offset;
    int64_t above = room - 1 - offset;
    for (int32_t axis = 0; axis < shape.rank; ++axis) {
        int64_t& left = strides.extents[axis] < 0 ? below : above;
        if (!VectorFits(shape.extents[axis], strides.extents[axis], left + 1)) {
            return false;
        }
        left -= (shape.extents[axis] - 1) * Magnitude(strides.extents[axis]);
    }
    return true;
}

// Whether each stride steps over all that the smaller ones reach, so that no two indices share an element.
inline bool HasNoOverlap(const Shape& shape, const Shape& strides)
{
    for (int32_t axis = 0; axis < shape.rank && Size(shape) > 0; ++axis) {
        const int64_t stride = Magnitude(strides.extents[axis]);
        int64_t reach = 0;
        for (int32_t other = 0; other < shape.rank; ++other) {
            const int64_t smaller = Magnitude(strides.extents[other]);
            reach += other != axis && smaller <= stride ? (shape.extents[other] - 1) * smaller : 0;
        }
        if (shape.extents[axis] > 1 && stride <= reach) {
            return false;
        }
    }
    return true;
}

// Elements of `width` bytes. The first index is `offset` bytes from the memory's address.
struct View {
    int64_t offset;
    int64_t width;
    Shape shape;
    Shape strides;
};

inline View Dense(int64_t offset, int64_t width, const Shape& shape)
{
    return {offset, width, shape, DenseStrides(shape)};
}

inline View Strided(int64_t offset, int64_t width, const Shape& shape, const Shape& strides)
{
    return {offset, width, shape, strides};
}

// The same elements in the same order, on as few axes as can hold them.
inline View Merged(const View& view)
{
    View merged{view.offset, view.width, {}, {}};
    int32_t& rank = merged.shape.rank;
    for (int32_t axis = 0; axis < view.shape.rank; ++axis) {
        const int64_t extent = view.shape.extents[axis];
        const int64_t stride = view.strides.extents[axis];
        if (extent == 1) {
            continue;
        }
        if (rank == 0 || merged.strides.extents[rank - 1] != stride * extent) {
            merged.shape.extents[rank++] = 1;
        }
        merged.shape.extents[rank - 1] *= extent;
        merged.strides.extents[rank - 1] = stride;
    }
    merged.strides.rank = rank;
    return merged;
}

// Whether a view is `size` elements that follow each other: upwards if `step` is 1, and downwards if it is -1.
inline bool IsContiguous(const Shape& shape, const Shape& strides, int64_t size, int64_t step)
{
    const View merged = Merged({0, 1, shape, strides});
    return Size(shape) == size && merged.shape.rank <= 1 && Magnitude(step) == 1 && Extent(merged.strides, 0) == step;
}

// `count` runs of `width` bytes, the first at `offset` and each `step` after the one before.
struct Runs {
    int64_t offset;
    int64_t count;
    int64_t width;
    int64_t step;

    int64_t Begin() const { return offset + Minimum<int64_t>((count - 1) * step, 0); }
    int64_t End() const { return count == 0 ? Begin() : offset + Maximum<int64_t>((count - 1) * step, 0) + width; }
    bool SpanMeets(const Runs& other) const { return Begin() < other.End() && other.Begin() < End(); }

    // Whether each lies wholly in the other's gaps.
    bool Interleaves(const Runs& other) const
    {
        const int64_t apart = Magnitude(step);
        if (apart == 0 || apart != Magnitude(other.step)) {
            return false;
        }
        const int64_t lead = Modulo(other.Begin() - Begin(), apart);
        return lead >= width && lead + other.width <= apart;
    }
};

// Runs that cover a view: one for each index of its longest stride. They may cover gaps too.
inline Runs RunsOf(const View& whole)
{
    const View view = Merged(whole);
    Runs runs{view.offset, Size(view.shape) > 0, view.width, view.width};
    int32_t outer = -1;
    for (int32_t axis = 0; axis < view.shape.rank && runs.count > 0; ++axis) {
        const int64_t longest = outer < 0 ? 0 : Magnitude(view.strides.extents[outer]);
        outer = Magnitude(view.strides.extents[axis]) > longest ? axis : outer;
    }
    for (int32_t axis = 0; axis < view.shape.rank && outer >= 0; ++axis) {
        const int64_t stride = view.strides.extents[axis] * view.width;
        const int64_t reach = axis == outer ? 0 : (view.shape.extents[axis] - 1) * stride;
        runs.offset += Minimum<int64_t>(reach, 0);
        runs.width += Magnitude(reach);
        runs.count = axis == outer ? view.shape.extents[axis] : runs.count;
        runs.step = axis == outer ? stride : runs.step;
    }
    return runs;
}

inline int64_t Lowest(const View& view) { return RunsOf(view).Begin(); }

// Whether two views of one memory are sure to share no byte.
inline bool AreApart(const View& a, const View& b)
{
    const Runs ours = RunsOf(a);
    const Runs theirs = RunsOf(b);
    return !ours.SpanMeets(theirs) || ours.Interleaves(theirs);
}

}  // namespace dslc
