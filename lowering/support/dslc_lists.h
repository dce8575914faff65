// Strings and short lists for tiling code, with Python's meaning.
#pragma once

#include "dslc_host.h"

namespace dslc {

constexpr int64_t kMaxItems = 256;  // of any list; CANN's aclnn executor takes no longer list of tensors

// A string attribute. An absent one is empty.
struct Text {
    const char* chars = nullptr;

    bool operator==(const char* other) const { return __builtin_strcmp(chars == nullptr ? "" : chars, other) == 0; }
};

// Tiling checks each length and index. What it works out before such a check is harmless, and goes unused.
template <typename T>
struct List {
    int64_t count = 0;
    T items[kMaxItems] = {};

    int64_t Held() const { return Minimum(count, kMaxItems); }
    T operator[](int64_t index) const { return index >= 0 && index < Held() ? items[index] : T{}; }

    void Append(T item)
    {
        if (count < kMaxItems) {
            items[count] = item;
        }
        ++count;
    }
};

// An input whose elements the host reads, in C order.
template <typename T>
struct HostTensor : List<T> {
    void* data = nullptr;  // the cores never read it
    int32_t dtype = 0;
    bool given = true;
};

// Each tensor's `place` is its index.
struct TensorList {
    int64_t count = 0;
    int32_t dtype = 0;  // of all its tensors
    Tensor items[kMaxItems];

    Tensor& operator[](int64_t index)
    {
        index = index >= 0 && index < kMaxItems ? index : 0;
        items[index].place = index;
        return items[index];
    }

    // For outputs, none of which has a shape yet.
    void Resize(int64_t length)
    {
        count = length;
        for (Tensor& tensor : items) {
            tensor.shape.rank = -1;
        }
    }

    bool AllHaveShapes() const
    {
        bool all = true;
        for (int64_t i = 0; i < Minimum(count, kMaxItems); ++i) {
            all = all && items[i].shape.rank >= 0;
        }
        return all;
    }
};

template <typename T>
List<T> MakeList(std::initializer_list<T> items)
{
    List<T> list;
    for (const T item : items) {
        list.Append(item);
    }
    return list;
}

template <typename T, typename From>
List<T> AsList(const From* items, int64_t count)
{
    List<T> list;
    for (int64_t i = 0; i < Minimum(count, kMaxItems); ++i) {
        list.Append(static_cast<T>(items[i]));
    }
    list.count = Maximum<int64_t>(count, 0);
    return list;
}

template <typename T, typename From>
List<T> AsList(const List<From>& other)
{
    return AsList<T>(other.items, other.count);
}

template <typename T>
List<T> AsList(const Shape& shape)
{
    return AsList<T>(shape.extents, shape.rank);
}

template <typename T>
bool operator==(const List<T>& a, const List<T>& b)
{
    bool same = a.count == b.count;
    for (int64_t i = 0; same && i < a.Held(); ++i) {
        same = a[i] == b[i];
    }
    return same;
}

template <typename T>
bool operator!=(const List<T>& a, const List<T>& b)
{
    return !(a == b);
}

template <typename T>
List<T> Joined(List<T> a, const List<T>& b)
{
    for (int64_t i = 0; i < b.Held(); ++i) {
        a.Append(b[i]);
    }
    return a;
}

template <typename T>
List<T> Repeated(const List<T>& once, int64_t times)
{
    List<T> list;
    for (int64_t i = 0; i < Minimum(times, kMaxItems); ++i) {
        list = Joined(list, once);
    }
    return list;
}

template <typename T, typename Item>
List<T> Replaced(List<T> list, int64_t index, Item item)
{
    if (index >= 0 && index < list.Held()) {
        list.items[index] = static_cast<T>(item);
    }
    return list;
}

template <typename T, typename Item>
bool Contains(const List<T>& list, Item item)
{
    bool found = false;
    for (int64_t i = 0; i < list.Held(); ++i) {
        found = found || list[i] == static_cast<T>(item);
    }
    return found;
}

template <typename T>
List<T> Sorted(List<T> list, bool reverse)
{
    for (int64_t next = 1; next < list.Held(); ++next) {
        const T item = list.items[next];
        int64_t at = next;
        for (; at > 0 && (reverse ? list.items[at - 1] < item : item < list.items[at - 1]); --at) {
            list.items[at] = list.items[at - 1];
        }
        list.items[at] = item;
    }
    return list;
}

// Lists as shapes and axes

inline Shape ToShape(const List<int64_t>& extents)
{
    Shape shape{extents.count > static_cast<int64_t>(kMaxRank) ? -1 : static_cast<int32_t>(extents.count), {}};
    for (int32_t axis = 0; axis < shape.rank; ++axis) {
        shape.extents[axis] = extents[axis];
    }
    return shape;
}

// With its -1, if it has one, replaced by what is missing to `size`.
inline Shape WithFreeExtent(Shape shape, int64_t size)
{
    for (int32_t axis = 0; axis < shape.rank; ++axis) {
        if (shape.extents[axis] == -1) {
            shape.extents[axis] = 1;
            shape.extents[axis] = IsValid(shape) && Size(shape) > 0 ? size / Size(shape) : -1;
            break;
        }
    }
    return shape;
}

// As AxisBit, for several.
inline int64_t AxisBits(const List<int64_t>& axes, int64_t rank)
{
    int64_t bits = 0;
    for (int64_t i = 0; i < axes.Held(); ++i) {
        bits |= AxisBit(axes[i], rank);
    }
    return bits;
}

// Whether each is an axis of that rank, and no two are the same.
inline bool HasAxes(const List<int64_t>& axes, int64_t rank)
{
    return __builtin_popcountll(static_cast<uint64_t>(AxisBits(axes, rank))) == axes.count;
}

inline Shape Permuted(const Shape& shape, const List<int64_t>& order)
{
    Shape permuted = shape;
    for (int32_t axis = 0; axis < shape.rank; ++axis) {
        permuted.extents[axis] = Extent(shape, order[axis]);
    }
    return permuted;
}

}  // namespace dslc
