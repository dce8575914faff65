// How an aclnn function hands its work to the simulator, which makes every tensor contiguous for it.
#pragma once

#include "aclnn/acl_meta.h"
#include "aclnn/opdev/op_errno.h"

namespace dslc_sim {

constexpr int kAclnnMaxRank = 8;

// A tensor argument of an aclnn function.
struct TensorArgument {
    const char* name;
    const aclTensor* tensor;
    bool isInput;
    bool isOutput;
};

// Its contiguous form. Until there is a workspace, `data` is good only for comparing addresses.
struct DenseTensor {
    void* data;
    aclDataType dtype;
    int32_t rank;
    int64_t shape[kAclnnMaxRank];
};

class Operation {
public:
    virtual ~Operation() = default;
    // Returns null, or why the tensors are refused. Sets the shapes that the outputs must have.
    virtual const char* Plan(DenseTensor* tensors, uint64_t& workspaceBytes) = 0;
    virtual void Launch(const DenseTensor* tensors, void* workspace, aclrtStream stream) = 0;
};

// The first phase of the aclnn function `name`. Takes the operation over.
aclnnStatus CreateExecutor(const char* name, const TensorArgument* arguments, size_t count, Operation* operation,
                           uint64_t* workspaceSize, aclOpExecutor** executor);

// The second phase.
aclnnStatus RunExecutor(const char* name, void* workspace, uint64_t workspaceSize, aclOpExecutor* executor,
                        aclrtStream stream);

}  // namespace dslc_sim
