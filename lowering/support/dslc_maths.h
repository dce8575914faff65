// What tiling code needs of Python's arithmetic and C lacks.
#pragma once

#include "dslc_host.h"

namespace dslc {

// It has the sign of the divisor.
inline double FloatModulo(double a, double b)
{
    const double rest = __builtin_fmod(a, b);
    return rest == 0 ? __builtin_copysign(0.0, b) : (rest < 0) != (b < 0) ? rest + b : rest;
}

// The dividend less its remainder divides exactly, but for rounding.
inline double FloatFloorDivide(double a, double b)
{
    const double rest = __builtin_fmod(a, b);
    const double quotient = __builtin_round((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0) ? 1 : 0);
    return quotient == 0 ? __builtin_copysign(0.0, a / b) : quotient;
}

constexpr int64_t Gcd(int64_t a, int64_t b) { return b == 0 ? a : Gcd(b, Modulo(a, b)); }

constexpr int64_t Isqrt(int64_t a)
{
    int64_t root = 0;
    for (int64_t bit = int64_t{1} << 31; bit > 0; bit /= 2) {
        root += root + bit <= a / (root + bit) ? bit : 0;
    }
    return root;
}

}  // namespace dslc
