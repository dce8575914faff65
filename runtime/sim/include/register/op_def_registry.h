// An operator's definition. Its functions and the inputs whose values they read are registered; the rest is only
// accepted.
#pragma once

#include "register/op_impl_registry.h"

namespace ops {

enum Option { OPTIONAL = 1, REQUIRED = 2, DYNAMIC = 3 };

struct OpParamDef {
    dslc_sim::OpFunctions& functions;
    int32_t position;

    OpParamDef& ParamType(Option) { return *this; }
    OpParamDef& DataType(const std::vector<ge::DataType>&) { return *this; }
    OpParamDef& Format(const std::vector<ge::Format>&) { return *this; }
    OpParamDef& UnknownShapeFormat(const std::vector<ge::Format>&) { return *this; }
    OpParamDef& AutoContiguous() { return *this; }
    OpParamDef& OutputShapeDependOnCompute() { return ++functions.countedOutputs, *this; }
    OpParamDef& ValueDepend(Option) { return functions.InputsDataDependency({position}), *this; }
    OpParamDef& Scalar() { return *this; }
    OpParamDef& To(ge::DataType) { return *this; }
    OpParamDef& To(const char*) { return *this; }
};

struct OpAttrDef {
    OpAttrDef& AttrType(Option) { return *this; }
    OpAttrDef& Bool(bool = false) { return *this; }
    OpAttrDef& Int(int64_t = 0) { return *this; }
    OpAttrDef& Float(float = 0) { return *this; }
    OpAttrDef& String(const char* = "") { return *this; }
    OpAttrDef& ListBool(std::vector<bool> = {}) { return *this; }
    OpAttrDef& ListInt(std::vector<int64_t> = {}) { return *this; }
    OpAttrDef& ListFloat(std::vector<float> = {}) { return *this; }
};

struct OpAICoreConfig {
    OpAICoreConfig& DynamicCompileStaticFlag(bool) { return *this; }
    OpAICoreConfig& DynamicFormatFlag(bool) { return *this; }
    OpAICoreConfig& DynamicRankSupportFlag(bool) { return *this; }
    OpAICoreConfig& DynamicShapeSupportFlag(bool) { return *this; }
    OpAICoreConfig& NeedCheckSupportFlag(bool) { return *this; }
    OpAICoreConfig& PrecisionReduceFlag(bool) { return *this; }
    OpAICoreConfig& ExtendCfgInfo(const char*, const char*) { return *this; }
};

struct OpAICoreDef {
    dslc_sim::OpFunctions& functions;

    OpAICoreDef& SetTiling(decltype(functions.tiling) function) { return functions.Tiling(function), *this; }
    OpAICoreDef& AddConfig(const char*, const OpAICoreConfig& = {}) { return *this; }
};

class OpDef {
public:
    explicit OpDef(const char* type) : core_{dslc_sim::Registered(type)} {}

    OpParamDef Input(const char*) { return {core_.functions, inputs_++}; }
    OpParamDef Output(const char*) { return {core_.functions, -1}; }
    OpAttrDef Attr(const char*) { return {}; }
    OpAICoreDef& AICore() { return core_; }

    OpDef& SetInferShape(decltype(dslc_sim::OpFunctions::inferShape) function)
    {
        core_.functions.InferShape(function);
        return *this;
    }

    OpDef& SetInferShapeRange(decltype(dslc_sim::OpFunctions::inferShapeRange) function)
    {
        core_.functions.InferShapeRange(function);
        return *this;
    }

    OpDef& SetInferDataType(decltype(dslc_sim::OpFunctions::inferDataType) function)
    {
        core_.functions.InferDataType(function);
        return *this;
    }

private:
    OpAICoreDef core_;
    int32_t inputs_ = 0;
};

}  // namespace ops

#define OP_ADD(Type) [[maybe_unused]] static const Type dslcSimDefinition##Type(#Type)
