// The element types that the chips have and standard C++ lacks. Plain bit patterns: no compiler extension is needed.
#pragma once

#include <cstdint>
#include <type_traits>

namespace dslc_sim {

template <typename To, typename From>
constexpr To BitCast(const From& from)
{
    return __builtin_bit_cast(To, from);
}

// `condition ? a : b` as bit arithmetic, which compilers vectorise even next to floating-point operations.
constexpr uint32_t Blend(bool condition, uint32_t a, uint32_t b)
{
    const uint32_t all = 0u - condition;
    return (a & all) | (b & ~all);
}

// The float next to `value` whose last bit is set if anything was lost, so that rounding it again is no double
// rounding.
constexpr float RoundToOddFloat(double value)
{
    const float nearest = static_cast<float>(value);
    const double back = nearest;
    if (back == value || value != value) {
        return nearest;
    }
    const bool overshot = value > 0 ? back > value : back < value;
    return BitCast<float>((BitCast<uint32_t>(nearest) - overshot) | 1u);
}

// IEEE 754 binary16. Narrowing rounds to nearest even.
struct HalfFormat {
    static constexpr float Widen(uint16_t bits)
    {
        const uint32_t magnitude = bits & 0x7FFFu;
        const uint32_t rebiased = (magnitude << 13) + Blend(magnitude >= 0x7C00u, 224u << 23, 112u << 23);
        const uint32_t subnormal = BitCast<uint32_t>(static_cast<float>(static_cast<int32_t>(magnitude)) * 0x1p-24f);
        return BitCast<float>(Blend(magnitude < 0x400u, subnormal, rebiased) | (bits & 0x8000u) << 16);
    }

    static constexpr uint16_t Narrow(float value)
    {
        const uint32_t bits = BitCast<uint32_t>(value);
        const int32_t magnitude = static_cast<int32_t>(bits & 0x7FFFFFFFu);
        const uint32_t normal = (static_cast<uint32_t>(magnitude) - (112u << 23) + 0xFFFu + (bits >> 13 & 1u)) >> 13;
        // Adding one half leaves the value, rounded to a multiple of 2^-24, in the low bits.
        const uint32_t subnormal = BitCast<uint32_t>(BitCast<float>(magnitude) + 0.5f) - 0x3F000000u;
        const uint32_t special = Blend(magnitude > 0x7F800000, 0x7E00u, 0x7C00u);
        const uint32_t finite = Blend(magnitude < (113 << 23), subnormal, normal);
        return static_cast<uint16_t>(Blend(magnitude >= (143 << 23), special, finite) | (bits >> 16 & 0x8000u));
    }
};

// The upper half of a float. Narrowing rounds to nearest even.
struct BFloat16Format {
    static constexpr float Widen(uint16_t bits) { return BitCast<float>(static_cast<uint32_t>(bits) << 16); }

    static constexpr uint16_t Narrow(float value)
    {
        const uint32_t bits = BitCast<uint32_t>(value);
        const bool isNan = static_cast<int32_t>(bits & 0x7FFFFFFFu) > 0x7F800000;
        return static_cast<uint16_t>(Blend(isNan, bits | 0x400000u, bits + 0x7FFFu + (bits >> 16 & 1u)) >> 16);
    }
};

// A 16-bit float. Scalar arithmetic on it happens in float, through the implicit conversions.
template <typename Format>
struct Float16 {
    uint16_t bits;

    Float16() = default;

    template <typename T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
    constexpr Float16(T value)
        : bits(Format::Narrow(std::is_same_v<T, float> ? static_cast<float>(value)
                                                       : RoundToOddFloat(static_cast<double>(value))))
    {
    }

    template <typename Other>
    constexpr explicit Float16(Float16<Other> other) : bits(Format::Narrow(other))
    {
    }

    static constexpr Float16 FromBits(uint16_t pattern) { return BitCast<Float16>(pattern); }

    constexpr operator float() const { return Format::Widen(bits); }
    constexpr Float16 operator-() const { return FromBits(static_cast<uint16_t>(bits ^ 0x8000u)); }
    constexpr Float16& operator+=(float other) { return *this = *this + other; }
    constexpr Float16& operator-=(float other) { return *this = *this - other; }
    constexpr Float16& operator*=(float other) { return *this = *this * other; }
    constexpr Float16& operator/=(float other) { return *this = *this / other; }
};

// The formats of 8 bits, then those of 4, which go two to a byte. Only the register API converts them.
enum class Small : uint8_t { NONE, E4M3, E5M2, HIF8, E8M0, E2M1, E1M2 };

template <Small format>
struct SmallFloat {
    uint8_t bits;
};

template <typename T>
constexpr Small kSmallOf = Small::NONE;
template <Small format>
inline constexpr Small kSmallOf<SmallFloat<format>> = format;

}  // namespace dslc_sim

using half = dslc_sim::Float16<dslc_sim::HalfFormat>;
using bfloat16_t = dslc_sim::Float16<dslc_sim::BFloat16Format>;

namespace AscendC {

template <typename T>
struct Complex {
    using EleType = T;

    T real;
    T imag;

    constexpr Complex() : real(0), imag(0) {}
    constexpr Complex(T realPart, T imagPart) : real(realPart), imag(imagPart) {}

    template <typename U, std::enable_if_t<std::is_convertible_v<U, T>, int> = 0>
    constexpr Complex(U realPart) : real(static_cast<T>(realPart)), imag(0)
    {
    }

    constexpr bool operator==(const Complex& other) const { return real == other.real && imag == other.imag; }
};

// A signed 4-bit integer. A tensor packs two to a byte, the first in the low bits.
struct int4b_t {
    uint8_t storage;
};

}  // namespace AscendC

// A2 has none of these. The library itself is built for no one chip.
#if !defined(__NPU_ARCH__) || __NPU_ARCH__ == 3510
using complex32 = AscendC::Complex<half>;
using complex64 = AscendC::Complex<float>;
using fp8_e4m3fn_t = dslc_sim::SmallFloat<dslc_sim::Small::E4M3>;
using fp8_e5m2_t = dslc_sim::SmallFloat<dslc_sim::Small::E5M2>;
using hifloat8_t = dslc_sim::SmallFloat<dslc_sim::Small::HIF8>;
using fp8_e8m0_t = dslc_sim::SmallFloat<dslc_sim::Small::E8M0>;
using fp4x2_e2m1_t = dslc_sim::SmallFloat<dslc_sim::Small::E2M1>;
using fp4x2_e1m2_t = dslc_sim::SmallFloat<dslc_sim::Small::E1M2>;
#endif
