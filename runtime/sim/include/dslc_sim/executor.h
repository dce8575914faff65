// How an aclnn function hands its work to the simulator, which makes every tensor contiguous for it.
#pragma once

#include <string>
#include <vector>

#include "aclnn/acl_meta.h"
#include "aclnn/opdev/op_errno.h"

struct aclScalar {
    aclDataType dtype;
    std::vector<char> bytes;
};

struct aclIntArray {
    std::vector<int64_t> items;
};

struct aclFloatArray {
    std::vector<float> items;
};

struct aclBoolArray {
    std::vector<bool> items;
};

struct aclTensorList {
    std::vector<const aclTensor*> items;
};

namespace dslc_sim {

constexpr int kAclnnMaxRank = 8;

// In bytes. It is 0 for a dtype that no operator takes.
int64_t SizeOf(aclDataType dtype);

// An input or an output of an aclnn function. One that is absent, or that only the host reads, has no tensor or scalar.
struct TensorArgument {
    const char* name;
    bool isInput;
    bool isOutput;
    bool isCounted = false;  // The operation leaves its true shape at the start of the workspace, as CANN's kernels do.
    bool isList = false;
    std::vector<const aclTensor*> tensors = {};
    const aclScalar* scalar = nullptr;  // It becomes a tensor with no axes, in the workspace.
    aclDataType dtype = ACL_FLOAT;      // What the scalar is converted to.
};

// The contiguous form of each of their tensors and scalars.
// Until there is a workspace, `data` is good only for comparing addresses.
struct DenseTensor {
    void* data;
    aclDataType dtype;
    int32_t rank;
    int64_t shape[kAclnnMaxRank];
};

class Operation {
public:
    virtual ~Operation() = default;
    // Both return why the call is refused, or nothing. A plan sets the shapes that the outputs must have.
    virtual std::string Plan(DenseTensor* tensors, uint64_t& workspaceBytes) = 0;
    virtual std::string Launch(const DenseTensor* tensors, void* workspace, aclrtStream stream) = 0;
};

// The first phase of the aclnn function `name`. Takes the operation over.
aclnnStatus CreateExecutor(const char* name, const std::vector<TensorArgument>& arguments, Operation* operation,
                           uint64_t* workspaceSize, aclOpExecutor** executor);

// Ends a first phase with `status`, and leaves the reason for aclGetRecentErrMsg.
aclnnStatus RefuseFirstPhase(const char* name, aclnnStatus status, const std::string& reason);

// The second phase.
aclnnStatus RunExecutor(const char* name, void* workspace, uint64_t workspaceSize, aclOpExecutor* executor,
                        aclrtStream stream);

}  // namespace dslc_sim
