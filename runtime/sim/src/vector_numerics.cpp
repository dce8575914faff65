#include "vector_numerics.h"

#include <cmath>
#include <limits>

namespace dslc_sim::vec {
namespace {

using AscendC::CMPMODE;
using AscendC::RoundMode;

float Magnitude(float value) { return __builtin_fabsf(value); }

float FlushBelow(float smallestNormal, float value)
{
    return Choose(Magnitude(value) < smallestNormal, __builtin_copysignf(0.0f, value), value);
}

// A2 looks up nine bits of 1/x for the middle of the interval that x falls in.
float EstimateReciprocal(float value)
{
    if (value == 0 || !std::isfinite(value)) {
        return 1 / value;
    }
    int exponent = 0;
    const double middle = (std::floor(std::frexp(std::fabs(value), &exponent) * 512) + 0.5) / 512;
    return static_cast<float>(std::copysign(std::ldexp(std::round(256 / middle), -8 - exponent), value));
}

// The same for 1/sqrt(x), with half as many intervals to a power of two.
float EstimateReciprocalRoot(float value)
{
    if (value <= 0 || !std::isfinite(value)) {
        return 1 / std::sqrt(value);
    }
    int exponent = 0;
    const double middle = (std::floor(std::frexp(value, &exponent) * 256) + 0.5) / 256;
    const int odd = exponent & 1;
    return static_cast<float>(std::ldexp(std::round(256 / std::sqrt(middle / (1 + odd))), -8 - (exponent + odd) / 2));
}

using Function = double (*)(double);

Function Transcendental(Op op)
{
    static constexpr Function kFromSin[] = {
        ::sin,   ::cos,   ::tan,  ::asin, ::acos,
        ::atan,  ::sinh,  ::cosh, ::tanh, ::asinh,
        ::acosh, ::atanh, ::erf,  ::erfc, [](double x) { return 1 / (1 + std::exp(-x)); },
        ::log2,  ::log10,
    };
    return kFromSin[static_cast<int>(op) - static_cast<int>(Op::SIN)];
}

template <typename Function>
void EachLane(float* dst, const float* src, size_t count, Function function)
{
    for (size_t i = 0; i < count; ++i) {
        dst[i] = static_cast<float>(function(src[i]));
    }
}

// One instruction that is not a combination of others, in float.
void ComputeFloats(Op op, float* d, const float* a, const float* b, size_t n)
{
    switch (op) {
        case Op::ADD:
            return Apply<float, float>(d, a, b, n, [](float x, float y) { return Plus(x, y); });
        case Op::SUB:
            return Apply<float, float>(d, a, b, n, [](float x, float y) { return x - y; });
        case Op::MUL:
            return Apply<float, float>(d, a, b, n, [](float x, float y) { return Times(x, y); });
        case Op::DIV:
            return Apply<float, float>(d, a, b, n, [](float x, float y) { return x / y; });
        case Op::MAX:
            return Apply<float, float>(d, a, b, n, [](float x, float y) { return Larger(x, y); });
        case Op::MIN:
            return Apply<float, float>(d, a, b, n, [](float x, float y) { return Smaller(x, y); });
        case Op::LEAKY_RELU:
            return Apply<float, float>(d, a, b, n,
                                       [](float x, float y) { return Choose(BitCast<int32_t>(x) < 0, x * y, x); });
        case Op::ABS:
            return Apply<float, float>(d, a, n, [](float x) { return Magnitude(x); });
        case Op::NEG:
            return Apply<float, float>(d, a, n, [](float x) { return -x; });
        case Op::RELU:
            return Apply<float, float>(d, a, n, [](float x) { return Choose(x <= 0, 0.0f, x); });
        case Op::RECIPROCAL:
            return Apply<float, float>(d, a, n, [](float x) { return 1 / x; });
        case Op::SIGN:
            return EachLane(d, a, n, [](float x) { return (x > 0) - (x < 0); });
        case Op::EXP:
            return EachLane(d, a, n, [](float x) { return std::exp(x); });
        case Op::LN:
            return EachLane(d, a, n, [](float x) { return std::log(x); });
        case Op::SQRT:
            return EachLane(d, a, n, [](float x) { return std::sqrt(x); });
        case Op::FLOOR:
            return RoundFloats(RoundMode::CAST_FLOOR, d, a, n);
        case Op::CEIL:
            return RoundFloats(RoundMode::CAST_CEIL, d, a, n);
        case Op::TRUNC:
            return RoundFloats(RoundMode::CAST_TRUNC, d, a, n);
        case Op::RINT:
            return RoundFloats(RoundMode::CAST_RINT, d, a, n);
        case Op::FRAC:
            return EachLane(d, a, n, [](float x) { return x - std::trunc(x); });
        case Op::POWER:
            return Apply<float, float>(d, a, b, n, [](double x, double y) { return std::pow(x, y); });
        default:
            return EachLane(d, a, n, Transcendental(op));
    }
}

// The instructions in which the chips differ, on at most kChunk lanes of a `type` that was widened to float.
void ComputeForChip(Formula formula, bool is950, Type type, float* d, const float* a, const float* b, size_t n)
{
    const Op op = formula.op;
    const bool mayFlush = op == Op::DIV || op >= Op::LOG2 || (op >= Op::EXP && op <= Op::RECIPROCAL);
    if (!is950 && (op == Op::RECIPROCAL || op == Op::RSQRT)) {
        EachLane(d, a, n, op == Op::RSQRT ? EstimateReciprocalRoot : EstimateReciprocal);
    } else if (op == Op::SQRT && formula.precision == Precision::FAST_INVERSE) {
        constexpr float kLargest = 85070596800837026223494223584045301760.0f;
        EachLane(d, a, n, [](float x) { return x > kLargest && std::isfinite(x) ? 0 : std::sqrt(x); });
    } else if (is950 && mayFlush && formula.precision == Precision::FLUSH_SUBNORMALS) {
        const float smallest = type == Type::F16 ? 0x1p-14f : 0x1p-126f;
        const auto flush = [smallest](float x) { return FlushBelow(smallest, x); };
        float divisor[kChunk];
        if (op == Op::DIV) {
            Apply<float, float>(divisor, b, n, flush);
            b = divisor;
        }
        Apply<float, float>(d, a, n, flush);
        ComputeFloats(op, d, d, b, n);
        Apply<float, float>(d, d, n, flush);
    } else {
        ComputeFloats(op, d, a, b, n);
    }
}

const float* AsFloats(Type type, const void* src, float* buffer, size_t count)
{
    if (type == Type::F32) {
        return static_cast<const float*>(src);
    }
    Convert(RoundMode::CAST_NONE, {}, Type::F32, type, buffer, src, count);
    return buffer;
}

template <typename T>
T Saturated(Op op, T x, T y)
{
    T result{};
    const bool overflows = op == Op::ADD   ? __builtin_add_overflow(x, y, &result)
                           : op == Op::SUB ? __builtin_sub_overflow(x, y, &result)
                                           : __builtin_mul_overflow(x, y, &result);
    const double exact = op == Op::ADD ? 1.0 * x + y : op == Op::SUB ? (x < y ? -1 : 1) : 1.0 * x * y;
    return !overflows ? result : exact < 0 ? std::numeric_limits<T>::min() : std::numeric_limits<T>::max();
}

// The distance that all lanes shift by, which makes for a faster loop; or else the width of T.
template <typename T>
unsigned CommonDistance(const void* distances, size_t n)
{
    const auto* first = static_cast<const std::make_unsigned_t<T>*>(distances);
    const bool common = *first < 8 * sizeof(T) && std::memcmp(first, first + 1, (n - 1) * sizeof(T)) == 0;
    return static_cast<unsigned>(common ? *first : 8 * sizeof(T));
}

// The instructions whose bits do not depend on the sign.
template <typename T>
void ComputeWrapping(Op op, void* d, const void* a, const void* b, size_t n)
{
    using Wide = std::common_type_t<T, unsigned>;
    switch (op) {
        case Op::ADD:
            return Apply<T, T>(d, a, b, n, [](Wide x, Wide y) { return x + y; });
        case Op::SUB:
            return Apply<T, T>(d, a, b, n, [](Wide x, Wide y) { return x - y; });
        case Op::MUL:
            return Apply<T, T>(d, a, b, n, [](Wide x, Wide y) { return x * y; });
        case Op::NEG:
            return Apply<T, T>(d, a, n, [](Wide x) { return 0 - x; });
        default:
            if (const unsigned distance = CommonDistance<T>(b, n); distance < 8 * sizeof(T)) {
                return Apply<T, T>(d, a, n, [distance](Wide x) { return x << distance; });
            }
            return Apply<T, T>(d, a, b, n, [](Wide x, Wide y) { return y < 8 * sizeof(T) ? x << y : 0; });
    }
}

template <typename T>
T ShiftedRight(T x, T distance)
{
    constexpr unsigned kBits = 8 * sizeof(T);
    const bool within = static_cast<std::make_unsigned_t<T>>(distance) < kBits;
    return static_cast<T>(within ? x >> distance : x >> (kBits - 1) >> 1);
}

// The instructions that are too rare to deserve a loop each. Division by zero gives all ones.
template <typename T>
T ComputeRareInteger(Op op, T x, T y)
{
    const auto negated = static_cast<T>(0 - static_cast<uint64_t>(x));
    switch (op) {
        case Op::DIV:
            return static_cast<T>(y == 0 ? ~T{0} : std::is_signed_v<T> && y == static_cast<T>(-1) ? negated : x / y);
        case Op::RECIPROCAL:
            return ComputeRareInteger<T>(Op::DIV, 1, x);
        case Op::ABS:
            return x > 0 ? x : negated;
        case Op::RELU:
            return std::max<T>(x, 0);
        case Op::SIGN:
            return static_cast<T>(x > 0 ? 1 : -(x != 0));
        case Op::SHIFT_RIGHT_ROUNDED:
            return static_cast<T>(ShiftedRight(x, y) + (std::is_signed_v<T> && y > 0 && ShiftedRight<T>(x, y - 1) & 1));
        case Op::POWER:
            return static_cast<T>(static_cast<int64_t>(std::clamp(std::pow(x, y), -0x1p31, 0x1p31 - 1)));
        default:
            return Saturated(op, x, y);
    }
}

template <typename T>
void ComputeIntegers(Op op, bool saturate, void* d, const void* a, const void* b, size_t n)
{
    const bool arithmetic = op == Op::ADD || op == Op::SUB || op == Op::MUL;
    if ((arithmetic && !saturate) || op == Op::NEG || op == Op::SHIFT_LEFT) {
        ComputeWrapping<std::make_unsigned_t<T>>(op, d, a, b, n);
    } else if (op == Op::MAX) {
        Apply<T, T>(d, a, b, n, [](T x, T y) { return x > y ? x : y; });
    } else if (op == Op::MIN) {
        Apply<T, T>(d, a, b, n, [](T x, T y) { return x < y ? x : y; });
    } else if (op == Op::SHIFT_RIGHT && CommonDistance<T>(b, n) < 8 * sizeof(T)) {
        Apply<T, T>(d, a, n, [distance = CommonDistance<T>(b, 1)](T x) { return x >> distance; });
    } else if (op == Op::SHIFT_RIGHT) {
        Apply<T, T>(d, a, b, n, [](T x, T y) { return ShiftedRight(x, y); });
    } else {
        for (size_t i = 0; i < n; ++i) {
            static_cast<T*>(d)[i] = ComputeRareInteger(op, static_cast<const T*>(a)[i], static_cast<const T*>(b)[i]);
        }
    }
}

void ComputeBits(Op op, void* d, const void* a, const void* b, size_t bytes)
{
    switch (op) {
        case Op::AND:
            return Apply<uint8_t, uint8_t>(d, a, b, bytes, [](uint8_t x, uint8_t y) { return x & y; });
        case Op::OR:
            return Apply<uint8_t, uint8_t>(d, a, b, bytes, [](uint8_t x, uint8_t y) { return x | y; });
        case Op::XOR:
            return Apply<uint8_t, uint8_t>(d, a, b, bytes, [](uint8_t x, uint8_t y) { return x ^ y; });
        default:
            return Apply<uint8_t, uint8_t>(d, a, bytes, [](uint8_t x) { return ~x; });
    }
}

// Each operation on the parts rounds to T.
template <typename T>
void ComputeComplex(Op op, void* dst, const void* a, const void* b, size_t count)
{
    using Complex = AscendC::Complex<T>;
    for (size_t i = 0; i < count; ++i) {
        const Complex x = static_cast<const Complex*>(a)[i];
        const Complex y = static_cast<const Complex*>(b)[i];
        if (op == Op::ABS) {
            static_cast<T*>(dst)[i] = std::sqrt(static_cast<float>(T(T(x.real * x.real) + T(x.imag * x.imag))));
        } else if (op == Op::MUL) {
            static_cast<Complex*>(dst)[i] = {T(x.real * y.real) - T(x.imag * y.imag),
                                             T(x.real * y.imag) + T(x.imag * y.real)};
        } else {
            const double norm = 1.0 * y.real * y.real + 1.0 * y.imag * y.imag;
            static_cast<Complex*>(dst)[i] = {static_cast<T>((1.0 * x.real * y.real + 1.0 * x.imag * y.imag) / norm),
                                             static_cast<T>((1.0 * x.imag * y.real - 1.0 * x.real * y.imag) / norm)};
        }
    }
}

// d = a * b + c. The 950 rounds once; A2 rounds the product first.
void MultiplyAdd(const Modes& modes, Type type, Type factorType, void* d, const void* a, const void* b, const void* c,
                 size_t n)
{
    if (!modes.is950 || IsInteger(type)) {
        uint64_t product[kChunk];
        Compute(Op::MUL, modes, type, factorType, product, a, b, n);
        return Compute(Op::ADD, modes, type, type, d, product, c, n);
    }
    float buffers[3][kChunk];
    const float* x = AsFloats(factorType, a, buffers[0], n);
    const float* y = AsFloats(factorType, b, buffers[1], n);
    const float* z = AsFloats(type, c, buffers[2], n);
    float* result = type == Type::F32 ? static_cast<float*>(d) : buffers[0];
    for (size_t i = 0; i < n; ++i) {
        result[i] = type == Type::F32 ? std::fma(x[i], y[i], z[i]) : RoundToOddFloat(1.0 * x[i] * y[i] + z[i]);
    }
    if (type != Type::F32) {
        Convert(RoundMode::CAST_RINT, modes, type, Type::F32, d, result, n);
    }
}

// At most kChunk lanes of a real type.
void ComputeChunk(Formula formula, const Modes& modes, Type type, Type srcType, void* d, const void* a, const void* b,
                  size_t n)
{
    const auto both = [&](Op first, Op second) {
        Compute({first, formula.precision}, modes, type, type, d, a, b, n);
        Compute({second, formula.precision}, modes, type, type, d, d, d, n);
    };
    switch (formula.op) {
        case Op::ADD_RELU:
            return both(Op::ADD, Op::RELU);
        case Op::SUB_RELU:
            return both(Op::SUB, Op::RELU);
        case Op::ABS_SUB:
            return both(Op::SUB, Op::ABS);
        case Op::MUL_ADD_RELU:
            return both(Op::FUSED_MUL_ADD, Op::RELU);
        case Op::MUL_ADD_DST:
            return MultiplyAdd(modes, type, srcType, d, a, b, d, n);
        case Op::FUSED_MUL_ADD:
            return MultiplyAdd(modes, type, type, d, a, d, b, n);
        default:
            break;
    }
    if (formula.op == Op::RSQRT && modes.is950) {
        return both(Op::SQRT, Op::RECIPROCAL);
    }
    if (IsInteger(type)) {
        return VisitInteger(
            type, [&](auto zero) { ComputeIntegers<decltype(zero)>(formula.op, modes.saturateIntegers, d, a, b, n); });
    }
    float buffers[2][kChunk];
    const float* x = AsFloats(srcType, a, buffers[0], n);
    const float* y = a == b ? x : AsFloats(srcType, b, buffers[1], n);
    if (type == Type::F32) {
        return ComputeForChip(formula, modes.is950, type, static_cast<float*>(d), x, y, n);
    }
    ComputeForChip(formula, modes.is950, type, buffers[0], x, y, n);
    Convert(RoundMode::CAST_RINT, modes, type, Type::F32, d, buffers[0], n);
}

template <typename T>
void CompareAs(CMPMODE mode, bool unorderedDiffer, uint8_t* holds, const void* a, const void* b, size_t n)
{
    if (mode == CMPMODE::GT || mode == CMPMODE::GE) {
        std::swap(a, b);
    }
    if (mode == CMPMODE::LT || mode == CMPMODE::GT) {
        Apply<uint8_t, T>(holds, a, b, n, [](T x, T y) { return x < y; });
    } else if (mode == CMPMODE::LE || mode == CMPMODE::GE) {
        Apply<uint8_t, T>(holds, a, b, n, [](T x, T y) { return x <= y; });
    } else if (mode == CMPMODE::EQ || unorderedDiffer || std::is_integral_v<T>) {
        Apply<uint8_t, T>(holds, a, b, n, [flip = mode == CMPMODE::NE](T x, T y) { return (x == y) ^ flip; });
    } else {
        Apply<uint8_t, T>(holds, a, b, n, [](T x, T y) { return (x < y) | (x > y); });
    }
}

const void* LaneAt(const void* base, Type type, size_t lane)
{
    return static_cast<const uint8_t*>(base) + lane * BitsOf(type) / 8;
}

}  // namespace

void Compute(Formula formula, const Modes& modes, Type dstType, Type srcType, void* dst, const void* a, const void* b,
             size_t count)
{
    const Op op = formula.op;
    const size_t bytes = count * BitsOf(dstType) / 8;
    if (op == Op::COPY) {
        std::memmove(dst, a, bytes);
    } else if (op == Op::CAST) {
        Convert(formula.rounding, modes, dstType, srcType, dst, a, count);
    } else if (op <= Op::NOT) {
        ComputeBits(op, dst, a, b, bytes);
    } else if (srcType != Type::C32 && srcType != Type::C64) {
        for (size_t i = 0; i < count; i += kChunk) {
            ComputeChunk(formula, modes, dstType, srcType, const_cast<void*>(LaneAt(dst, dstType, i)),
                         LaneAt(a, srcType, i), LaneAt(b, srcType, i), std::min(kChunk, count - i));
        }
    } else if (op == Op::ADD || op == Op::SUB) {
        const Type part = srcType == Type::C32 ? Type::F16 : Type::F32;
        Compute(formula, modes, part, part, dst, a, b, 2 * count);
    } else {
        (srcType == Type::C32 ? ComputeComplex<half> : ComputeComplex<float>)(op, dst, a, b, count);
    }
}

void CompareLanes(CMPMODE mode, const Modes& modes, Type type, uint8_t* holds, const void* a, const void* b,
                  size_t count)
{
    if (IsInteger(type)) {
        return VisitInteger(type, [&](auto zero) { CompareAs<decltype(zero)>(mode, true, holds, a, b, count); });
    }
    if (type == Type::F64) {
        return CompareAs<double>(mode, true, holds, a, b, count);
    }
    for (size_t i = 0; i < count; i += kChunk) {
        const size_t n = std::min(kChunk, count - i);
        float buffers[2][kChunk];
        CompareAs<float>(mode, modes.is950, holds + i, AsFloats(type, LaneAt(a, type, i), buffers[0], n),
                         AsFloats(type, LaneAt(b, type, i), buffers[1], n), n);
    }
}

}  // namespace dslc_sim::vec
