// All that a folder's host code has registered, as JSON.
#pragma once

#include <cstdio>

#include "dslc_sim/template_keys.h"
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"

// What is JSON already.
struct Raw {
    std::string text;
};

inline std::string Text(const Raw& raw) { return raw.text; }
inline std::string Text(bool value) { return value ? "true" : "false"; }

template <typename T>
std::enable_if_t<std::is_integral_v<T>, std::string> Text(T number)
{
    return std::to_string(number);
}

inline std::string Text(const std::string& text)
{
    std::string quoted = "\"";
    for (const unsigned char letter : text) {
        char escape[8];
        std::snprintf(escape, sizeof(escape), letter < ' ' || letter == '"' || letter == '\\' ? "\\u%04x" : "%c",
                      letter);
        quoted += escape;
    }
    return quoted + '"';
}

inline std::string Text(const char* text) { return Text(std::string(text)); }

// An array of what `change` makes of each item.
template <typename Items, typename Change>
Raw Each(const Items& items, Change change)
{
    std::string text;
    for (const auto& item : items) {
        text += (text.empty() ? "" : ", ") + Text(change(item));
    }
    return {"[" + text + "]"};
}

template <typename T>
std::string Text(const std::vector<T>& items)
{
    return Each(items, [](const T& item) { return item; }).text;
}

// An object.
struct Json {
    std::string members;

    template <typename T>
    Json& Add(const char* name, const T& value)
    {
        members += (members.empty() ? "" : ", ") + Text(name) + ": " + Text(value);
        return *this;
    }
};

inline std::string Text(const Json& object) { return "{" + object.members + "}"; }

inline Json Described(const ops::OpParameters& parameters)
{
    const auto number = [](int value) { return value; };
    const auto described = [&](const ops::OpParamDef& each) {
        return Json()
            .Add("name", each.name)
            .Add("optional", each.option == ops::OPTIONAL)
            .Add("is_list", each.option == ops::DYNAMIC)
            .Add("dtypes", Each(each.dtypes, number))
            .Add("formats", Each(each.formats, number))
            .Add("combines", each.combines)
            .Add("follows", each.follows)
            .Add("is_scalar", each.isScalar)
            .Add("on_host", each.onHost)
            .Add("is_cleared", each.isCleared)
            .Add("is_counted", each.isCounted);
    };
    return Json().Add("inputs", Each(parameters.inputs, described)).Add("outputs", Each(parameters.outputs, described));
}

inline Json Described(const ops::OpDef* definition)
{
    const auto attribute = [](const ops::OpAttrDef& each) {
        return Json()
            .Add("name", each.name)
            .Add("type", each.type)
            .Add("optional", each.option == ops::OPTIONAL)
            .Add("default", Raw{each.hasDefault ? Text(each.items) : "null"});
    };
    const auto config = [](const ops::OpAICoreConfig& each) {
        return Described(each).Add("family", each.family).Add("file", each.file).Add("entry", each.entry);
    };
    const dslc_sim::OpFunctions& functions = definition->dslcCore.functions;
    return Described(*definition)
        .Add("type", definition->dslcType)
        .Add("attributes", Each(definition->dslcAttributes, attribute))
        .Add("configs", Each(definition->dslcCore.configs, config))
        .Add("has_tiling", functions.tiling != nullptr)
        .Add("has_inference", functions.inferShape != nullptr)
        .Add("tiling_bytes", functions.tilingBytes)
        .Add("host_inputs", functions.hostInputs);
}

inline Json Description()
{
    using namespace dslc_sim;
    const auto fields = [](const std::vector<KeyField>& all) {
        return Each(all, [](const KeyField& each) {
            const char* const kinds[] = {"type", "number", "listed"};
            return Json()
                .Add("name", each.name)
                .Add("kind", kinds[each.kind])
                .Add("bits", each.bits)
                .Add("values", each.values);
        });
    };
    const auto member = [](const TilingField& each) {
        return Json().Add("owner", each.owner).Add("type", each.type).Add("name", each.name).Add("count", each.count);
    };
    const auto registered = [](const TilingClass& each) { return Raw{Text(std::vector{each.op, each.name})}; };
    return Json()
        .Add("operators", Each(Definitions(), [](const ops::OpDef* each) { return Described(each); }))
        .Add("key_fields", fields(TemplateKeys().fields))
        .Add("keys_selected", Each(TemplateKeys().selected, fields))
        .Add("tiling_fields", Each(TilingFields(), member))
        .Add("tiling_classes", Each(TilingClasses(), registered));
}
