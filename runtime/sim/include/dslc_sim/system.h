// A kernel's surroundings: its block, its tiling data and key, its workspace, and the API's constants and small
// helpers.
#pragma once

#include "dslc_sim/target.h"
#include "dslc_sim/tensor.h"

namespace dslc_sim {

uint64_t TilingKey();
uint8_t*& SystemWorkspace();
uint32_t UsableUbBytes();
void LoadTilingData(void* data, const void* address, uint64_t bytes, Site site);

}  // namespace dslc_sim

namespace AscendC {

constexpr int32_t MIX = 0;
constexpr int32_t AIC = 1;
constexpr int32_t AIV = 2;

constexpr uint16_t ONE_BLK_SIZE = 32;
constexpr uint16_t ONE_REPEAT_BYTE_SIZE = 256;
constexpr int32_t DEFAULT_BLK_NUM = 8;
constexpr int32_t DEFAULT_BLK_STRIDE = 1;
constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8;
constexpr uint8_t HALF_DEFAULT_REPEAT_STRIDE = 4;
constexpr uint8_t ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;
constexpr uint8_t DEFAULT_DATA_COPY_NBURST = 1;
constexpr uint8_t DEFAULT_DATA_COPY_STRIDE = 0;
constexpr uint8_t B8_BYTE_SIZE = 1;
constexpr uint8_t B16_BYTE_SIZE = 2;
constexpr uint8_t B32_BYTE_SIZE = 4;
constexpr uint8_t B64_BYTE_SIZE = 8;
constexpr uint8_t B16_DATA_NUM_PER_BLOCK = 16;
constexpr uint8_t B32_DATA_NUM_PER_BLOCK = 8;
constexpr int32_t B16_DATA_NUM_PER_REPEAT = 128;
constexpr int32_t B32_DATA_NUM_PER_REPEAT = 64;
constexpr uint32_t ONE_BLK_HALF_NUM = 16;
constexpr uint32_t ONE_BLK_FLOAT_NUM = 8;
constexpr uint32_t ONE_REPEAT_HALF_SIZE = 128;
constexpr uint32_t ONE_REPEAT_FLOAT_SIZE = 64;
constexpr int32_t DEFAULT_C0_SIZE = 32;
constexpr int32_t DEFAULT_BLOCK_SIZE = 256;
constexpr int32_t MAX_REPEAT_TIMES = 255;
constexpr int32_t ONE_BYTE_BIT_SIZE = 8;
constexpr uint32_t TMP_UB_SIZE = 8 * 1024;
constexpr uint32_t TOTAL_UB_SIZE = DSLC_SIM_UB_BYTES;
constexpr size_t RESERVED_WORKSPACE = 16 * 1024 * 1024;

int64_t GetBlockIdx();
int64_t GetBlockNum();
int64_t GetSystemCycle();
void InitSocState();

template <int count = 1>
void Nop()
{
}

inline int64_t GetSubBlockIdx() { return 0; }
inline int64_t GetSubBlockNum() { return 1; }
inline int64_t GetTaskRatio() { return 1; }
inline int64_t GetTaskRation() { return 1; }
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }

// A2 answers 0 to these three.
constexpr uint32_t GetUBSizeInBytes() { return dslc_sim::k950 ? TOTAL_UB_SIZE : 0; }
constexpr uint32_t GetVecLen() { return dslc_sim::k950 ? ONE_REPEAT_BYTE_SIZE : 0; }
inline uint32_t GetRuntimeUBSize() { return dslc_sim::k950 ? dslc_sim::UsableUbBytes() : 0; }

inline GM_ADDR GetSysWorkSpacePtr() { return dslc_sim::SystemWorkspace(); }
inline void SetSysWorkspaceForce(GM_ADDR workspace) { dslc_sim::SystemWorkspace() = workspace; }
inline void SetSysWorkspace(GM_ADDR workspace)
{
    if (GetSysWorkSpacePtr() == nullptr) {
        SetSysWorkspaceForce(workspace);
    }
}
// On a chip it goes by the system's workspace, whatever it is given.
inline GM_ADDR GetUserWorkspace(GM_ADDR workspace)
{
    return (GetSysWorkSpacePtr() != nullptr ? GetSysWorkSpacePtr() : workspace) + RESERVED_WORKSPACE;
}

constexpr uint32_t DivCeil(uint32_t a, uint32_t b) { return (a + b - 1) / b; }
constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return DivCeil(a, b) * b; }
constexpr int32_t CeilDivision(int32_t a, int32_t b) { return b == 0 ? 0 : (a + b - 1) / b; }
constexpr uint32_t Ceil(uint32_t a, uint32_t b) { return b == 0 ? 0 : DivCeil(a, b); }

template <typename T, typename U>
using IsSameType = std::is_same<T, U>;
template <bool condition, typename T, typename U>
using Conditional = std::conditional<condition, T, U>;

template <typename T, typename... Choices>
constexpr bool SupportType()
{
    return dslc_sim::kOneOf<T, Choices...>;
}

namespace Std {

using std::conditional, std::conditional_t, std::enable_if, std::enable_if_t, std::false_type, std::true_type;
using std::integral_constant, std::is_floating_point, std::is_floating_point_v, std::is_integral, std::is_integral_v;
using std::is_same, std::is_same_v, std::remove_const, std::remove_const_t, std::remove_cv, std::remove_cv_t;

template <typename T>
constexpr T min(T a, T b)
{
    return b < a ? b : a;
}

template <typename T>
constexpr T max(T a, T b)
{
    return a < b ? b : a;
}

template <typename T>
T sqrt(T value)
{
    static_assert(dslc_sim::kOneOf<T, float, int64_t>, "Std::sqrt takes float and int64_t");
    return static_cast<T>(::sqrt(value));
}

template <typename T>
constexpr T abs(T value)
{
    static_assert(dslc_sim::kOneOf<T, int8_t, int16_t, int32_t, int64_t, float>,
                  "Std::abs takes float and the signed integers");
    return static_cast<T>(::abs(value));
}

}  // namespace Std
}  // namespace AscendC

using AscendC::GetSysWorkSpacePtr;

namespace dslc_sim {

// A variable of the vendor's compiler. It is an object and no macro, so that a kernel may reuse its name.
struct BuiltInVariable {
    int64_t (*read)();

    operator int64_t() const { return read(); }
};

}  // namespace dslc_sim

constexpr dslc_sim::BuiltInVariable block_idx{AscendC::GetBlockIdx};
constexpr dslc_sim::BuiltInVariable block_num{AscendC::GetBlockNum};

constexpr int32_t g_coreType = AscendC::AIV;
#define ASCEND_IS_AIV constexpr(true)
#define ASCEND_IS_AIC constexpr(false)
#define ASCEND_IS_NOT_AIV constexpr(false)
#define ASCEND_IS_NOT_AIC constexpr(true)

// Kernels define it as 0 to make their tensors smaller. Here a tensor always has room for a shape.
#ifndef K_MAX_SHAPE_DIM
#define K_MAX_SHAPE_DIM 8
#endif

#ifndef likely
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#endif

#define KERNEL_TASK_TYPE_DEFAULT(type) static_assert(true)
#define KERNEL_TASK_TYPE(key, type) static_assert(true)

#ifdef TILING_KEY_VAR
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))
#else
#define TILING_KEY_IS(key) (::dslc_sim::TilingKey() == static_cast<uint64_t>(key))
#endif

#define REGISTER_TILING_DEFAULT(Type) using DslcSimTilingData [[maybe_unused]] = Type
#define REGISTER_TILING_FOR_TILINGKEY(condition, Type) static_assert(true)
#define REGISTER_NONE_TILING static_assert(true)
#define GET_TILING_DATA(name, address) GET_TILING_DATA_WITH_STRUCT(DslcSimTilingData, name, address)
#define GET_TILING_DATA_WITH_STRUCT(Type, name, address) \
    Type name;                                           \
    ::dslc_sim::LoadTilingData(&name, address, sizeof(name), {__FILE__, __LINE__})
#define GET_TILING_DATA_PTR_WITH_STRUCT(Type, name, address)         \
    GET_TILING_DATA_WITH_STRUCT(Type, dslcSimCopyOf##name, address); \
    Type* name = &dslcSimCopyOf##name
#define GET_TILING_DATA_MEMBER(Type, member, name, address) \
    GET_TILING_DATA_WITH_STRUCT(decltype(Type::member), name, (address) + offsetof(Type, member))
