// Conversions, in the vector unit and in the scalar unit.
#pragma once

#include "dslc_sim/vector/registers.h"

namespace dslc_sim::vec {

// The types that Cast reaches from `from`. The library checks the rounding mode.
constexpr Types CastTargets(Type from)
{
    switch (from) {
        case Type::I4:
            return PerChip(kF16, kI16 | kBF16);
        case Type::I8:
            return PerChip(kF16, kI16 | kI32);
        case Type::U8:
            return PerChip(kF16, kU16 | kU32);
        case Type::I16:
            return PerChip(kFloats, kI4 | kU8 | kInt32s);
        case Type::U16:
            return PerChip(0, kU8 | kU32);
        case Type::I32:
            return PerChip(kFloats | kI16 | kI64, kU8 | kU16);
        case Type::U32:
            return PerChip(0, kU8 | kInt16s);
        case Type::I64:
            return PerChip(kI32 | kF32, kF64);
        case Type::F16:
            return PerChip(kI4 | kInt8s | kI16 | kI32 | kF32, kBF16);
        case Type::BF16:
            return PerChip(kI32 | kF32, kF16);
        case Type::F32:
            return kArithmetic | kBF16 | kI64;
        case Type::F64:
            return PerChip(0, kBF16 | kF32 | kI32 | kI64);
        case Type::C32:
            return PerChip(0, kC64);
        case Type::C64:
            return PerChip(0, kComplexes);
        default:
            return 0;
    }
}

}  // namespace dslc_sim::vec

namespace AscendC {

template <typename T, typename U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode roundMode, uint32_t count,
          Site site = Site::Here())
{
    DSLC_SIM_REQUIRE_TYPE(Cast, T, dslc_vec::CastTargets(dslc_vec::kTypeOf<U>));
    dslc_vec::Map({"Cast", site}, roundMode, dslc_vec::Count(count), dslc_vec::Tensor(dst), dslc_vec::Tensor(src));
}

template <typename T, typename U, bool isSetMask = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, RoundMode roundMode, dslc_vec::Mask mask,
          uint8_t repeatTime, const UnaryRepeatParams& params, Site site = Site::Here())
{
    constexpr dslc_vec::Types countOnly = dslc_vec::kF64 | dslc_vec::kComplexes;
    DSLC_SIM_REQUIRE(Cast, dslc_vec::Has<T>(dslc_vec::CastTargets(dslc_vec::kTypeOf<U>) & ~countOnly) &&
                               !dslc_vec::Has<U>(countOnly));
    dslc_vec::Map({"Cast", site}, roundMode, mask.Repeated<T, U>(repeatTime, isSetMask), DSLC_SIM_STRIDED(dst),
                  DSLC_SIM_STRIDED(src));
}

template <typename T, RoundMode roundMode>
void Truncate(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count, Site site = Site::Here())
{
    DSLC_SIM_REQUIRE_TYPE(Truncate, T, dslc_vec::PerChip(0, dslc_vec::kFloats | dslc_vec::kBF16));
    dslc_vec::Map({"Truncate", site}, roundMode, dslc_vec::Count(count), dslc_vec::Tensor(dst), dslc_vec::Tensor(src));
}

template <typename T, typename U, RoundMode roundMode>
U ScalarCast(T valueIn)
{
    constexpr bool toHalf = dslc_sim::kSame<U, half> && roundMode == RoundMode::CAST_ODD;
    constexpr bool toInteger =
        dslc_sim::kSame<U, int32_t> && roundMode >= RoundMode::CAST_RINT && roundMode <= RoundMode::CAST_ROUND;
    static_assert(dslc_sim::kSame<T, float> && (toHalf || toInteger),
                  "ScalarCast: float goes to half with CAST_ODD, or to int32_t with CAST_RINT, FLOOR, CEIL or ROUND");
    return dslc_vec::FromScalar<U>(dslc_vec::ConvertScalar(dslc_vec::kTypeOf<U>, valueIn, roundMode));
}

template <typename T, typename U, RoundMode roundMode>
U Cast(T valueIn)
{
    return ScalarCast<T, U, roundMode>(valueIn);
}

inline float ToFloat(const bfloat16_t& value) { return value; }
inline float Cast(const bfloat16_t& value) { return value; }
inline bfloat16_t ToBfloat16(const float& value) { return value; }
inline bfloat16_t Cast(const float& value) { return value; }

}  // namespace AscendC
