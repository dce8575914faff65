// The floating-point formats of 8 and 4 bits.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "dslc_sim/numeric_types.h"
#include "dslc_sim/reg/library.h"

namespace dslc_sim::reg {

class SmallFloats {
public:
    static const SmallFloats& Of(Small format)
    {
        static const SmallFloats kAll[] = {Small::E4M3, Small::E5M2, Small::HIF8,
                                           Small::E8M0, Small::E2M1, Small::E1M2};
        return kAll[static_cast<int>(format) - 1];
    }

    float Decode(uint32_t code) const
    {
        if (format_ == Small::E8M0) {
            return code == 0xFF ? NAN : BitCast<float>(code << 23);
        }
        if (format_ == Small::HIF8 && code == sign_) {
            return NAN;
        }
        const float magnitude = Magnitude(code & (sign_ - 1));
        return (code & sign_) != 0 ? -magnitude : magnitude;
    }

    uint32_t Encode(float value, AscendC::RoundMode rounding, bool saturates) const
    {
        using AscendC::RoundMode;
        if (format_ == Small::E8M0) {
            return std::isinf(value) ? 0xFE : BitCast<uint32_t>(value) >> 23 & 0xFF;
        }
        saturates |= sign_ == 8;
        if (std::isnan(value)) {
            return saturates ? 0 : format_ == Small::HIF8 ? sign_ : 0x7F;
        }
        const bool negative = std::signbit(value);
        const float magnitude = std::min(std::fabs(value), steps_[steps_.size() - 1 - saturates].first);
        auto chosen = std::lower_bound(steps_.begin(), steps_.end(), std::make_pair(magnitude, 0u));
        if (chosen->first != magnitude) {
            const float middle = (chosen[-1].first + chosen->first) / 2;
            const bool tieGoesUp = rounding == RoundMode::CAST_ROUND || chosen->second % 2 == 0;
            const bool nearest = rounding == RoundMode::CAST_RINT || rounding == RoundMode::CAST_ROUND;
            const bool up = nearest ? magnitude > middle || (magnitude == middle && tieGoesUp)
                                    : rounding == (negative ? RoundMode::CAST_FLOOR : RoundMode::CAST_CEIL);
            chosen -= !up;
        }
        const bool hasSign = negative && !(format_ == Small::HIF8 && chosen->second == 0);
        return chosen->second | (hasSign ? sign_ : 0);
    }

private:
    SmallFloats(Small format) : format_(format), sign_(format >= Small::E2M1 ? 8 : 128)
    {
        for (uint32_t code = 0; code < sign_; ++code) {
            if (std::isfinite(Magnitude(code))) {
                steps_.emplace_back(Magnitude(code), code);
            }
        }
        std::sort(steps_.begin(), steps_.end());
        // One step beyond the largest value is where infinity, or NaN, has its code.
        const auto [largest, code] = steps_.back();
        const float beyond = format == Small::HIF8 ? 1.5f * largest : 2 * largest - steps_[steps_.size() - 2].first;
        steps_.emplace_back(beyond, code + 1);
    }

    static float Standard(uint32_t code, int fractionBits, int bias)
    {
        const auto exponent = static_cast<int>(code >> fractionBits);
        const uint32_t digits = (code & ((1u << fractionBits) - 1)) | (exponent != 0) << fractionBits;
        return std::ldexp(static_cast<float>(digits), std::max(exponent, 1) - bias - fractionBits);
    }

    // A prefix says how many bits the exponent has: its sign, then its magnitude without the leading 1.
    static float Tapered(uint32_t code)
    {
        if (code < 8) {
            return code == 0 ? 0 : std::ldexp(1.0f, static_cast<int>(code) - 23);
        }
        const int exponentBits = code >= 32 ? static_cast<int>(code >> 5) + 1 : code >= 16;
        const int fractionBits = std::min(3, 5 - exponentBits);
        const int top = (1 << exponentBits) / 2;
        const int field = static_cast<int>(code >> fractionBits) & ((1 << exponentBits) - 1);
        const int exponent = (field & top) != 0 ? -field : field | top;
        return std::ldexp(static_cast<float>((code & ((1u << fractionBits) - 1)) | 1u << fractionBits),
                          exponent - fractionBits);
    }

    float Magnitude(uint32_t code) const
    {
        switch (format_) {
            case Small::E4M3:
                return code == 0x7F ? NAN : Standard(code, 3, 7);
            case Small::E5M2:
                return code > 0x7C ? NAN : code == 0x7C ? INFINITY : Standard(code, 2, 15);
            case Small::HIF8:
                return code == 0x6F ? INFINITY : Tapered(code);
            case Small::E2M1:
                return Standard(code, 1, 1);
            default:
                return Standard(code, 2, 1);
        }
    }

    Small format_;
    uint32_t sign_;
    std::vector<std::pair<float, uint32_t>> steps_;  // The magnitudes in order, with their codes.
};

}  // namespace dslc_sim::reg
