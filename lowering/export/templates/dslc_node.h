// For a node with lists, optional inputs, strings or values on the host. An `index` is a parameter's
// position in the definition. A node numbers its tensors differently once a list or an absent input comes first.
#pragma once

#include "dslc_lists.h"
#include "dslc_context.h"

namespace dslc {

// Of an absent input or an empty list.
constexpr int32_t kAnyDType = ge::DT_UNDEFINED;

using DTypeRow = std::initializer_list<int32_t>;

// A parameter's tensors among those of a node.
struct Instances {
    size_t first = 0;
    size_t count = 0;

    explicit Instances(const gert::AnchorInstanceInfo* info)
    {
        if (info != nullptr) {
            first = info->GetInstanceStart();
            count = info->GetInstanceNum();
        }
    }
};

// Inputs

template <typename Context>
bool ReadInput(const Context* context, size_t index, Tensor& tensor, size_t place = 0)
{
    return ReadTensor(context->GetDynamicInputDesc(index, place), context->GetDynamicInputShape(index, place), tensor);
}

template <typename Context>
bool ReadInput(const Context* context, size_t index, TensorList& list)
{
    list.count = static_cast<int64_t>(Instances(context->GetIrInputInstanceInfo(index)).count);
    bool valid = list.count <= kMaxItems;
    for (int64_t i = 0; valid && i < list.count; ++i) {
        valid = ReadInput(context, index, list[i], i) && list[i].dtype == list[0].dtype;
    }
    list.dtype = list.count == 0 ? kAnyDType : list[0].dtype;
    return valid;
}

// Leaves `data` null if the values are not to be had, as in a graph that computes them.
template <typename Context, typename T>
bool ReadInput(const Context* context, size_t index, HostTensor<T>& tensor)
{
    Tensor described;
    if (!ReadInput(context, index, described)) {
        return false;
    }
    tensor.dtype = described.dtype;
    const gert::Tensor* given = context->GetDynamicInputTensor(index, 0);
    const int64_t count = Size(described.shape);
    const bool hasValues = given != nullptr && given->GetAddr() != nullptr &&
                           !gert::TensorPlacementUtils::IsOnDevice(given->GetPlacement());
    if (!IsKnown(described.shape) || (count != 0 && !hasValues)) {
        return true;
    }
    tensor.data = Somewhere();
    const void* values = count == 0 ? nullptr : given->GetAddr();
    List<T>& list = tensor;
    if (tensor.dtype == kInt64) {
        list = AsList<T>(static_cast<const int64_t*>(values), count);
    } else if (tensor.dtype == kInt32) {
        list = AsList<T>(static_cast<const int32_t*>(values), count);
    } else if (tensor.dtype == kFloat32) {
        list = AsList<T>(static_cast<const float*>(values), count);
    } else if (tensor.dtype == kBool) {
        list = AsList<T>(static_cast<const uint8_t*>(values), count);
    } else {
        return false;
    }
    return true;
}

template <typename Context, typename Input>
bool ReadOptionalInput(const Context* context, size_t index, Input& input)
{
    input.dtype = kAnyDType;
    input.given = context->GetOptionalInputDesc(index) != nullptr;
    return !input.given || ReadInput(context, index, input);
}

// Attributes

inline bool ReadText(const gert::RuntimeAttrs* attributes, size_t index, Text& text)
{
    text.chars = attributes == nullptr ? nullptr : attributes->GetStr(index);
    return text.chars != nullptr;
}

template <typename Stored, typename T>
bool ReadList(const gert::RuntimeAttrs* attributes, size_t index, List<T>& list)
{
    using Vector = gert::TypedContinuousVector<Stored>;
    const Vector* stored = attributes == nullptr ? nullptr : attributes->GetAttrPointer<Vector>(index);
    if (stored != nullptr) {
        list = AsList<T>(stored->GetData(), static_cast<int64_t>(stored->GetSize()));
    }
    return stored != nullptr;
}

// CANN has no absent number, so one that may be absent comes as a list of at most one.
template <typename Stored, typename T>
bool ReadList(const gert::RuntimeAttrs* attributes, size_t index, Optional<T>& number)
{
    List<T> list;
    const bool valid = ReadList<Stored>(attributes, index, list) && list.count <= 1;
    number = {list.count == 1, list[0]};
    return valid;
}

// Outputs

template <typename Context>
bool ReadOutputDType(const Context* context, size_t index, Tensor& tensor)
{
    const Instances outputs(context->GetIrOutputInstanceInfo(index));
    return outputs.count == 1 && ReadDType(context->GetOutputDesc(outputs.first), tensor);
}

template <typename Context>
bool ReadOutputDType(const Context* context, size_t index, TensorList& list)
{
    const Instances outputs(context->GetIrOutputInstanceInfo(index));
    bool valid = outputs.count <= static_cast<size_t>(kMaxItems);
    for (size_t i = 0; valid && i < outputs.count; ++i) {
        valid = ReadDType(context->GetOutputDesc(outputs.first + i), list[i]) && list[i].dtype == list[0].dtype;
    }
    list.dtype = outputs.count == 0 ? kAnyDType : list[0].dtype;
    return valid;
}

inline bool HasShapes(const gert::TilingContext* context, size_t index, const Tensor* tensors, int64_t count)
{
    const Instances outputs(context->GetIrOutputInstanceInfo(index));
    bool same = static_cast<int64_t>(outputs.count) == count;
    for (size_t i = 0; same && i < outputs.count; ++i) {
        same = HasShape(context->GetOutputShape(outputs.first + i), tensors[i].shape);
    }
    return same;
}

inline bool HasShapes(const gert::TilingContext* context, size_t index, const Tensor& tensor)
{
    return HasShapes(context, index, &tensor, 1);
}

inline bool HasShapes(const gert::TilingContext* context, size_t index, const TensorList& list)
{
    return HasShapes(context, index, list.items, list.count);
}

inline bool WriteShapes(gert::InferShapeContext* context, size_t index, const Tensor& tensor)
{
    const Instances outputs(context->GetIrOutputInstanceInfo(index));
    return outputs.count == 1 && WriteShape(tensor.shape, context->GetOutputShape(outputs.first));
}

// Inference may have stopped short of a tensor, whose rank is then unknown. The length is final once any has a shape.
inline bool WriteShapes(gert::InferShapeContext* context, size_t index, const TensorList& list)
{
    const Instances outputs(context->GetIrOutputInstanceInfo(index));
    const auto count = static_cast<int64_t>(outputs.count);
    bool valid = count <= kMaxItems;
    for (int64_t i = 0; valid && i < Maximum(count, Minimum(list.count, kMaxItems)); ++i) {
        const bool hasShape = i < list.count && list.items[i].shape.rank >= 0;
        valid = !hasShape || count == list.count;
        if (valid && i < count) {
            valid =
                WriteShape(hasShape ? list.items[i].shape : UnknownRank(), context->GetOutputShape(outputs.first + i));
        }
    }
    return valid;
}

// Dtypes

// Gives empty lists their dtypes in the first row that the other tensors fit.
inline void SettleDTypes(std::initializer_list<int32_t*> dtypes, std::initializer_list<DTypeRow> rows)
{
    for (const DTypeRow& row : rows) {
        bool fits = true;
        for (size_t i = 0; i < row.size(); ++i) {
            fits = fits && (*dtypes.begin()[i] == kAnyDType || *dtypes.begin()[i] == row.begin()[i]);
        }
        for (size_t i = 0; fits && i < row.size(); ++i) {
            *dtypes.begin()[i] = row.begin()[i];
        }
    }
}

// A row has the dtypes of so many inputs, and then those of the outputs. An output whose dtype is undefined fits any.
inline bool FitsRow(const gert::InferDataTypeContext* context, size_t inputs, const DTypeRow& row, bool withOutputs)
{
    bool fits = true;
    for (size_t index = 0; index < inputs; ++index) {
        for (size_t i = 0; i < Instances(context->GetIrInputInstanceInfo(index)).count; ++i) {
            fits = fits && context->GetDynamicInputDataType(index, i) == row.begin()[index];
        }
    }
    for (size_t index = inputs; withOutputs && index < row.size(); ++index) {
        const Instances outputs(context->GetIrOutputInstanceInfo(index - inputs));
        for (size_t i = 0; i < outputs.count; ++i) {
            const int32_t dtype = context->GetOutputDataType(outputs.first + i);
            fits = fits && (dtype == kAnyDType || dtype == row.begin()[index]);
        }
    }
    return fits;
}

// Null if no row fits, or if those that do differ in an output that the node has.
inline const DTypeRow* OnlyRow(const gert::InferDataTypeContext* context, size_t inputs,
                               std::initializer_list<DTypeRow> rows, bool withOutputs)
{
    const DTypeRow* found = nullptr;
    for (const DTypeRow& row : rows) {
        if (!FitsRow(context, inputs, row, withOutputs)) {
            continue;
        }
        for (size_t index = inputs; found != nullptr && index < row.size(); ++index) {
            const bool exists = Instances(context->GetIrOutputInstanceInfo(index - inputs)).count != 0;
            if (exists && row.begin()[index] != found->begin()[index]) {
                return nullptr;
            }
        }
        found = &row;
    }
    return found;
}

// Where the inputs leave a choice, the graph must give the outputs' dtypes.
inline bool InferDTypes(gert::InferDataTypeContext* context, size_t inputs, std::initializer_list<DTypeRow> rows)
{
    const DTypeRow* row = OnlyRow(context, inputs, rows, false);
    row = row != nullptr ? row : OnlyRow(context, inputs, rows, true);
    for (size_t index = inputs; row != nullptr && index < row->size(); ++index) {
        const Instances outputs(context->GetIrOutputInstanceInfo(index - inputs));
        for (size_t i = 0; i < outputs.count; ++i) {
            context->SetOutputDataType(outputs.first + i, static_cast<ge::DataType>(row->begin()[index]));
        }
    }
    return row != nullptr;
}

}  // namespace dslc
