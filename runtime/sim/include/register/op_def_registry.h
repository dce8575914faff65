// An operator's definition. What decides how it is called and built is kept; the rest is only accepted.
#pragma once

#include <list>

#include "register/op_impl_registry.h"

namespace ops {

enum Option { IGNORE = 0, OPTIONAL = 1, REQUIRED = 2, DYNAMIC = 3, VIRTUAL = 4 };
enum class FollowType { ALL, DTYPE, FORMAT, SHAPE };
enum class DependScope { ALL, TILING };

struct OpParamDef {
    std::string name;
    Option option = REQUIRED;
    std::vector<ge::DataType> dtypes;
    std::vector<ge::Format> formats;
    bool combines = false;  // each of its dtypes goes with every row of the others
    std::string follows;    // the input whose dtype it has
    bool isScalar = false;
    bool onHost = false;
    bool isCleared = false;
    bool isCounted = false;  // the kernel reports its shape

    OpParamDef& ParamType(Option given) { return option = given, *this; }
    OpParamDef& DataType(const std::vector<ge::DataType>& given) { return dtypes = given, *this; }
    OpParamDef& DataTypeList(const std::vector<ge::DataType>& given) { return combines = true, DataType(given); }
    OpParamDef& Format(const std::vector<ge::Format>& given) { return formats = given, *this; }
    OpParamDef& FormatList(const std::vector<ge::Format>& given) { return Format(given); }
    OpParamDef& ValueDepend(Option, DependScope = DependScope::ALL) { return onHost = true, *this; }
    OpParamDef& OutputShapeDependOnCompute() { return isCounted = true, *this; }
    OpParamDef& Scalar() { return isScalar = true, *this; }
    OpParamDef& InitValue(uint64_t value) { return isCleared = value == 0, *this; }
    OpParamDef& Follow(const char* input, FollowType what = FollowType::ALL)
    {
        return follows = what == FollowType::ALL || what == FollowType::DTYPE ? input : follows, *this;
    }

    OpParamDef& UnknownShapeFormat(const std::vector<ge::Format>&) { return *this; }
    OpParamDef& DataTypeForBinQuery(const std::vector<ge::DataType>&) { return *this; }
    OpParamDef& FormatForBinQuery(const std::vector<ge::Format>&) { return *this; }
    OpParamDef& AutoContiguous() { return *this; }
    OpParamDef& IgnoreContiguous() { return *this; }
    OpParamDef& ScalarList() { return *this; }
    OpParamDef& To(ge::DataType) { return *this; }
    OpParamDef& To(const char*) { return *this; }
    OpParamDef& Version(uint32_t) { return *this; }
    OpParamDef& Comment(const char*) { return *this; }
};

struct OpAttrDef {
    std::string name;
    Option option = REQUIRED;
    const char* type = "";
    bool hasDefault = false;
    std::vector<std::string> items;  // of the default

    OpAttrDef& AttrType(Option given) { return option = given, *this; }
    OpAttrDef &Bool(), &Bool(bool), &Int(), &Int(int64_t), &Float(), &Float(float), &String(), &String(const char*);
    OpAttrDef &ListBool(), &ListBool(const std::vector<bool>&);
    OpAttrDef &ListInt(), &ListInt(const std::vector<int64_t>&);
    OpAttrDef &ListFloat(), &ListFloat(const std::vector<float>&);
    OpAttrDef& Version(uint32_t) { return *this; }
    OpAttrDef& Comment(const char*) { return *this; }
};

// Those of the definition, or those that replace them on one family of chips.
struct OpParameters {
    OpParameters();
    OpParameters(const OpParameters&);
    OpParameters& operator=(const OpParameters&);
    ~OpParameters();

    OpParamDef& Input(const char* name);
    OpParamDef& Output(const char* name);

    std::list<OpParamDef> inputs;
    std::list<OpParamDef> outputs;
};

struct OpAICoreConfig : OpParameters {
    std::string family;
    std::string file;   // of the kernel, without its suffix
    std::string entry;  // the kernel's function

    OpAICoreConfig() = default;
    explicit OpAICoreConfig(const char*) {}

    OpAICoreConfig& DynamicCompileStaticFlag(bool) { return *this; }
    OpAICoreConfig& DynamicFormatFlag(bool) { return *this; }
    OpAICoreConfig& DynamicRankSupportFlag(bool) { return *this; }
    OpAICoreConfig& DynamicShapeSupportFlag(bool) { return *this; }
    OpAICoreConfig& NeedCheckSupportFlag(bool) { return *this; }
    OpAICoreConfig& PrecisionReduceFlag(bool) { return *this; }
    OpAICoreConfig& ExtendCfgInfo(const char* key, const char* value);
};

struct OpAICoreDef {
    dslc_sim::OpFunctions& functions;
    std::list<OpAICoreConfig> configs;

    OpAICoreDef& SetTiling(decltype(functions.tiling) function) { return functions.Tiling(function), *this; }
    OpAICoreDef& AddConfig(const char* family, const OpAICoreConfig& config = {});
};

class OpDef : public OpParameters {
public:
    explicit OpDef(const char* type);
    virtual ~OpDef();

    OpAttrDef& Attr(const char* name);
    OpAICoreDef& AICore() { return dslcCore; }
    OpDef& SetInferShape(decltype(dslc_sim::OpFunctions::inferShape) function)
    {
        return dslcCore.functions.InferShape(function), *this;
    }
    OpDef& SetInferDataType(decltype(dslc_sim::OpFunctions::inferDataType) function)
    {
        return dslcCore.functions.InferDataType(function), *this;
    }
    OpDef& SetInferShapeRange(decltype(dslc_sim::OpFunctions::inferShapeRange) function)
    {
        return dslcCore.functions.InferShapeRange(function), *this;
    }

    // The prefix keeps these apart from a definition's own names.
    const char* dslcType;
    OpAICoreDef dslcCore;
    std::list<OpAttrDef> dslcAttributes;
};

}  // namespace ops

namespace dslc_sim {

// All that the program has made.
std::vector<const ops::OpDef*>& Definitions();

}  // namespace dslc_sim

#define OP_ADD(Type, ...) [[maybe_unused]] static const Type dslcSimDefinition##Type(#Type)
