// For a node with an output whose length depends on the data. A graph gives it the room that its range asks for.
#pragma once

#include "dslc_node.h"

namespace dslc {

// Shows the ranges of a node's inputs as shapes, in which an extent that is not settled is unknown.
class SettledInputs {
public:
    explicit SettledInputs(const gert::InferShapeRangeContext* context) : context_(context) {}

    auto GetNodeName() const { return context_->GetNodeName(); }
    auto GetAttrs() const { return context_->GetAttrs(); }
    auto GetIrInputInstanceInfo(size_t index) const { return context_->GetIrInputInstanceInfo(index); }
    auto GetIrOutputInstanceInfo(size_t index) const { return context_->GetIrOutputInstanceInfo(index); }
    auto GetDynamicInputDesc(size_t index, size_t place) const { return context_->GetDynamicInputDesc(index, place); }
    auto GetOptionalInputDesc(size_t index) const { return context_->GetOptionalInputDesc(index); }
    auto GetOutputDesc(size_t index) const { return context_->GetOutputDesc(index); }

    const gert::Tensor* GetDynamicInputTensor(size_t index, size_t place) const
    {
        const auto* range = context_->GetDynamicInputTensorRange(index, place);
        return range == nullptr ? nullptr : range->GetMax();
    }

    // Good until the next call.
    const gert::Shape* GetDynamicInputShape(size_t index, size_t place) const
    {
        const auto* range = context_->GetDynamicInputShapeRange(index, place);
        Shape least;
        Shape most;
        if (range == nullptr || !ReadShape(range->GetMin(), least) || !ReadShape(range->GetMax(), most)) {
            return nullptr;
        }
        for (int32_t axis = 0; HasRank(most) && axis < Minimum(least.rank, most.rank); ++axis) {
            most.extents[axis] = least.extents[axis] == most.extents[axis] ? most.extents[axis] : kUnknown;
        }
        return WriteShape(least.rank == most.rank ? most : UnknownRank(), &shape_) ? &shape_ : nullptr;
    }

private:
    const gert::InferShapeRangeContext* context_;
    mutable gert::Shape shape_;
};

inline void ForgetLength(Shape& shape)
{
    if (HasRank(shape) && shape.rank > 0) {
        shape.extents[0] = kUnknown;
    }
}

// An unknown extent goes from 0 to -1, which is no limit.
inline bool WriteRange(const Shape& most, bool mayBeShorter, gert::Range<gert::Shape>* range)
{
    Shape least = most;
    for (int32_t axis = 0; HasRank(most) && axis < most.rank; ++axis) {
        least.extents[axis] = axis == 0 && mayBeShorter ? 0 : Maximum<int64_t>(most.extents[axis], 0);
    }
    return range != nullptr && WriteShape(least, range->GetMin()) && WriteShape(most, range->GetMax());
}

inline bool WriteRanges(gert::InferShapeRangeContext* context, size_t index, const Tensor& tensor,
                        bool mayBeShorter = false)
{
    const Instances outputs(context->GetIrOutputInstanceInfo(index));
    return outputs.count == 1 && WriteRange(tensor.shape, mayBeShorter, context->GetOutputShapeRange(outputs.first));
}

inline bool WriteRanges(gert::InferShapeRangeContext* context, size_t index, const TensorList& list)
{
    const Instances outputs(context->GetIrOutputInstanceInfo(index));
    bool valid = true;
    for (size_t i = 0; valid && i < outputs.count; ++i) {
        const bool hasShape = static_cast<int64_t>(i) < Minimum(list.count, kMaxItems) && list.items[i].shape.rank >= 0;
        valid = WriteRange(hasShape ? list.items[i].shape : UnknownRank(), false,
                           context->GetOutputShapeRange(outputs.first + i));
    }
    return valid;
}

// A graph may leave the length unknown. An aclnn call gives the greatest.
inline bool HasRoom(const gert::TilingContext* context, size_t index, const Tensor& tensor)
{
    const gert::StorageShape* given = context->GetOutputShape(Instances(context->GetIrOutputInstanceInfo(index)).first);
    Shape shape;
    Shape open = tensor.shape;
    ForgetLength(open);
    const bool isOpen = given != nullptr && ReadShape(&given->GetStorageShape(), shape) && shape == open;
    return isOpen || HasShapes(context, index, tensor);
}

}  // namespace dslc
