// Between CANN's contexts and the records of tiling code. A function that returns false met a null or a bad value.
#pragma once

#include "register/op_impl_registry.h"
#include "dslc_plan.h"
#include "dslc_shapes.h"

namespace dslc {

inline bool ReadShape(const gert::Shape* given, Shape& shape)
{
    if (given == nullptr || given->GetDimNum() > kMaxRank) {
        return false;
    }
    shape.rank = static_cast<int32_t>(given->GetDimNum());
    for (int32_t axis = 0; axis < shape.rank; ++axis) {
        shape.extents[axis] = given->GetDim(axis);
    }
    return true;
}

// Tiling sees whole shapes only.
inline bool ReadShape(const gert::StorageShape* given, Shape& shape)
{
    return given != nullptr && ReadShape(&given->GetStorageShape(), shape) && IsValid(shape);
}

inline bool ReadDType(const gert::CompileTimeTensorDesc* description, Tensor& tensor)
{
    tensor.dtype = description == nullptr ? ge::DT_UNDEFINED : description->GetDataType();
    return description != nullptr;
}

template <typename GivenShape>
bool ReadTensor(const gert::CompileTimeTensorDesc* description, const GivenShape* shape, Tensor& tensor)
{
    return ReadDType(description, tensor) && ReadShape(shape, tensor.shape);
}

template <typename Stored, typename T>
bool ReadAttribute(const gert::RuntimeAttrs* attributes, size_t index, T& value)
{
    const Stored* stored = attributes == nullptr ? nullptr : attributes->GetAttrPointer<Stored>(index);
    if (stored != nullptr) {
        value = *stored;
    }
    return stored != nullptr;
}

// A scalar may come as one element on one axis.
inline bool HasShape(const gert::StorageShape* given, const Shape& wanted)
{
    Shape shape;
    return ReadShape(given, shape) && (shape == wanted || (Size(shape) == 1 && Size(wanted) == 1));
}

inline bool WriteShape(const Shape& shape, gert::Shape* result)
{
    if (result == nullptr || shape.rank < 0) {
        return false;
    }
    bool valid = true;
    result->SetDimNum(shape.rank);
    for (int32_t axis = 0; axis < shape.rank; ++axis) {
        valid = valid && (shape.extents[axis] >= kUnknown || !HasRank(shape));
        result->SetDim(axis, shape.extents[axis]);
    }
    return valid;
}

}  // namespace dslc
