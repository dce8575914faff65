// The contexts that CANN hands to an operator's host functions.
#pragma once

#include "dslc_sim/op_values.h"

namespace fe {
class PlatFormInfos;
}

namespace gert {

// Where the tensors of one parameter of the definition are among those of a node.
struct AnchorInstanceInfo {
    size_t start = 0;
    size_t count = 0;

    size_t GetInstanceStart() const { return start; }
    size_t GetInstanceNum() const { return count; }
};

}  // namespace gert

namespace dslc_sim {

// The inputs of a node, or its outputs. A list has several tensors, and an absent input none.
struct OpTensors {
    std::vector<gert::Tensor> tensors;
    std::vector<gert::AnchorInstanceInfo> parameters;

    gert::Tensor* At(size_t index) { return index < tensors.size() ? &tensors[index] : nullptr; }
    const gert::AnchorInstanceInfo* Parameter(size_t index) const
    {
        return index < parameters.size() ? &parameters[index] : nullptr;
    }
    gert::Tensor* Of(size_t parameter, size_t place)
    {
        const gert::AnchorInstanceInfo* info = Parameter(parameter);
        return info != nullptr && place < info->count ? At(info->start + place) : nullptr;
    }
};

// One use of an operator: what its host functions read, and what they leave.
struct OpNode {
    static constexpr size_t kMostWorkspaces = 16;

    const char* type = "";
    OpTensors inputs;
    OpTensors outputs;
    gert::RuntimeAttrs attributes;
    bool hasPlatform = true;  // a compiled model's tiling has only what TilingParse kept
    std::shared_ptr<void> compileInfo;

    std::vector<gert::Range<gert::Shape>> outputRanges;
    uint64_t tilingKey = 0;
    uint32_t blocks = 0;
    uint32_t scheduleMode = 0;
    size_t workspaceCount = 0;
    size_t workspaceSizes[kMostWorkspaces] = {};  // the first includes the system's part
    gert::TilingData tilingData;
};

}  // namespace dslc_sim

namespace gert {

// A function with Ir, Required, Optional or Dynamic in its name takes a parameter's position in the definition. The
// others count the node's tensors.
class ExtendedKernelContext {
public:
    explicit ExtendedKernelContext(dslc_sim::OpNode& node) : node_(node) {}

    const char* GetNodeName() const { return node_.type; }
    const char* GetNodeType() const { return node_.type; }
    const RuntimeAttrs* GetAttrs() const { return &node_.attributes; }
    size_t GetComputeNodeInputNum() const { return node_.inputs.tensors.size(); }
    size_t GetComputeNodeOutputNum() const { return node_.outputs.tensors.size(); }
    const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t index) const { return node_.inputs.Parameter(index); }
    const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t index) const { return node_.outputs.Parameter(index); }

    // The context stands for its node's description too.
    const ExtendedKernelContext* GetComputeNodeInfo() const { return this; }
    size_t GetInputsNum() const { return GetComputeNodeInputNum(); }
    size_t GetOutputsNum() const { return GetComputeNodeOutputNum(); }
    const AnchorInstanceInfo* GetInputInstanceInfo(size_t index) const { return GetIrInputInstanceInfo(index); }

    const CompileTimeTensorDesc* GetOutputDesc(size_t index) const { return node_.outputs.At(index); }

// The four ways to name an input, for one thing that may be asked of it.
#define DSLC_SIM_OF_INPUTS(Result, What, from)                                                                     \
    Result GetInput##What(size_t index) const { return from(node_.inputs.At(index)); }                             \
    Result GetDynamicInput##What(size_t index, size_t place) const { return from(node_.inputs.Of(index, place)); } \
    Result GetOptionalInput##What(size_t index) const { return GetDynamicInput##What(index, 0); }                  \
    Result GetRequiredInput##What(size_t index) const { return GetDynamicInput##What(index, 0); }

    DSLC_SIM_OF_INPUTS(const CompileTimeTensorDesc*, Desc, )
    DSLC_SIM_OF_INPUTS(const Tensor*, Tensor, )

protected:
    static StorageShape* Shapes(Tensor* tensor) { return tensor == nullptr ? nullptr : &tensor->shapes; }

    // PlatformAscendC knows the chip without looking at this.
    fe::PlatFormInfos* Platform() const
    {
        return node_.hasPlatform ? reinterpret_cast<fe::PlatFormInfos*>(&node_) : nullptr;
    }

    template <typename T>
    static ge::graphStatus Set(T& field, T value)
    {
        field = value;
        return ge::GRAPH_SUCCESS;
    }

    dslc_sim::OpNode& node_;
};

class TilingContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    DSLC_SIM_OF_INPUTS(const StorageShape*, Shape, Shapes)
    const StorageShape* GetOutputShape(size_t index) const { return Shapes(node_.outputs.At(index)); }
    fe::PlatFormInfos* GetPlatformInfo() const { return Platform(); }
    int32_t GetDeterministic() const { return 0; }
    TilingData* GetRawTilingData() { return &node_.tilingData; }

    template <typename T = void>
    const T* GetCompileInfo() const
    {
        return static_cast<const T*>(node_.compileInfo.get());
    }

    template <typename T>
    T* GetTilingData()
    {
        if (sizeof(T) > node_.tilingData.GetCapacity()) {
            return nullptr;
        }
        node_.tilingData.SetDataSize(sizeof(T));
        return static_cast<T*>(node_.tilingData.GetData());
    }

    size_t* GetWorkspaceSizes(size_t count)
    {
        if (count > node_.kMostWorkspaces) {
            return nullptr;
        }
        node_.workspaceCount = count;
        return node_.workspaceSizes;
    }

    size_t GetWorkspaceNum() const { return node_.workspaceCount; }
    uint64_t GetTilingKey() const { return node_.tilingKey; }
    uint32_t GetBlockDim() const { return node_.blocks; }
    ge::graphStatus SetTilingKey(uint64_t key) { return Set(node_.tilingKey, key); }
    ge::graphStatus SetBlockDim(uint32_t blocks) { return Set(node_.blocks, blocks); }
    ge::graphStatus SetSimdNumBlocks(uint32_t blocks) { return SetBlockDim(blocks); }
    ge::graphStatus SetScheduleMode(uint32_t mode) { return Set(node_.scheduleMode, mode); }
    ge::graphStatus SetNeedAtomic(bool) { return ge::GRAPH_SUCCESS; }
    ge::graphStatus SetLocalMemorySize(uint32_t) { return ge::GRAPH_SUCCESS; }
};

class TilingParseContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    fe::PlatFormInfos* GetPlatformInfo() const { return Platform(); }
    const char* GetCompiledJson() const { return "{}"; }

    template <typename T>
    T* GetCompiledInfo()
    {
        return static_cast<T*>(node_.compileInfo.get());
    }
};

class InferShapeContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    DSLC_SIM_OF_INPUTS(const Shape*, Shape, ShapeOf)
    Shape* GetOutputShape(size_t index) { return ShapeOf(node_.outputs.At(index)); }

private:
    static Shape* ShapeOf(Tensor* tensor) { return tensor == nullptr ? nullptr : &tensor->shapes.shape; }
};

// An unknown extent is taken to lie between 1 and no limit.
class InferShapeRangeContext : public ExtendedKernelContext {
public:
    explicit InferShapeRangeContext(dslc_sim::OpNode& node) : ExtendedKernelContext(node)
    {
        for (const Tensor& input : node.inputs.tensors) {
            Shape least = input.shapes.shape;
            std::replace(&least[0], &least[0] + least.GetDimNum(), ge::UNKNOWN_DIM, int64_t{1});
            shapes_.push_back({least, input.shapes.shape});
            values_.push_back({input, input});
        }
        node.outputRanges.assign(node.outputs.tensors.size(), {});
    }

    DSLC_SIM_OF_INPUTS(const Range<Shape>*, ShapeRange, ShapesOf)
    DSLC_SIM_OF_INPUTS(const Range<Tensor>*, TensorRange, ValuesOf)
    Range<Shape>* GetOutputShapeRange(size_t index)
    {
        return index < node_.outputRanges.size() ? &node_.outputRanges[index] : nullptr;
    }

private:
    const Range<Shape>* ShapesOf(Tensor* input) const { return input ? &shapes_[input - node_.inputs.At(0)] : nullptr; }
    const Range<Tensor>* ValuesOf(Tensor* input) const
    {
        return input ? &values_[input - node_.inputs.At(0)] : nullptr;
    }

    std::vector<Range<Shape>> shapes_;
    std::vector<Range<Tensor>> values_;
};

class InferDataTypeContext : public ExtendedKernelContext {
public:
    using ExtendedKernelContext::ExtendedKernelContext;

    DSLC_SIM_OF_INPUTS(ge::DataType, DataType, DTypeOf)
    ge::DataType GetOutputDataType(size_t index) const { return DTypeOf(node_.outputs.At(index)); }

    ge::graphStatus SetOutputDataType(size_t index, ge::DataType dtype)
    {
        Tensor* output = node_.outputs.At(index);
        return output == nullptr ? ge::GRAPH_FAILED : Set(output->dtype, dtype);
    }

private:
    static ge::DataType DTypeOf(const Tensor* tensor) { return tensor == nullptr ? ge::DT_UNDEFINED : tensor->dtype; }
};

#undef DSLC_SIM_OF_INPUTS

}  // namespace gert
