// A list of tensors as the framework passes it: the byte offset of the pointers, then for each tensor a word with its
// rank (low half) and index (high half; the count, in the first) followed by its shape, then the pointers.
#pragma once

#include "dslc_sim/system.h"

namespace AscendC {

template <typename T>
class TensorDesc {
public:
    void SetShapeAddr(uint64_t* shape) { shape_ = shape; }
    uint64_t GetDim() const { return rank_; }
    uint64_t GetIndex() const { return index_; }
    uint64_t GetShape(uint32_t axis) const { return shape_[axis]; }
    T* GetDataPtr() const { return data_; }

    GlobalTensor<T> GetDataObj() const
    {
        uint64_t size = sizeof(T);  // The vendor's tensor has its size in bytes too.
        for (uint32_t axis = 0; axis < rank_; ++axis) {
            size *= shape_[axis];
        }
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(data_, size);
        return tensor;
    }

private:
    friend class ListTensorDesc;

    uint32_t rank_ = 0;
    uint32_t index_ = 0;
    uint64_t* shape_ = nullptr;
    T* data_ = nullptr;
};

class ListTensorDesc {
public:
    ListTensorDesc() = default;
    ListTensorDesc(void* data, uint32_t bytes = ~0u, uint32_t count = ~0u, Site site = Site::Here())
    {
        Init(data, bytes, count, site);
    }

    void Init(void* data, uint32_t = ~0u, uint32_t = ~0u, Site site = Site::Here())
    {
        words_.SetGlobalBuffer(static_cast<uint64_t*>(data));
        pointers_ = words_.GetValue(0, site) / sizeof(uint64_t);
        const uint64_t first = words_.GetValue(1, site);
        rank_ = static_cast<uint32_t>(first);
        count_ = static_cast<uint32_t>(first >> 32);
        if (count_ == 0) {
            count_ = static_cast<uint32_t>(words_.GetValue(pointers_ - EntryWords(), site) >> 32) + 1;
        }
    }

    uint32_t GetSize() const { return count_; }

    template <typename T>
    T* GetDataPtr(uint32_t index, Site site = Site::Here()) const
    {
        return reinterpret_cast<T*>(words_.GetValue(pointers_ + index, site));
    }

    template <typename T>
    void GetDesc(TensorDesc<T>& desc, uint32_t index, Site site = Site::Here()) const
    {
        desc.rank_ = rank_;
        desc.index_ = index;
        desc.data_ = GetDataPtr<T>(index, site);
        for (uint32_t axis = 0; axis < rank_; ++axis) {
            desc.shape_[axis] = words_.GetValue(2 + index * EntryWords() + axis, site);
        }
    }

private:
    uint64_t EntryWords() const { return rank_ == 0 ? 2 : 1 + rank_; }

    GlobalTensor<uint64_t> words_;
    uint64_t pointers_ = 0;
    uint32_t rank_ = 0;
    uint32_t count_ = 0;
};

}  // namespace AscendC
