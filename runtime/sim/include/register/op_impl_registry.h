// Registers an operator's host functions, for a test to find with dslc_sim::Registered.
#pragma once

#include <map>
#include <set>
#include <string>

#include "dslc_sim/op_context.h"

namespace dslc_sim {

// A function that was not registered is null.
struct OpFunctions {
    ge::graphStatus (*tiling)(gert::TilingContext*) = nullptr;
    ge::graphStatus (*tilingParse)(gert::TilingParseContext*) = nullptr;
    ge::graphStatus (*inferShape)(gert::InferShapeContext*) = nullptr;
    ge::graphStatus (*inferShapeRange)(gert::InferShapeRangeContext*) = nullptr;
    ge::graphStatus (*inferDataType)(gert::InferDataTypeContext*) = nullptr;
    std::any compileInfo;          // a fresh one, of the type that tilingParse fills
    std::set<int32_t> hostInputs;  // the positions of the inputs whose values the functions may read
    size_t countedOutputs = 0;     // so many have a shape that the kernel reports

    OpFunctions& Tiling(decltype(tiling) function, size_t /* mostBytes */ = 0) { return tiling = function, *this; }
    OpFunctions& InputsDataDependency(std::initializer_list<int32_t> inputs)
    {
        return hostInputs.insert(inputs), *this;
    }
    OpFunctions& InferShape(decltype(inferShape) function) { return inferShape = function, *this; }
    OpFunctions& InferShapeRange(decltype(inferShapeRange) function) { return inferShapeRange = function, *this; }
    OpFunctions& InferDataType(decltype(inferDataType) function) { return inferDataType = function, *this; }

    template <typename CompileInfo>
    OpFunctions& TilingParse(decltype(tilingParse) function)
    {
        compileInfo = CompileInfo{};
        tilingParse = function;
        return *this;
    }
};

inline OpFunctions& Registered(const std::string& type)
{
    static std::map<std::string, OpFunctions> registry;
    return registry[type];
}

}  // namespace dslc_sim

#define DSLC_SIM_REGISTER(name, type) [[maybe_unused]] static auto& name = ::dslc_sim::Registered(type)
#define IMPL_OP(type) DSLC_SIM_REGISTER(dslcSimOp##type, #type)
#define IMPL_OP_OPTILING(type) DSLC_SIM_REGISTER(dslcSimTiling##type, #type)
#define IMPL_OP_INFERSHAPE(type) DSLC_SIM_REGISTER(dslcSimInferShape##type, #type)
