// Registers an operator's host functions, for dslc_sim::Registered to find.
#pragma once

// A kernel may share a header with its host code. It has no use for this one, and has the dtypes' names as macros.
#ifndef DSLC_SIM_OP_KERNEL

#include "dslc_sim/op_context.h"

namespace gert {
enum class TilingPlacement { TILING_ON_HOST, TILING_ON_AICPU };
}

namespace dslc_sim {

// A function that was not registered is null.
struct OpFunctions {
    ge::graphStatus (*tiling)(gert::TilingContext*) = nullptr;
    ge::graphStatus (*tilingParse)(gert::TilingParseContext*) = nullptr;
    ge::graphStatus (*inferShape)(gert::InferShapeContext*) = nullptr;
    ge::graphStatus (*inferDataType)(gert::InferDataTypeContext*) = nullptr;
    ge::graphStatus (*inferShapeRange)(gert::InferShapeRangeContext*) = nullptr;
    void* (*newCompileInfo)() = nullptr;  // of the type that tilingParse fills
    void (*deleteCompileInfo)(void*) = nullptr;
    size_t tilingBytes = 0;   // if the operator says how much tiling data it can have
    uint64_t hostInputs = 0;  // a bit for each input whose values the functions may read

    OpFunctions& Tiling(decltype(tiling) function, size_t mostBytes = 0)
    {
        return tiling = function, tilingBytes = mostBytes, *this;
    }
    OpFunctions& InferShape(decltype(inferShape) function) { return inferShape = function, *this; }
    OpFunctions& InferDataType(decltype(inferDataType) function) { return inferDataType = function, *this; }
    OpFunctions& InferShapeRange(decltype(inferShapeRange) function) { return inferShapeRange = function, *this; }

    OpFunctions& InferOutDataTypeSameWithFirstInput()
    {
        return InferDataType([](gert::InferDataTypeContext* context) {
            for (size_t index = 0; index < context->GetComputeNodeOutputNum(); ++index) {
                context->SetOutputDataType(index, context->GetInputDataType(0));
            }
            return ge::GRAPH_SUCCESS;
        });
    }

    OpFunctions& InputsDataDependency(std::initializer_list<int32_t> inputs)
    {
        for (const int32_t position : inputs) {
            hostInputs |= uint64_t{1} << position;
        }
        return *this;
    }

    OpFunctions& TilingInputsDataDependency(std::initializer_list<int32_t> inputs,
                                            std::initializer_list<gert::TilingPlacement> = {})
    {
        return InputsDataDependency(inputs);
    }

    template <typename CompileInfo>
    OpFunctions& TilingParse(decltype(tilingParse) function)
    {
        newCompileInfo = []() -> void* { return new CompileInfo(); };
        deleteCompileInfo = [](void* info) { delete static_cast<CompileInfo*>(info); };
        tilingParse = function;
        return *this;
    }
};

OpFunctions& Registered(const char* type);

}  // namespace dslc_sim

#define DSLC_SIM_JOIN(a, b) a##b
#define DSLC_SIM_UNIQUE(name, number) DSLC_SIM_JOIN(name, number)
#define IMPL_OP(type) \
    [[maybe_unused]] static auto& DSLC_SIM_UNIQUE(dslcSimOp, __COUNTER__) = ::dslc_sim::Registered(#type)
#define IMPL_OP_OPTILING IMPL_OP
#define IMPL_OP_INFERSHAPE IMPL_OP

#endif
