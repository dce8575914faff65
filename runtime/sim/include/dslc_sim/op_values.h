// The shapes, tensors, attributes and tiling data that an operator's host functions handle.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

#include "graph/types.h"

namespace dslc_sim {

// CANN does not clear the memory that it hands to a tiling function, so here that starts as these bytes.
constexpr uint8_t kHostPoison = 0xa5;

// Set when host code asks a shape for a dimension that it lacks, which hints that the call is not one it was made for.
extern bool g_readPastRank;

}  // namespace dslc_sim

namespace gert {

class Shape {
public:
    static constexpr size_t kMaxDimNum = 25;
    static constexpr int64_t kInvalidDimValue = INT64_MIN;

    Shape() = default;
    Shape(std::initializer_list<int64_t> dims)
    {
        for (const int64_t extent : dims) {
            AppendDim(extent);
        }
    }

    size_t GetDimNum() const { return rank_; }
    void SetDimNum(size_t rank) { rank_ = rank; }
    bool IsScalar() const { return rank_ == 0; }
    void SetScalar() { rank_ = 0; }
    const int64_t& operator[](size_t axis) const { return dims_[axis]; }
    int64_t& operator[](size_t axis) { return dims_[axis]; }
    bool operator==(const Shape& other) const
    {
        return std::equal(dims_, dims_ + rank_, other.dims_, other.dims_ + other.rank_);
    }
    bool operator!=(const Shape& other) const { return !(*this == other); }

    int64_t GetDim(size_t axis) const
    {
        dslc_sim::g_readPastRank |= axis >= rank_;
        return axis < kMaxDimNum ? dims_[axis] : kInvalidDimValue;
    }

    void SetDim(size_t axis, int64_t extent)
    {
        if (axis < kMaxDimNum) {
            dims_[axis] = extent;
            rank_ = std::max(rank_, axis + 1);
        }
    }

    Shape& AppendDim(int64_t extent) { return SetDim(rank_, extent), *this; }

    int64_t GetShapeSize() const
    {
        int64_t size = 1;
        for (size_t axis = 0; axis < rank_; ++axis) {
            if (__builtin_mul_overflow(size, dims_[axis], &size)) {
                return kInvalidDimValue;
            }
        }
        return size;
    }

private:
    size_t rank_ = 0;
    int64_t dims_[kMaxDimNum] = {};
};

// In the formats that only name the axes, the two shapes are one.
struct StorageShape {
    Shape shape;

    const Shape& GetOriginShape() const { return shape; }
    const Shape& GetStorageShape() const { return shape; }
    const Shape& GetShape() const { return shape; }
    Shape& MutableOriginShape() { return shape; }
    Shape& MutableStorageShape() { return shape; }
};

template <typename T>
struct Range {
    T min;
    T max;

    const T* GetMin() const { return &min; }
    const T* GetMax() const { return &max; }
    T* GetMin() { return &min; }
    T* GetMax() { return &max; }
    void SetMin(const T* value) { min = *value; }
    void SetMax(const T* value) { max = *value; }
};

struct StorageFormat {
    ge::Format format = ge::FORMAT_ND;

    ge::Format GetOriginFormat() const { return format; }
    ge::Format GetStorageFormat() const { return format; }
};

struct CompileTimeTensorDesc : StorageFormat {
    ge::DataType dtype = ge::DT_UNDEFINED;

    ge::DataType GetDataType() const { return dtype; }
    const StorageFormat& GetFormat() const { return *this; }
};

enum TensorPlacement { kOnDeviceHbm, kOnHost };

struct TensorPlacementUtils {
    static bool IsOnDevice(TensorPlacement placement) { return placement == kOnDeviceHbm; }
    static bool IsOnHost(TensorPlacement placement) { return placement == kOnHost; }
};

struct Tensor : CompileTimeTensorDesc {
    StorageShape shapes;
    const void* address = nullptr;  // null unless the operator has asked for this input's values

    const StorageShape& GetShape() const { return shapes; }
    const Shape& GetOriginShape() const { return shapes.shape; }
    const Shape& GetStorageShape() const { return shapes.shape; }
    int64_t GetShapeSize() const { return shapes.shape.GetShapeSize(); }
    size_t GetSize() const { return ge::GetSizeInBytes(GetShapeSize(), dtype); }
    const void* GetAddr() const { return address; }
    TensorPlacement GetPlacement() const { return kOnHost; }

    template <typename T>
    const T* GetData() const
    {
        return static_cast<const T*>(address);
    }
};

// The items follow it in memory.
struct ContinuousVector {
    size_t size;

    size_t GetSize() const { return size; }
    size_t GetCapacity() const { return size; }
    const void* GetData() const { return this + 1; }
};

template <typename T>
struct TypedContinuousVector : ContinuousVector {
    const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
};

// As in CANN, an attribute is bytes, which are read as whatever type is asked for.
class RuntimeAttrs {
public:
    template <typename T>
    void Add(T number)
    {
        std::memcpy(Room(sizeof(T)), &number, sizeof(T));
    }

    void Add(const std::string& text) { text.copy(static_cast<char*>(Room(text.size() + 1)), text.size()); }

    template <typename T>
    void Add(const std::vector<T>& items)
    {
        auto* list = new (Room(sizeof(ContinuousVector) + items.size() * sizeof(T))) ContinuousVector{items.size()};
        std::copy(items.begin(), items.end(), reinterpret_cast<T*>(list + 1));
    }

    template <typename T>
    const T* GetAttrPointer(size_t index) const
    {
        return index < values_.size() ? reinterpret_cast<const T*>(values_[index].data()) : nullptr;
    }

    size_t GetAttrNum() const { return values_.size(); }
    const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
    const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
    const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
    const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
    auto GetListInt(size_t index) const { return GetAttrPointer<TypedContinuousVector<int64_t>>(index); }
    auto GetListFloat(size_t index) const { return GetAttrPointer<TypedContinuousVector<float>>(index); }

private:
    void* Room(size_t bytes) { return values_.emplace_back(bytes / sizeof(uint64_t) + 1).data(); }

    std::vector<std::vector<uint64_t>> values_;
};

class TilingData {
public:
    explicit TilingData(size_t capacity = 0) : capacity_(capacity), bytes_(new uint8_t[capacity])
    {
        std::memset(bytes_.get(), dslc_sim::kHostPoison, capacity);
    }

    size_t GetCapacity() const { return capacity_; }
    size_t GetDataSize() const { return size_; }
    void SetDataSize(size_t size) { size_ = size; }
    void* GetData() const { return bytes_.get(); }

    template <typename T>
    ge::graphStatus Append(const T* data, size_t count)
    {
        if (size_ + count * sizeof(T) > capacity_) {
            return ge::GRAPH_FAILED;
        }
        std::memcpy(bytes_.get() + size_, data, count * sizeof(T));
        size_ += count * sizeof(T);
        return ge::GRAPH_SUCCESS;
    }

    template <typename T>
    ge::graphStatus Append(const T& data)
    {
        return Append(&data, 1);
    }

private:
    size_t capacity_;
    size_t size_ = 0;
    std::unique_ptr<uint8_t[]> bytes_;
};

}  // namespace gert
