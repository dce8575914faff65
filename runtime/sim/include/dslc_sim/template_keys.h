// The host's side of template tiling keys: it packs a kernel's template arguments into a key, and records what the
// kernel's build needs to unpack one.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

namespace dslc_sim {

struct KeyField {
    enum Kind { TYPE, NUMBER, LISTED };  // a LISTED number is kept as its place among the values

    const char* name;
    Kind kind;
    uint32_t bits;
    std::vector<uint64_t> values;
};

struct KeyLayout {
    std::vector<KeyField> fields;                 // the lowest bits first
    std::vector<std::vector<KeyField>> selected;  // the combinations that are built
};

KeyLayout& TemplateKeys();
// The values of ASCENDC_TPL_UINT_DECL or _SEL, from its lists and ranges.
std::vector<uint64_t> ListedValues(std::initializer_list<uint64_t> words);
// All ones if a number is not among its field's values.
uint64_t PackKey(const std::vector<KeyField>& fields, std::initializer_list<uint64_t> arguments);

}  // namespace dslc_sim

#define DSLC_SIM_KEY_FIELD(name, kind, bits, ...) \
    ::dslc_sim::KeyField { #name, ::dslc_sim::KeyField::kind, bits, __VA_ARGS__ }

#define ASCENDC_TPL_DATATYPE_DECL(name, ...) DSLC_SIM_KEY_FIELD(name, TYPE, 8, {__VA_ARGS__})
#define ASCENDC_TPL_DTYPE_DECL(name, ...) DSLC_SIM_KEY_FIELD(name, NUMBER, 8, {__VA_ARGS__})
#define ASCENDC_TPL_BOOL_DECL(name, ...) DSLC_SIM_KEY_FIELD(name, NUMBER, 1, {__VA_ARGS__})
#define ASCENDC_TPL_UINT_DECL(name, bits, ...) \
    DSLC_SIM_KEY_FIELD(name, LISTED, bits, ::dslc_sim::ListedValues({__VA_ARGS__}))
#define ASCENDC_TPL_FORMAT_DECL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_KERNEL_TYPE_DECL ASCENDC_TPL_DTYPE_DECL

#define ASCENDC_TPL_DATATYPE_SEL ASCENDC_TPL_DATATYPE_DECL
#define ASCENDC_TPL_DTYPE_SEL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_BOOL_SEL ASCENDC_TPL_BOOL_DECL
#define ASCENDC_TPL_UINT_SEL(name, ...) ASCENDC_TPL_UINT_DECL(name, 0, __VA_ARGS__)
#define ASCENDC_TPL_FORMAT_SEL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_KERNEL_TYPE_SEL(...) DSLC_SIM_KEY_FIELD(, NUMBER, 0, {})
#define ASCENDC_TPL_DETERMINISTIC_SEL ASCENDC_TPL_KERNEL_TYPE_SEL
#define ASCENDC_TPL_TILING_STRUCT_SEL ASCENDC_TPL_KERNEL_TYPE_SEL
#define ASCENDC_TPL_ARGS_SEL(...) \
    std::vector<::dslc_sim::KeyField> { __VA_ARGS__ }

#define ASCENDC_TPL_ARGS_DECL(op, ...) \
    static const std::vector<::dslc_sim::KeyField> dslcSimKeyFields = ::dslc_sim::TemplateKeys().fields = {__VA_ARGS__}
#define ASCENDC_TPL_SEL(...) \
    [[maybe_unused]] static const auto& dslcSimKeysSelected = ::dslc_sim::TemplateKeys().selected = {__VA_ARGS__};

#define GET_TPL_TILING_KEY(...) ::dslc_sim::PackKey(dslcSimKeyFields, {__VA_ARGS__})
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
