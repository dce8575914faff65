// Partly unknown shapes that are made with lists.
#pragma once

#include "dslc_lists.h"
#include "dslc_shapes.h"

namespace dslc {

inline Shape PartialPermuted(const Shape& shape, const List<int64_t>& order)
{
    return HasRank(shape) ? Permuted(shape, order) : shape;
}

// The free extent is -1 already, and so stays unknown if the size is.
inline Shape PartialWithFreeExtent(const Shape& shape, int64_t size)
{
    return size == kUnknown ? shape : WithFreeExtent(shape, size);
}

}  // namespace dslc
