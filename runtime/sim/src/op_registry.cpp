// What an operator's host sources register: its functions, its definition, its tiling structs and its keys.
#include <cstdio>
#include <map>

#include "dslc_sim/template_keys.h"
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"

namespace dslc_sim {

bool g_readPastRank = false;

OpFunctions& Registered(const char* type)
{
    static std::map<std::string, OpFunctions> registry;
    return registry[type];
}

std::vector<const ops::OpDef*>& Definitions()
{
    static std::vector<const ops::OpDef*> definitions;
    return definitions;
}

std::vector<TilingField>& TilingFields()
{
    static std::vector<TilingField> fields;
    return fields;
}

std::vector<TilingClass>& TilingClasses()
{
    static std::vector<TilingClass> classes;
    return classes;
}

void Record(const TilingField& field)
{
    const auto isSame = [&](const TilingField& other) {
        return std::strcmp(other.owner, field.owner) == 0 && std::strcmp(other.name, field.name) == 0;
    };
    if (std::none_of(TilingFields().begin(), TilingFields().end(), isSame)) {
        TilingFields().push_back(field);
    }
}

KeyLayout& TemplateKeys()
{
    static KeyLayout layout;
    return layout;
}

// The first word says what follows: 1 for a list; else a count of ranges, their ends, and for 2 a list too.
std::vector<uint64_t> ListedValues(std::initializer_list<uint64_t> words)
{
    std::vector<uint64_t> values;
    const uint64_t* at = words.begin() + 1;
    if (*words.begin() != 1 && at != words.end()) {
        for (uint64_t ranges = *at++; ranges > 0 && words.end() - at >= 2; --ranges, at += 2) {
            for (uint64_t value = at[0]; value <= at[1]; ++value) {
                values.push_back(value);
            }
        }
    }
    values.insert(values.end(), at, *words.begin() == 0 ? at : words.end());
    return values;
}

uint64_t PackKey(const std::vector<KeyField>& fields, std::initializer_list<uint64_t> arguments)
{
    uint64_t key = 0;
    uint32_t shift = 0;
    for (size_t index = 0; index < std::min(fields.size(), arguments.size()) && shift < 64; ++index) {
        const KeyField& field = fields[index];
        uint64_t value = arguments.begin()[index];
        if (field.kind == KeyField::LISTED) {
            value = std::find(field.values.begin(), field.values.end(), value) - field.values.begin();
            if (value == field.values.size()) {
                return UINT64_MAX;
            }
        }
        key |= value << shift;
        shift += field.bits;
    }
    return key;
}

}  // namespace dslc_sim

namespace ops {
namespace {

template <typename T>
T& Named(std::list<T>& all, const char* name)
{
    const auto found = std::find_if(all.begin(), all.end(), [&](const T& each) { return each.name == name; });
    T& named = found != all.end() ? *found : all.emplace_back();
    named.name = name;
    return named;
}

std::string Text(const char* text) { return text; }
std::string Text(bool value) { return value ? "1" : "0"; }
std::string Text(int64_t value) { return std::to_string(value); }
std::string Text(float value)
{
    char text[32];
    std::snprintf(text, sizeof(text), "%.9g", value);
    return text;
}

template <typename T>
OpAttrDef& WithDefault(OpAttrDef& attribute, const std::vector<T>& items)
{
    attribute.hasDefault = true;
    attribute.items.clear();
    for (const T item : items) {
        attribute.items.push_back(Text(item));
    }
    return attribute;
}

}  // namespace

#define ATTRIBUTE(Name, T)                                       \
    OpAttrDef& OpAttrDef::Name() { return type = #Name, *this; } \
    OpAttrDef& OpAttrDef::Name(T value) { return WithDefault<T>(Name(), {value}); }
#define LIST_ATTRIBUTE(Name, T)                                  \
    OpAttrDef& OpAttrDef::Name() { return type = #Name, *this; } \
    OpAttrDef& OpAttrDef::Name(const std::vector<T>& values) { return WithDefault(Name(), values); }

ATTRIBUTE(Bool, bool)
ATTRIBUTE(Int, int64_t)
ATTRIBUTE(Float, float)
ATTRIBUTE(String, const char*)
LIST_ATTRIBUTE(ListBool, bool)
LIST_ATTRIBUTE(ListInt, int64_t)
LIST_ATTRIBUTE(ListFloat, float)

OpParameters::OpParameters() = default;
OpParameters::OpParameters(const OpParameters&) = default;
OpParameters& OpParameters::operator=(const OpParameters&) = default;
OpParameters::~OpParameters() = default;

OpParamDef& OpParameters::Input(const char* name) { return Named(inputs, name); }

OpParamDef& OpParameters::Output(const char* name) { return Named(outputs, name); }

OpAICoreConfig& OpAICoreConfig::ExtendCfgInfo(const char* key, const char* value)
{
    file = std::strcmp(key, "opFile.value") == 0 ? value : file;
    entry = std::strcmp(key, "opInterface.value") == 0 ? value : entry;
    return *this;
}

OpAICoreDef& OpAICoreDef::AddConfig(const char* family, const OpAICoreConfig& config)
{
    configs.emplace_back(config).family = family;
    return *this;
}

OpDef::OpDef(const char* type) : dslcType(type), dslcCore{dslc_sim::Registered(type), {}}
{
    dslc_sim::Definitions().push_back(this);
}

OpDef::~OpDef() = default;

OpAttrDef& OpDef::Attr(const char* name) { return Named(dslcAttributes, name); }

}  // namespace ops
