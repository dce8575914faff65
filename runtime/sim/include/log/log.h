// The operator libraries' log. Errors go to stderr; the lower levels are dropped.
#pragma once

#include <cinttypes>
#include <cstdio>
#include <string>

#include "dslc_sim/op_context.h"

namespace dslc_sim {

// A message is about a name or a context.
inline const char* Subject(const char* name) { return name == nullptr ? "" : name; }
inline const char* Subject(const std::string& name) { return name.c_str(); }
inline const char* Subject(std::nullptr_t) { return ""; }
inline const char* Subject(const gert::ExtendedKernelContext* context)
{
    return context == nullptr ? "" : context->GetNodeName();
}

template <typename... Parts>
int Unlogged(const Parts&...);

template <typename... Parts>
void LogInvalid(const char* subject, const char* what, const Parts&... parts)
{
    const auto text = [](const auto& part) {
        if constexpr (std::is_arithmetic_v<std::decay_t<decltype(part)>>) {
            return std::to_string(part);
        } else {
            return std::string(part);
        }
    };
    std::fprintf(stderr, "%s: invalid %s%s\n", subject, what, ((": " + text(parts)) + ...).c_str());
}

}  // namespace dslc_sim

namespace Ops::Base {

inline std::string ToString(ge::DataType dtype) { return ge::TypeUtils::DataTypeToSerialString(dtype); }
inline std::string ToString(ge::Format format) { return ge::TypeUtils::FormatToSerialString(format); }
inline std::string ToString(const gert::Shape& shape)
{
    std::string text = "[";
    for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) {
        text += (axis == 0 ? "" : ", ") + std::to_string(shape[axis]);
    }
    return text + "]";
}

}  // namespace Ops::Base

#define OP_LOGE(subject, ...)                                                                       \
    (std::fprintf(stderr, "%s: ", ::dslc_sim::Subject(subject)), std::fprintf(stderr, __VA_ARGS__), \
     std::fputc('\n', stderr))
#define OP_LOGW(...) static_cast<void>(sizeof(::dslc_sim::Unlogged(__VA_ARGS__)))
#define OP_LOGI OP_LOGW
#define OP_LOGD OP_LOGW
#define OP_LOGE_WITHOUT_REPORT OP_LOGE

#define OP_CHECK_IF(failed, log, leave) \
    do {                                \
        if (failed) {                   \
            log;                        \
            leave;                      \
        }                               \
    } while (false)
#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer) \
    OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, "%s is null", #pointer), return ge::GRAPH_FAILED)

#ifndef likely
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif

#define DSLC_SIM_INVALID(what, subject, ...) ::dslc_sim::LogInvalid(::dslc_sim::Subject(subject), what, __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE(...) DSLC_SIM_INVALID("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON OP_LOGE_FOR_INVALID_SHAPE
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON OP_LOGE_FOR_INVALID_SHAPE
#define OP_LOGE_FOR_INVALID_SHAPEDIM(...) DSLC_SIM_INVALID("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON OP_LOGE_FOR_INVALID_SHAPEDIM
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON OP_LOGE_FOR_INVALID_SHAPEDIM
#define OP_LOGE_FOR_INVALID_SHAPESIZE(...) DSLC_SIM_INVALID("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON OP_LOGE_FOR_INVALID_SHAPESIZE
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON OP_LOGE_FOR_INVALID_SHAPESIZE
#define OP_LOGE_FOR_INVALID_FORMAT(...) DSLC_SIM_INVALID("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON OP_LOGE_FOR_INVALID_FORMAT
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON OP_LOGE_FOR_INVALID_FORMAT
#define OP_LOGE_FOR_INVALID_DTYPE(...) DSLC_SIM_INVALID("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON OP_LOGE_FOR_INVALID_DTYPE
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON OP_LOGE_FOR_INVALID_DTYPE
#define OP_LOGE_FOR_INVALID_TENSORNUM(...) DSLC_SIM_INVALID("number of tensors", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUMS_WITH_REASON OP_LOGE_FOR_INVALID_TENSORNUM
#define OP_LOGE_FOR_INVALID_VALUE(...) DSLC_SIM_INVALID("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON OP_LOGE_FOR_INVALID_VALUE
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON OP_LOGE_FOR_INVALID_VALUE
#define OP_LOGE_FOR_INVALID_LISTSIZE(...) DSLC_SIM_INVALID("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE_WITH_REASON OP_LOGE_FOR_INVALID_LISTSIZE
#define OP_LOGE_WITH_INVALID_ATTR OP_LOGE_FOR_INVALID_VALUE
#define OP_LOGE_WITH_INVALID_INPUT_DTYPE OP_LOGE_FOR_INVALID_DTYPE
#define OP_LOGE_WITH_INVALID_INPUT_FORMAT OP_LOGE_FOR_INVALID_FORMAT
#define OP_LOGE_WITH_INVALID_INPUT_SHAPE OP_LOGE_FOR_INVALID_SHAPE
