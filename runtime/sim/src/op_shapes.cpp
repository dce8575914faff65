// The operator libraries' ready-made shape inference.
#include "util/shape_util.h"

namespace dslc_sim {

ge::graphStatus ReduceShape(gert::Shape shape, const std::vector<int64_t>& axes, bool keeps, gert::Shape* result)
{
    const auto rank = static_cast<int64_t>(shape.GetDimNum());
    for (const int64_t axis : axes) {
        OP_CHECK_IF(!Ops::Base::CheckAxisBounds(std::max<int64_t>(rank, 1), axis),
                    OP_LOGE("reduction", "there is no axis %" PRId64, axis), return ge::GRAPH_FAILED);
    }
    result->SetScalar();
    for (int64_t axis = 0; axis < rank; ++axis) {
        if (std::none_of(axes.begin(), axes.end(), [&](int64_t each) { return (each + rank) % rank == axis; })) {
            result->AppendDim(shape[axis]);
        } else if (keeps) {
            result->AppendDim(1);
        }
    }
    return ge::GRAPH_SUCCESS;
}

}  // namespace dslc_sim

namespace Ops::Base {

bool IsUnknownShape(const gert::Shape& shape)
{
    return std::count(&shape[0], &shape[0] + shape.GetDimNum(), ge::UNKNOWN_DIM) != 0;
}

void SetUnknownShape(int64_t rank, gert::Shape& shape)
{
    shape.SetScalar();
    for (int64_t axis = 0; axis < rank; ++axis) {
        shape.AppendDim(ge::UNKNOWN_DIM);
    }
}

bool BroadcastShape(const gert::Shape* a, const gert::Shape* b, gert::Shape* result)
{
    if (a->GetDimNum() < b->GetDimNum()) {
        std::swap(a, b);
    }
    gert::Shape whole = *a;
    for (size_t axis = 0; axis < b->GetDimNum(); ++axis) {
        int64_t& extent = whole[a->GetDimNum() - b->GetDimNum() + axis];
        if (extent == 1) {
            extent = (*b)[axis];
        } else if ((*b)[axis] != 1 && (*b)[axis] != extent) {
            OP_LOGE("broadcast", "%s does not suit %s", ToString(*a).c_str(), ToString(*b).c_str());
            return false;
        }
    }
    *result = whole;
    return true;
}

bool BroadcastShape(const std::vector<const gert::Shape*>& shapes, gert::Shape* result)
{
    gert::Shape whole;
    const auto joins = [&](const gert::Shape* shape) {
        return shape != nullptr && BroadcastShape(&whole, shape, &whole);
    };
    return result != nullptr && std::all_of(shapes.begin(), shapes.end(), joins) && (*result = whole, true);
}

ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context, size_t inputs)
{
    std::vector<const gert::Shape*> shapes;
    for (size_t index = 0; index < inputs; ++index) {
        shapes.push_back(context->GetInputShape(index));
    }
    return BroadcastShape(shapes, context->GetOutputShape(0)) ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}

ge::graphStatus InferShape4Broadcast(gert::InferShapeContext* context) { return InferShape4Broadcast(context, 2); }

ge::graphStatus InferShape4Elewise(gert::InferShapeContext* context) { return InferShape4Broadcast(context, 1); }

ge::graphStatus InferShape4Reduce(gert::InferShapeContext* context)
{
    const gert::Tensor* given = context->GetInputTensor(1);
    const bool* keeps = context->GetAttrs()->GetBool(0);
    OP_CHECK_NULL_WITH_CONTEXT(context, given);
    OP_CHECK_NULL_WITH_CONTEXT(context, given->GetAddr());
    OP_CHECK_NULL_WITH_CONTEXT(context, keeps);
    std::vector<int64_t> axes;
    for (int64_t at = 0; at < given->GetShapeSize(); ++at) {
        axes.push_back(given->dtype == ge::DT_INT32 ? given->GetData<int32_t>()[at] : given->GetData<int64_t>()[at]);
    }
    return dslc_sim::ReduceShape(*context->GetInputShape(0), axes, *keeps, context->GetOutputShape(0));
}

}  // namespace Ops::Base
