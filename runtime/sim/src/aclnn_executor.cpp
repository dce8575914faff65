// aclnn's two phases. A view that is not contiguous is copied through the workspace, on the caller's stream.
#include <algorithm>
#include <cinttypes>
#include <cstring>
#include <memory>
#include <utility>

#include "acl_context.h"
#include "aclnn/aclnn_base.h"
#include "aclnn_tensor.h"
#include "device.h"
#include "dslc_sim/executor.h"
#include "report.h"

namespace dslc_sim {
namespace {

constexpr uint64_t kWorkspaceAlignment = 512;
// Addresses for memory that does not exist yet: far from any real one, and from each other.
constexpr uint64_t kPlannedBase = uint64_t{1} << 60;
constexpr uint64_t kPlannedPitch = uint64_t{1} << 52;

uint64_t Aligned(uint64_t bytes)
{
    return (bytes + kWorkspaceAlignment - 1) / kWorkspaceAlignment * kWorkspaceAlignment;
}

// An executor's own copy of an argument, so that the caller may destroy the tensor.
struct Slot {
    const char* name;
    aclTensor view;
    bool isInput;
    bool isOutput;
    uint64_t staging;  // Where in the workspace the contiguous form of a view is.
};

// Inputs are read before a staged output is written, and a staged input before any output is.
bool Collide(const Slot& a, const Slot& b)
{
    const aclTensor& x = a.view;
    const aclTensor& y = b.view;
    if (!(a.isOutput || b.isOutput) || x.data == nullptr || y.data == nullptr || x.Count() == 0 || y.Count() == 0) {
        return false;
    }
    const bool bothWritten = a.isOutput && b.isOutput;
    if (!x.IsContiguous() || !y.IsContiguous()) {
        return bothWritten && x.First() == y.First();
    }
    const auto trimmed = [](const std::vector<int64_t>& shape) {
        return std::vector(std::find_if(shape.begin(), shape.end(), [](int64_t n) { return n != 1; }), shape.end());
    };
    if (x.First() == y.First() && x.ElementBytes() == y.ElementBytes() && trimmed(x.shape) == trimmed(y.shape)) {
        return bothWritten && !(a.isInput && b.isInput);
    }
    return x.First() < y.First() + y.Bytes() && y.First() < x.First() + x.Bytes();
}

}  // namespace
}  // namespace dslc_sim

using namespace dslc_sim;

struct aclOpExecutor {
    const char* name;
    std::unique_ptr<Operation> operation;
    std::vector<Slot> slots = {};
    uint64_t workspaceBytes = 0;
    bool repeatable = false;

    // Lays the workspace out: the operation's own part, then the views. Returns why the call is refused, if it is.
    std::string Plan()
    {
        std::vector<DenseTensor> dense = Dense(nullptr);
        if (const char* refusal = operation->Plan(dense.data(), workspaceBytes)) {
            std::string given;
            for (const Slot& slot : slots) {
                given += Format("%s`%s` is %s", given.empty() ? "" : ", ", slot.name, Describe(slot.view).c_str());
            }
            return Format("%s (%s)", refusal, given.c_str());
        }
        for (size_t i = 0; i < slots.size(); ++i) {
            Slot& slot = slots[i];
            const std::vector<int64_t> wanted(dense[i].shape, dense[i].shape + dense[i].rank);
            if (slot.view.shape != wanted) {
                return Format("`%s` has shape %s, but must be %s", slot.name, DescribeShape(slot.view.shape).c_str(),
                              DescribeShape(wanted).c_str());
            }
            if (!slot.view.IsContiguous()) {
                slot.staging = Aligned(workspaceBytes);
                workspaceBytes = slot.staging + slot.view.Bytes();
            }
        }
        return Overlap();
    }

    std::string Overlap() const
    {
        for (auto a = slots.begin(); a != slots.end(); ++a) {
            if (a->isOutput && a->view.Repeats()) {
                return Format("`%s` is written, but its elements share memory", a->name);
            }
            for (auto b = a + 1; b != slots.end(); ++b) {
                if (Collide(*a, *b)) {
                    return Format("`%s` and `%s` overlap: an output must be identical to an input, or share no element",
                                  a->name, b->name);
                }
            }
        }
        return "";
    }

    std::vector<DenseTensor> Dense(void* workspace) const
    {
        std::vector<DenseTensor> dense;
        for (const Slot& slot : slots) {
            const aclTensor& view = slot.view;
            uint64_t address = kPlannedBase + dense.size() * kPlannedPitch;
            if (view.IsContiguous() ? view.data != nullptr : workspace != nullptr) {
                address = view.IsContiguous() ? view.First() : reinterpret_cast<uint64_t>(workspace) + slot.staging;
            }
            dense.push_back(
                {reinterpret_cast<void*>(address), view.dtype, static_cast<int32_t>(view.shape.size()), {}});
            std::copy(view.shape.begin(), view.shape.end(), dense.back().shape);
        }
        return dense;
    }

    aclnnStatus Check(const void* workspace, uint64_t workspaceSize) const
    {
        for (const Slot& slot : slots) {
            if (slot.view.data == nullptr && slot.view.Count() > 0) {
                return Refuse(ACLNN_ERR_PARAM_NULLPTR, name, Format("the data of `%s` is null", slot.name));
            }
        }
        if (workspaceBytes != 0 && (workspace == nullptr || workspaceSize < workspaceBytes)) {
            return Refuse(workspace == nullptr ? ACLNN_ERR_PARAM_NULLPTR : ACLNN_ERR_PARAM_INVALID, name,
                          Format("the call needs a workspace of %" PRIu64 " bytes", workspaceBytes));
        }
        const std::string overlap = Overlap();
        return overlap.empty() ? ACLNN_SUCCESS : Refuse(ACLNN_ERR_PARAM_INVALID, name, overlap);
    }

    // Outputs are staged on the way in too, since they keep what the operation does not write.
    aclnnStatus Run(void* workspace, aclrtStream stream) const
    {
        const std::vector<DenseTensor> dense = Dense(workspace);
        const auto copyViews = [&](bool back) {
            for (size_t i = 0; i < slots.size(); ++i) {
                if (!slots[i].view.IsContiguous() && (slots[i].isOutput || !back)) {
                    CopyView(name, slots[i].view, dense[i].data, back, stream);
                }
            }
        };
        // A launch reports its failure only as the thread's last error.
        aclError& error = ThisThread().lastError;
        const aclError earlier = std::exchange(error, ACL_SUCCESS);
        copyViews(false);
        if (error == ACL_SUCCESS) {
            operation->Launch(dense.data(), workspace, stream);
        }
        if (error != ACL_SUCCESS) {
            return ACLNN_ERR_RUNTIME_ERROR;
        }
        copyViews(true);
        error = earlier;
        return ACLNN_SUCCESS;
    }
};

namespace dslc_sim {
namespace {

std::vector<aclOpExecutor*>& LiveExecutors()
{
    static auto* executors = new std::vector<aclOpExecutor*>;
    return *executors;
}

aclnnStatus RequireLive(const char* function, const aclOpExecutor* executor)
{
    if (executor == nullptr) {
        return Refuse(ACLNN_ERR_PARAM_NULLPTR, function, "`executor` is null");
    }
    const auto& live = LiveExecutors();
    return std::find(live.rbegin(), live.rend(), executor) != live.rend()
               ? ACLNN_SUCCESS
               : Refuse(
                     ACLNN_ERR_PARAM_INVALID, function,
                     "that is no live executor; one runs once, unless aclSetAclOpExecutorRepeatable is called first");
}

// Gives new memory to the tensor with that index among those that have `role`, or among all.
aclnnStatus SetAddress(const char* function, aclOpExecutor* executor, bool Slot::* role, size_t index,
                       aclTensor* tensor, void* address)
{
    const DeviceLock lock;
    if (const aclnnStatus status = RequireLive(function, executor)) {
        return status;
    }
    if (tensor == nullptr || address == nullptr) {
        return Refuse(ACLNN_ERR_PARAM_NULLPTR, function, "a pointer is null");
    }
    size_t count = 0;
    for (Slot& slot : executor->slots) {
        if ((role == nullptr || slot.*role) && count++ == index) {
            tensor->data = slot.view.data = address;
            return ACLNN_SUCCESS;
        }
    }
    return Refuse(ACLNN_ERR_PARAM_INVALID, function, Format("the index is %zu, but there are only %zu", index, count));
}

}  // namespace

aclnnStatus CreateExecutor(const char* name, const TensorArgument* arguments, size_t count, Operation* operation,
                           uint64_t* workspaceSize, aclOpExecutor** executor)
{
    const DeviceLock lock;
    std::unique_ptr<aclOpExecutor> made(new aclOpExecutor{name, std::unique_ptr<Operation>(operation)});
    const auto refuse = [name](aclnnStatus status, const std::string& reason) {
        return Refuse(status, Format("%sGetWorkspaceSize", name).c_str(), reason);
    };
    if (workspaceSize == nullptr || executor == nullptr) {
        return refuse(ACLNN_ERR_PARAM_NULLPTR, executor == nullptr ? "`executor` is null" : "`workspaceSize` is null");
    }
    for (const TensorArgument* given = arguments; given != arguments + count; ++given) {
        if (given->tensor == nullptr) {
            return refuse(ACLNN_ERR_PARAM_NULLPTR, Format("`%s` is null", given->name));
        }
        made->slots.push_back({given->name, *given->tensor, given->isInput, given->isOutput, 0});
    }
    for (const Slot& slot : made->slots) {
        if (const std::string flaw = slot.view.Flaw(); !flaw.empty()) {
            return refuse(ACLNN_ERR_PARAM_INVALID, Format("`%s` %s", slot.name, flaw.c_str()));
        }
    }
    if (const std::string refusal = made->Plan(); !refusal.empty()) {
        return refuse(ACLNN_ERR_PARAM_INVALID, refusal);
    }
    *workspaceSize = made->workspaceBytes;
    *executor = LiveExecutors().emplace_back(made.release());
    return ACLNN_SUCCESS;
}

aclnnStatus RunExecutor(const char* name, void* workspace, uint64_t workspaceSize, aclOpExecutor* executor,
                        aclrtStream stream)
{
    const DeviceLock lock;
    if (const aclnnStatus status = RequireLive(name, executor)) {
        return status;
    }
    if (std::strcmp(executor->name, name) != 0) {
        return Refuse(ACLNN_ERR_PARAM_INVALID, name, Format("the executor is %s's", executor->name));
    }
    aclnnStatus status = executor->Check(workspace, workspaceSize);
    status = status != ACLNN_SUCCESS ? status : executor->Run(workspace, stream);
    if (!executor->repeatable) {
        aclDestroyAclOpExecutor(executor);
    }
    return status;
}

}  // namespace dslc_sim

aclnnStatus aclnnInit(const char*) { return ACLNN_SUCCESS; }

aclnnStatus aclnnFinalize(void) { return ACLNN_SUCCESS; }

aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor* executor)
{
    const DeviceLock lock;
    const aclnnStatus status = RequireLive(__func__, executor);
    if (status == ACLNN_SUCCESS) {
        executor->repeatable = true;
    }
    return status;
}

aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor* executor)
{
    const DeviceLock lock;
    const aclnnStatus status = RequireLive(__func__, executor);
    if (status == ACLNN_SUCCESS) {
        LiveExecutors().erase(std::find(LiveExecutors().begin(), LiveExecutors().end(), executor));
        delete executor;
    }
    return status;
}

aclnnStatus aclSetTensorAddr(aclOpExecutor* executor, size_t index, aclTensor* tensor, void* address)
{
    return SetAddress(__func__, executor, nullptr, index, tensor, address);
}

aclnnStatus aclSetInputTensorAddr(aclOpExecutor* executor, size_t index, aclTensor* tensor, void* address)
{
    return SetAddress(__func__, executor, &Slot::isInput, index, tensor, address);
}

aclnnStatus aclSetOutputTensorAddr(aclOpExecutor* executor, size_t index, aclTensor* tensor, void* address)
{
    return SetAddress(__func__, executor, &Slot::isOutput, index, tensor, address);
}
