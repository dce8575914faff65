// Shapes and numbers for tiling code, with Python's meaning.
#pragma once

#include <initializer_list>

#include "dslc_layout.h"

namespace dslc {

// A rank of -1 marks the result of an operation that has none, such as a failed broadcast.
struct Shape {
    int32_t rank = 0;
    int64_t extents[kMaxRank] = {};
};

// The numbers of aclDataType and of ge::DataType.
enum DType : int32_t {
    kFloat16 = 1,
    kBfloat16 = 27,
    kFloat32 = 0,
    kFloat64 = 11,
    kInt8 = 2,
    kUint8 = 4,
    kInt16 = 6,
    kUint16 = 7,
    kInt32 = 3,
    kUint32 = 8,
    kInt64 = 9,
    kUint64 = 10,
    kBool = 12,
    kComplex32 = 33,
    kComplex64 = 16,
};

struct Tensor {
    void* data = nullptr;
    int32_t dtype = 0;
    Shape shape;
    // Only for optional inputs, lists and temporaries:
    bool given = true;  // an optional one may not be
    int64_t place = 0;  // its index in its list, or for a temporary its offset in the workspace
};

struct Complex {
    double real = 0;
    double imag = 0;
};

// A number that may be absent.
template <typename T>
struct Optional {
    bool given = false;
    T value = {};
};

// NaN if either is.
template <typename T>
constexpr T Maximum(T a, T b)
{
    return a > b || a != a ? a : b;
}

template <typename T>
constexpr T Minimum(T a, T b)
{
    return a < b || a != a ? a : b;
}

constexpr int64_t Negate(int64_t a) { return static_cast<int64_t>(0 - static_cast<uint64_t>(a)); }
constexpr int64_t Magnitude(int64_t a) { return a < 0 ? Negate(a) : a; }
constexpr int64_t ShiftUp(int64_t a, int64_t bits) { return static_cast<int64_t>(static_cast<uint64_t>(a) << bits); }

// Whether a result has room in 64 bits. Tiling asks before it computes one that might not.
inline bool SumFits(int64_t a, int64_t b) { return !__builtin_add_overflow(a, b, &a); }
inline bool DifferenceFits(int64_t a, int64_t b) { return !__builtin_sub_overflow(a, b, &a); }
inline bool ProductFits(int64_t a, int64_t b) { return !__builtin_mul_overflow(a, b, &a); }
constexpr bool ShiftFits(int64_t a, int64_t bits) { return ShiftUp(a, bits) >> bits == a; }

// A divisor of 0 is refused by a check, but a branch that is not taken may be computed before it.
constexpr int64_t Modulo(int64_t a, int64_t b)
{
    return b == 0 || b == -1 || a % b == 0 ? 0 : a % b + ((a < 0) != (b < 0) ? b : 0);
}
constexpr int64_t FloorDivide(int64_t a, int64_t b)
{
    return b == 0 ? 0 : b == -1 ? Negate(a) : a / b - (a % b != 0 && (a < 0) != (b < 0));
}

// Truncates and saturates; NaN gives 0.
constexpr int64_t ToInt(double a)
{
    return a != a ? 0 : a >= 0x1p63 ? INT64_MAX : a <= -0x1p63 ? INT64_MIN : static_cast<int64_t>(a);
}

// Where a slice's bound falls in an axis.
constexpr int64_t Clamp(int64_t bound, int64_t extent)
{
    return bound < 0 ? Maximum<int64_t>(bound + extent, 0) : Minimum(bound, extent);
}

// Whether n elements, `increment` apart, lie within `room` elements.
constexpr bool VectorFits(int64_t n, int64_t increment, int64_t room)
{
    return n <= 1 ? n <= room : increment != INT64_MIN && Magnitude(increment) <= (room - 1) / (n - 1);
}

inline Shape MakeShape(std::initializer_list<int64_t> extents)
{
    Shape shape;
    for (int64_t extent : extents) {
        shape.extents[shape.rank++] = extent;
    }
    return shape;
}

inline bool operator==(const Shape& a, const Shape& b)
{
    bool same = a.rank == b.rank;
    for (int32_t axis = 0; same && axis < a.rank; ++axis) {
        same = a.extents[axis] == b.extents[axis];
    }
    return same;
}

inline bool operator!=(const Shape& a, const Shape& b) { return !(a == b); }

// A negative axis counts from the end. An axis that the shape lacks has extent 1, as in a broadcast.
inline int64_t Extent(const Shape& shape, int64_t axis)
{
    axis += axis < 0 ? shape.rank : 0;
    return axis >= 0 && axis < shape.rank ? shape.extents[axis] : 1;
}

inline int64_t Size(const Shape& shape)
{
    uint64_t size = 1;
    for (int32_t axis = 0; axis < shape.rank; ++axis) {
        size *= static_cast<uint64_t>(shape.extents[axis]);
    }
    return static_cast<int64_t>(size);
}

inline bool SizeFits(const Shape& shape)
{
    int64_t size = 1;
    bool fits = true;
    for (int32_t axis = 0; axis < shape.rank; ++axis) {
        fits = (!__builtin_mul_overflow(size, shape.extents[axis], &size) && fits) || shape.extents[axis] == 0;
    }
    return fits;
}

// Valid shapes have few enough elements that their byte offsets fit in 64 bits.
inline bool IsValid(const Shape& shape)
{
    int64_t room = int64_t{1} << 56;
    for (int32_t axis = 0; axis < shape.rank; ++axis) {
        if (shape.extents[axis] < 0 || shape.extents[axis] > room) {
            return false;
        }
        room /= Maximum<int64_t>(shape.extents[axis], 1);
    }
    return shape.rank >= 0;
}

inline Shape Subshape(const Shape& shape, int64_t start, int64_t stop)
{
    Shape part;
    for (int64_t axis = Clamp(start, shape.rank); axis < Clamp(stop, shape.rank); ++axis) {
        part.extents[part.rank++] = shape.extents[axis];
    }
    return shape.rank < 0 ? shape : part;
}

inline Shape Concatenate(Shape a, const Shape& b)
{
    if (a.rank < 0 || b.rank < 0 || a.rank + b.rank > static_cast<int32_t>(kMaxRank)) {
        return {-1, {}};
    }
    for (int32_t axis = 0; axis < b.rank; ++axis) {
        a.extents[a.rank++] = b.extents[axis];
    }
    return a;
}

inline Shape BroadcastShapes(const Shape& a, const Shape& b)
{
    Shape shape{a.rank < 0 || b.rank < 0 ? -1 : Maximum(a.rank, b.rank), {}};
    for (int32_t axis = -shape.rank; axis < 0; ++axis) {
        const int64_t x = Extent(a, axis);
        const int64_t y = Extent(b, axis);
        if (x != y && x != 1 && y != 1) {
            return {-1, {}};
        }
        shape.extents[shape.rank + axis] = x == 1 ? y : x;
    }
    return shape;
}

inline bool BroadcastsTo(const Shape& shape, const Shape& target) { return BroadcastShapes(shape, target) == target; }

inline Shape Reversed(const Shape& shape)
{
    Shape reversed = shape;
    for (int32_t axis = 0; axis < shape.rank; ++axis) {
        reversed.extents[axis] = shape.extents[shape.rank - 1 - axis];
    }
    return reversed;
}

// What a reduction leaves of a shape. `axes` has a bit for each reduced axis, the last axis first.
inline Shape Reduced(const Shape& shape, int64_t axes, bool keepDims)
{
    Shape rest;
    for (int32_t axis = 0; axis < shape.rank; ++axis) {
        const bool isReduced = (axes >> (shape.rank - 1 - axis) & 1) != 0;
        if (keepDims || !isReduced) {
            rest.extents[rest.rank++] = isReduced ? 1 : shape.extents[axis];
        }
    }
    return shape.rank < 0 ? shape : rest;
}

// The reverse: a shape with an extent of 1 at each of `axes`, which are those of the result.
inline Shape Expanded(const Shape& shape, int64_t axes)
{
    Shape larger{shape.rank + __builtin_popcountll(static_cast<uint64_t>(axes)), {}};
    if (shape.rank < 0 || larger.rank > static_cast<int32_t>(kMaxRank)) {
        return {-1, {}};
    }
    for (int32_t axis = 0, own = 0; axis < larger.rank; ++axis) {
        larger.extents[axis] = (axes >> (larger.rank - 1 - axis) & 1) != 0 ? 1 : Extent(shape, own++);
    }
    return larger;
}

// The bit of an axis, as Reduced takes it; none for an axis that the rank lacks.
constexpr int64_t AxisBit(int64_t axis, int64_t rank)
{
    return axis < -rank || axis >= rank ? 0 : int64_t{1} << (axis < 0 ? -1 - axis : rank - 1 - axis);
}

// Where a slice with a step starts in an axis, by Python's rules.
constexpr int64_t SliceStart(int64_t bound, int64_t step, int64_t extent)
{
    return step > 0    ? Clamp(bound, extent)
           : bound < 0 ? Maximum<int64_t>(bound + extent, -1)
                       : Minimum(bound, extent - 1);
}

// How many numbers Python's range(start, stop, step) has, or the most that 64 bits hold.
constexpr int64_t RangeLength(int64_t start, int64_t stop, int64_t step)
{
    if (step == 0 || (step > 0 ? start >= stop : start <= stop)) {
        return 0;
    }
    const auto low = static_cast<uint64_t>(Minimum(start, stop));
    const auto high = static_cast<uint64_t>(Maximum(start, stop));
    const uint64_t length = (high - low - 1) / static_cast<uint64_t>(Magnitude(step)) + 1;
    return static_cast<int64_t>(Minimum<uint64_t>(length, INT64_MAX));
}

}  // namespace dslc
