// The operator libraries' functions on shapes, and their ready-made inference.
#pragma once

#include "log/log.h"
#include "register/op_impl_registry.h"

namespace Ops::Base {

inline bool IsUnknownRank(const gert::Shape& shape) { return shape == gert::Shape{ge::UNKNOWN_DIM_NUM}; }
inline void SetUnknownRank(gert::Shape& shape) { shape = {ge::UNKNOWN_DIM_NUM}; }
bool IsUnknownShape(const gert::Shape& shape);
void SetUnknownShape(int64_t rank, gert::Shape& shape);

bool BroadcastShape(const gert::Shape* a, const gert::Shape* b, gert::Shape* result);
bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* result);
ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context);
ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context);
ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t inputs);
// The axes are the second input's values, and the first attribute says whether they are kept.
ge::graphStatus InferShape4Reduce(gert::InferShapeContext* context);

template <typename Rank, typename Axis>
bool CheckAxisBounds(Rank rank, Axis axis)
{
    const auto count = static_cast<int64_t>(rank), at = static_cast<int64_t>(axis);
    return at == 0 || (-count <= at && at < count);
}

}  // namespace Ops::Base

namespace dslc_sim {

ge::graphStatus ReduceShape(gert::Shape shape, const std::vector<int64_t>& axes, bool keeps, gert::Shape* result);

}  // namespace dslc_sim

namespace Ops::Base {

template <typename T>
ge::graphStatus ReduceDimsWithKeepDims(const gert::Shape* shape, const T* axes, int32_t count, gert::Shape* result)
{
    return dslc_sim::ReduceShape(*shape, {axes, axes + count}, true, result);
}

template <typename T>
ge::graphStatus ReduceDimsWithoutKeepDims(const gert::Shape* shape, const T* axes, int32_t count, gert::Shape* result)
{
    return dslc_sim::ReduceShape(*shape, {axes, axes + count}, false, result);
}

}  // namespace Ops::Base
