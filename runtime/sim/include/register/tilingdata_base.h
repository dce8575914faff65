// Tiling data that are declared by macros. The fields are recorded, since the kernel gets a plain struct of them.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "register/op_impl_registry.h"

namespace dslc_sim {

struct TilingField {
    const char* owner;  // the struct that it is in
    const char* type;
    const char* name;
    size_t count;  // 0 unless it is an array
};

struct TilingClass {
    const char* op;  // the operator's type, with `_KEY` if the class is for one tiling key
    const char* name;
};

// In the order of their declarations. A field is recorded when its struct is first made.
std::vector<TilingField>& TilingFields();
std::vector<TilingClass>& TilingClasses();
void Record(const TilingField& field);

template <typename Struct>
struct alignas(8) TilingStruct {
    size_t GetDataSize() const { return sizeof(Struct); }
    void SaveToBuffer(void* buffer, size_t capacity) const
    {
        std::memcpy(buffer, static_cast<const Struct*>(this), std::min(capacity, sizeof(Struct)));
    }
};

}  // namespace dslc_sim

#define BEGIN_TILING_DATA_DEF(Name)                \
    struct Name : ::dslc_sim::TilingStruct<Name> { \
        static constexpr const char* kDslcName = #Name;
#define END_TILING_DATA_DEF \
    }                       \
    ;

#define DSLC_SIM_FIELD(Type, name, count) (::dslc_sim::Record({kDslcName, #Type, #name, count}), Type{})
#define TILING_DATA_FIELD_DEF(Type, name)            \
    void set_##name(Type value) { name##_ = value; } \
    Type get_##name() const { return name##_; }      \
    Type name##_ = DSLC_SIM_FIELD(Type, name, 0);
#define TILING_DATA_FIELD_DEF_ARR(Type, count, name)                                        \
    void set_##name(const Type* values) { std::memmove(name##_, values, sizeof(name##_)); } \
    Type* get_##name() { return name##_; }                                                  \
    Type name##_[count] = {DSLC_SIM_FIELD(Type, name, count)};
#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) Type name = DSLC_SIM_FIELD(Type, name, 0);

#define REGISTER_TILING_DATA_CLASS(op, Name)                    \
    [[maybe_unused]] static const bool dslcSimClass##op##Name = \
        (static_cast<void>(Name()), ::dslc_sim::TilingClasses().push_back({#op, #Name}), true);
