// The operator libraries' ways to read an input of integers on the host. Each gives false if it cannot.
#pragma once

#include "log/log.h"

namespace Ops::Base {

template <typename T>
bool GetValueToShape(const gert::Tensor* tensor, gert::Shape& shape)
{
    if (tensor == nullptr || tensor->GetAddr() == nullptr) {
        return false;
    }
    shape.SetScalar();
    for (int64_t at = 0; at < tensor->GetShapeSize(); ++at) {
        shape.AppendDim(tensor->GetData<T>()[at]);
    }
    return true;
}

inline bool GetConstIntToShape(const gert::ExtendedKernelContext* context, int64_t input, gert::Shape& shape)
{
    const gert::Tensor* tensor = context->GetInputTensor(input);
    const ge::DataType dtype = tensor == nullptr ? ge::DT_UNDEFINED : tensor->dtype;
    return dtype == ge::DT_INT32 ? GetValueToShape<int32_t>(tensor, shape)
           : dtype == ge::DT_UINT32
               ? GetValueToShape<uint32_t>(tensor, shape)
               : (dtype == ge::DT_INT64 || dtype == ge::DT_UINT64) && GetValueToShape<int64_t>(tensor, shape);
}

template <typename T>
bool GetConstInt(const gert::ExtendedKernelContext* context, int64_t input, T& value)
{
    gert::Shape items;
    return GetConstIntToShape(context, input, items) && !items.IsScalar() && (value = static_cast<T>(items[0]), true);
}

}  // namespace Ops::Base
