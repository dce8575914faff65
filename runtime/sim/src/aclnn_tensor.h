// An aclTensor: a strided view of device memory.
#pragma once

#include <string>
#include <vector>

#include "aclnn/acl_meta.h"

struct aclTensor {
    std::vector<int64_t> shape;
    std::vector<int64_t> strides;
    std::vector<int64_t> storage;
    int64_t offset;
    aclDataType dtype;
    aclFormat format;
    void* data;

    // Why no operator can take this tensor, to follow its name; empty if one can. The methods below need it to be.
    std::string Flaw() const;

    int64_t Count() const;
    int64_t ElementBytes() const;
    uint64_t Bytes() const { return static_cast<uint64_t>(Count() * ElementBytes()); }
    // The address of the element whose indices are all 0.
    uint64_t First() const { return reinterpret_cast<uint64_t>(data) + static_cast<uint64_t>(offset * ElementBytes()); }
    bool IsContiguous() const;
    // Whether a stride of 0 gives several indices the same element.
    bool Repeats() const;
};

namespace dslc_sim {

// As in "float32[2, 3]".
std::string Describe(const aclTensor& tensor);
std::string DescribeShape(const std::vector<int64_t>& shape);

// Queues a copy between a view and its contiguous form at `dense`.
aclError CopyView(const char* function, const aclTensor& view, void* dense, bool toView, aclrtStream stream);

}  // namespace dslc_sim
