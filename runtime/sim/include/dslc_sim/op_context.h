// The contexts that CANN hands to an operator's host functions, as far as exported operators use them.
#pragma once

#include <any>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <valarray>
#include <vector>

#include "graph/types.h"

namespace fe {
class PlatFormInfos;
}

namespace gert {

class Shape {
public:
    Shape(std::vector<int64_t> dims = {}) : dims_(std::move(dims)) {}

    size_t GetDimNum() const { return dims_.size(); }
    int64_t GetDim(size_t axis) const { return dims_.at(axis); }
    void SetDimNum(size_t rank) { dims_.resize(rank); }
    void SetDim(size_t axis, int64_t extent) { dims_.at(axis) = extent; }

private:
    std::vector<int64_t> dims_;
};

// In the format ND the two shapes are one.
struct StorageShape {
    Shape shape;

    const Shape& GetOriginShape() const { return shape; }
    const Shape& GetStorageShape() const { return shape; }
};

struct CompileTimeTensorDesc {
    ge::DataType dtype = ge::DT_UNDEFINED;

    ge::DataType GetDataType() const { return dtype; }
};

enum TensorPlacement { kOnDeviceHbm, kOnHost };

struct TensorPlacementUtils {
    static bool IsOnDevice(TensorPlacement placement) { return placement == kOnDeviceHbm; }
};

// An input's values.
struct Tensor {
    const void* address = nullptr;
    TensorPlacement placement = kOnHost;

    const void* GetAddr() const { return address; }
    TensorPlacement GetPlacement() const { return placement; }
};

template <typename T>
struct Range {
    T min;
    T max;

    const T* GetMin() const { return &min; }
    const T* GetMax() const { return &max; }
    T* GetMin() { return &min; }
    T* GetMax() { return &max; }
};

// Where the tensors of one parameter of the definition are among those of a node.
struct AnchorInstanceInfo {
    size_t start = 0;
    size_t count = 0;

    size_t GetInstanceStart() const { return start; }
    size_t GetInstanceNum() const { return count; }
};

template <typename T>
struct TypedContinuousVector {
    std::valarray<T> items;  // a vector of bools would be packed

    size_t GetSize() const { return items.size(); }
    const T* GetData() const { return std::begin(items); }
};

class TilingData {
public:
    size_t capacity = SIZE_MAX;
    std::vector<uint8_t> bytes;

    void SetDataSize(size_t size) { bytes.resize(size, 0xa5); }

    template <typename T>
    ge::graphStatus Append(const T* data, size_t count)
    {
        if (bytes.size() + count * sizeof(T) > capacity) {
            return ge::GRAPH_FAILED;
        }
        bytes.insert(bytes.end(), reinterpret_cast<const uint8_t*>(data),
                     reinterpret_cast<const uint8_t*>(data + count));
        return ge::GRAPH_SUCCESS;
    }
};

struct RuntimeAttrs {
    std::vector<std::any> values;  // each a bool, an int64_t, a float, a TypedContinuousVector of them, or a string

    const char* GetStr(size_t index) const
    {
        const auto* text = GetAttrPointer<std::string>(index);
        return text == nullptr ? nullptr : text->c_str();
    }

    // Null for the wrong type too, where CANN would reinterpret the bytes.
    template <typename T>
    const T* GetAttrPointer(size_t index) const
    {
        return index < values.size() ? std::any_cast<T>(&values[index]) : nullptr;
    }
};

}  // namespace gert

namespace dslc_sim {

struct OpTensor {
    gert::CompileTimeTensorDesc description;
    gert::StorageShape shape;
    gert::Tensor values;
    gert::Range<gert::Shape> shapeRange = {};
    gert::Range<gert::Tensor> valueRange = {};
};

// One use of an operator: what its host functions read, and what they leave.
struct OpNode {
    const char* type = "";
    std::vector<OpTensor> inputs;  // several for a list, and none for an absent input
    std::vector<OpTensor> outputs;
    std::vector<gert::AnchorInstanceInfo> inputParameters;
    std::vector<gert::AnchorInstanceInfo> outputParameters;
    gert::RuntimeAttrs attributes;
    bool hasPlatform = true;  // a compiled model's tiling has only what TilingParse kept
    std::any compileInfo;

    uint64_t tilingKey = 0;
    uint32_t blocks = 0;
    uint32_t scheduleMode = 0;
    std::vector<size_t> workspaceSizes;  // the first includes the system's part
    gert::TilingData tilingData;
};

class OpContext {
public:
    explicit OpContext(OpNode& node) : node_(node) {}

    const char* GetNodeName() const { return node_.type; }
    const gert::RuntimeAttrs* GetAttrs() const { return &node_.attributes; }
    const gert::CompileTimeTensorDesc* GetInputDesc(size_t index) const { return Description(node_.inputs, index); }
    const gert::CompileTimeTensorDesc* GetOutputDesc(size_t index) const { return Description(node_.outputs, index); }

    // These take a parameter's position in the definition.
    const gert::AnchorInstanceInfo* GetIrInputInstanceInfo(size_t index) const
    {
        return index < node_.inputParameters.size() ? &node_.inputParameters[index] : nullptr;
    }

    const gert::AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t index) const
    {
        return index < node_.outputParameters.size() ? &node_.outputParameters[index] : nullptr;
    }

    const gert::CompileTimeTensorDesc* GetDynamicInputDesc(size_t index, size_t place) const
    {
        return GetInputDesc(InputNumber(index, place));
    }

    const gert::CompileTimeTensorDesc* GetOptionalInputDesc(size_t index) const
    {
        return GetDynamicInputDesc(index, 0);
    }

    const gert::Tensor* GetDynamicInputTensor(size_t index, size_t place) const
    {
        const size_t number = InputNumber(index, place);
        return number < node_.inputs.size() ? &node_.inputs[number].values : nullptr;
    }

protected:
    // Among the node's inputs; past them if the parameter has no such tensor.
    size_t InputNumber(size_t index, size_t place) const
    {
        const gert::AnchorInstanceInfo* info = GetIrInputInstanceInfo(index);
        return info != nullptr && place < info->count ? info->start + place : SIZE_MAX;
    }

    static const gert::CompileTimeTensorDesc* Description(const std::vector<OpTensor>& tensors, size_t index)
    {
        return index < tensors.size() ? &tensors[index].description : nullptr;
    }

    static gert::StorageShape* ShapeOf(std::vector<OpTensor>& tensors, size_t index)
    {
        return index < tensors.size() ? &tensors[index].shape : nullptr;
    }

    // PlatformAscendC knows the chip without looking at this.
    fe::PlatFormInfos* Platform() const
    {
        return node_.hasPlatform ? reinterpret_cast<fe::PlatFormInfos*>(&node_) : nullptr;
    }

    OpNode& node_;
};

}  // namespace dslc_sim

namespace gert {

class TilingContext : public dslc_sim::OpContext {
public:
    using OpContext::OpContext;

    const StorageShape* GetInputShape(size_t index) const { return ShapeOf(node_.inputs, index); }
    const StorageShape* GetDynamicInputShape(size_t index, size_t place) const
    {
        return GetInputShape(InputNumber(index, place));
    }
    const StorageShape* GetOutputShape(size_t index) const { return ShapeOf(node_.outputs, index); }
    fe::PlatFormInfos* GetPlatformInfo() const { return Platform(); }

    template <typename T>
    const T* GetCompileInfo() const
    {
        return std::any_cast<T>(&node_.compileInfo);
    }

    // CANN does not clear the tiling data or the sizes, so here they start as poison.
    template <typename T>
    T* GetTilingData()
    {
        node_.tilingData.SetDataSize(sizeof(T));
        return reinterpret_cast<T*>(node_.tilingData.bytes.data());
    }

    TilingData* GetRawTilingData() { return &node_.tilingData; }

    size_t* GetWorkspaceSizes(size_t count)
    {
        node_.workspaceSizes.resize(count, SIZE_MAX);
        return node_.workspaceSizes.data();
    }

    ge::graphStatus SetTilingKey(uint64_t key) { return Set(node_.tilingKey, key); }
    ge::graphStatus SetBlockDim(uint32_t blocks) { return Set(node_.blocks, blocks); }
    ge::graphStatus SetScheduleMode(uint32_t mode) { return Set(node_.scheduleMode, mode); }

private:
    template <typename T>
    static ge::graphStatus Set(T& field, T value)
    {
        field = value;
        return ge::GRAPH_SUCCESS;
    }
};

class TilingParseContext : public dslc_sim::OpContext {
public:
    using OpContext::OpContext;

    fe::PlatFormInfos* GetPlatformInfo() const { return Platform(); }

    template <typename T>
    T* GetCompiledInfo()
    {
        return std::any_cast<T>(&node_.compileInfo);
    }
};

class InferShapeContext : public dslc_sim::OpContext {
public:
    using OpContext::OpContext;

    const Shape* GetInputShape(size_t index) const { return Inside(ShapeOf(node_.inputs, index)); }
    const Shape* GetDynamicInputShape(size_t index, size_t place) const
    {
        return GetInputShape(InputNumber(index, place));
    }
    Shape* GetOutputShape(size_t index) { return Inside(ShapeOf(node_.outputs, index)); }

private:
    static Shape* Inside(StorageShape* shape) { return shape == nullptr ? nullptr : &shape->shape; }
};

class InferShapeRangeContext : public dslc_sim::OpContext {
public:
    using OpContext::OpContext;

    const Range<Shape>* GetDynamicInputShapeRange(size_t index, size_t place) const
    {
        const size_t number = InputNumber(index, place);
        return number < node_.inputs.size() ? &node_.inputs[number].shapeRange : nullptr;
    }

    const Range<Tensor>* GetDynamicInputTensorRange(size_t index, size_t place) const
    {
        const size_t number = InputNumber(index, place);
        return number < node_.inputs.size() ? &node_.inputs[number].valueRange : nullptr;
    }

    Range<Shape>* GetOutputShapeRange(size_t index)
    {
        return index < node_.outputs.size() ? &node_.outputs[index].shapeRange : nullptr;
    }
};

class InferDataTypeContext : public dslc_sim::OpContext {
public:
    using OpContext::OpContext;

    ge::DataType GetInputDataType(size_t index) const { return DTypeOf(GetInputDesc(index)); }
    ge::DataType GetDynamicInputDataType(size_t index, size_t place) const
    {
        return DTypeOf(GetDynamicInputDesc(index, place));
    }
    ge::DataType GetOutputDataType(size_t index) const { return DTypeOf(GetOutputDesc(index)); }

    ge::graphStatus SetOutputDataType(size_t index, ge::DataType dtype)
    {
        if (index >= node_.outputs.size()) {
            return ge::GRAPH_FAILED;
        }
        node_.outputs[index].description.dtype = dtype;
        return ge::GRAPH_SUCCESS;
    }

private:
    static ge::DataType DTypeOf(const CompileTimeTensorDesc* description)
    {
        return description == nullptr ? ge::DT_UNDEFINED : description->dtype;
    }
};

}  // namespace gert
