// aclnn's two phases. A view that is not contiguous is copied through the workspace, on the caller's stream.
#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstring>
#include <memory>
#include <utility>

#include "acl_context.h"
#include "aclnn/aclnn_base.h"
#include "aclnn_tensor.h"
#include "aclnn_values.h"
#include "device.h"
#include "dslc_sim/executor.h"
#include "report.h"

namespace dslc_sim {
namespace {

constexpr uint64_t kWorkspaceAlignment = 512;
// Addresses for memory that does not exist yet: far from any real one, and from each other.
constexpr uint64_t kPlannedBase = uint64_t{1} << 60;
constexpr uint64_t kPlannedPitch = uint64_t{1} << 48;
constexpr size_t kMostDescribed = 12;  // tensors, in one message

uint64_t Aligned(uint64_t bytes)
{
    return (bytes + kWorkspaceAlignment - 1) / kWorkspaceAlignment * kWorkspaceAlignment;
}

// An executor's own copy of a tensor or a scalar, so that the caller may destroy it.
struct Slot {
    std::string name;
    aclTensor view;
    bool isInput;
    bool isOutput;
    std::vector<char> scalar = {};  // The value of one, whose view has no data.
    uint64_t staging = 0;           // Where in the workspace its contiguous form is.

    bool IsStaged() const { return !scalar.empty() || !view.IsContiguous(); }
};

// The slots of one argument.
struct Group {
    const char* name;
    bool isInput;
    bool isOutput;
    bool isList;
    size_t first;
    size_t count;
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
    std::vector<Group> groups = {};
    std::vector<aclTensor*> counted = {};  // The caller's own, which are given their true shapes.
    uint64_t workspaceBytes = 0;
    bool repeatable = false;

    aclnnStatus Add(const TensorArgument& given)
    {
        const size_t first = slots.size();
        for (const aclTensor* tensor : given.tensors) {
            const std::string own = given.isList ? Format("%s[%zu]", given.name, slots.size() - first) : given.name;
            if (tensor == nullptr) {
                return RefuseFirstPhase(name, ACLNN_ERR_PARAM_NULLPTR, "`" + own + "` is null");
            }
            slots.push_back({own, *tensor, given.isInput, given.isOutput});
            if (const std::string flaw = tensor->Flaw(); !flaw.empty()) {
                return RefuseFirstPhase(name, ACLNN_ERR_PARAM_INVALID, "`" + own + "` " + flaw);
            }
            if (tensor->dtype != slots[first].view.dtype) {
                return RefuseFirstPhase(
                    name, ACLNN_ERR_PARAM_INVALID,
                    Format("the tensors of `%s` must have one dtype, but `%s[0]` is %s and `%s` is %s", given.name,
                           given.name, Describe(slots[first].view).c_str(), own.c_str(), Describe(*tensor).c_str()));
            }
        }
        if (given.scalar != nullptr) {
            slots.push_back({given.name, {{}, {}, {}, 0, given.dtype, ACL_FORMAT_ND, nullptr}, true, false});
            if (const std::string flaw = Convert(*given.scalar, given.dtype, slots.back().scalar); !flaw.empty()) {
                return RefuseFirstPhase(name, ACLNN_ERR_PARAM_INVALID, Format("`%s` %s", given.name, flaw.c_str()));
            }
        }
        if (given.isCounted) {
            counted.push_back(const_cast<aclTensor*>(given.tensors[0]));
        }
        groups.push_back({given.name, given.isInput, given.isOutput, given.isList, first, slots.size() - first});
        return ACLNN_SUCCESS;
    }

    std::string DescribeTensors() const
    {
        std::string text;
        for (const Group& group : groups) {
            const bool isBrief = group.isList && (slots.size() > kMostDescribed || group.count == 0);
            if (isBrief) {
                text += Format(", `%s` has length %zu", group.name, group.count);
            }
            for (size_t i = 0; i < (isBrief ? std::min<size_t>(group.count, 1) : group.count); ++i) {
                const Slot& slot = slots[group.first + i];
                text += ", `" + slot.name + "` is " + Describe(slot.view);
            }
        }
        return text.erase(0, 2);
    }

    // Lays the workspace out: the operation's own part, then what is staged. Returns why the call is refused, if it is.
    std::string Plan()
    {
        std::vector<DenseTensor> dense = Dense(nullptr);
        if (const std::string refusal = operation->Plan(dense.data(), workspaceBytes); !refusal.empty()) {
            return refusal + " (" + DescribeTensors() + ")";
        }
        for (size_t i = 0; i < slots.size(); ++i) {
            Slot& slot = slots[i];
            const std::vector<int64_t> wanted(dense[i].shape, dense[i].shape + dense[i].rank);
            if (slot.view.shape != wanted) {
                return Format("`%s` has shape %s, but must be %s", slot.name.c_str(),
                              DescribeShape(slot.view.shape).c_str(), DescribeShape(wanted).c_str());
            }
            if (slot.IsStaged()) {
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
                return Format("`%s` is written, but its elements share memory", a->name.c_str());
            }
            for (auto b = a + 1; b != slots.end(); ++b) {
                if (Collide(*a, *b)) {
                    return Format("`%s` and `%s` overlap: an output must be identical to an input, or share no element",
                                  a->name.c_str(), b->name.c_str());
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
            if (slot.IsStaged() ? workspace != nullptr : view.data != nullptr) {
                address = slot.IsStaged() ? reinterpret_cast<uint64_t>(workspace) + slot.staging : view.First();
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
            if (slot.view.data == nullptr && slot.view.Count() > 0 && slot.scalar.empty()) {
                return Refuse(ACLNN_ERR_PARAM_NULLPTR, name, Format("the data of `%s` is null", slot.name.c_str()));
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
                if (!slots[i].scalar.empty() && !back) {
                    CopyScalar(name, slots[i].scalar, dense[i].data, stream);
                } else if (!slots[i].view.IsContiguous() && (slots[i].isOutput || !back)) {
                    CopyView(name, slots[i].view, dense[i].data, back, stream);
                }
            }
        };
        // A launch reports its failure only as the thread's last error.
        aclError& error = ThisThread().lastError;
        const aclError earlier = std::exchange(error, ACL_SUCCESS);
        copyViews(false);
        if (error == ACL_SUCCESS) {
            if (const std::string refusal = operation->Launch(dense.data(), workspace, stream); !refusal.empty()) {
                return Refuse(error == ACL_SUCCESS ? ACLNN_ERR_PARAM_INVALID : ACLNN_ERR_RUNTIME_ERROR, name, refusal);
            }
        }
        if (error != ACL_SUCCESS) {
            return ACLNN_ERR_RUNTIME_ERROR;
        }
        copyViews(true);
        error = earlier;
        return counted.empty() ? ACLNN_SUCCESS : UpdateShapes(workspace, stream);
    }

    // It waits for the stream. Only a first extent can change, so the strides stay.
    aclnnStatus UpdateShapes(const void* workspace, aclrtStream stream) const
    {
        std::vector<std::array<int64_t, 1 + kAclnnMaxRank>> records(counted.size());
        const size_t bytes = records.size() * sizeof(records[0]);
        if (aclrtSynchronizeStream(stream) != ACL_SUCCESS ||
            aclrtMemcpy(records.data(), bytes, workspace, bytes, ACL_MEMCPY_DEVICE_TO_HOST) != ACL_SUCCESS) {
            return ACLNN_ERR_RUNTIME_ERROR;
        }
        for (size_t i = 0; i < counted.size(); ++i) {
            std::copy_n(records[i].begin() + 1, counted[i]->shape.size(), counted[i]->shape.begin());
        }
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

aclnnStatus RefuseIndex(const char* function, size_t index, size_t count)
{
    return Refuse(ACLNN_ERR_PARAM_INVALID, function, Format("the index is %zu, but there are only %zu", index, count));
}

// Gives new memory to a tensor of the arguments that have `role`, or of all. `index` counts their tensors; with
// `inList` it counts the arguments themselves.
aclnnStatus SetAddress(const char* function, aclOpExecutor* executor, bool Group::* role, size_t index,
                       aclTensor* tensor, void* address, const size_t* inList = nullptr)
{
    const DeviceLock lock;
    if (const aclnnStatus status = RequireLive(function, executor)) {
        return status;
    }
    if (tensor == nullptr || address == nullptr) {
        return Refuse(ACLNN_ERR_PARAM_NULLPTR, function, "a pointer is null");
    }
    size_t count = 0;
    for (const Group& group : executor->groups) {
        const size_t before = count;
        if (role == nullptr || group.*role) {
            count += group.isList && inList == nullptr ? group.count : 1;
        }
        if (index >= count) {
            continue;
        }
        const size_t within = inList != nullptr ? *inList : index - before;
        if (group.isList && within >= group.count) {
            return RefuseIndex(function, within, group.count);
        }
        if (within >= group.count || !executor->slots[group.first].scalar.empty()) {
            return Refuse(ACLNN_ERR_PARAM_INVALID, function,
                          Format("`%s` has no such tensor on the device", group.name));
        }
        tensor->data = executor->slots[group.first + within].view.data = address;
        return ACLNN_SUCCESS;
    }
    return RefuseIndex(function, index, count);
}

aclnnStatus SetAddressInList(const char* function, aclOpExecutor* executor, bool Group::* role, size_t index,
                             size_t inList, aclTensorList* list, void* address)
{
    if (list != nullptr && inList >= list->items.size()) {
        return RefuseIndex(function, inList, list->items.size());
    }
    aclTensor* tensor = list == nullptr ? nullptr : const_cast<aclTensor*>(list->items[inList]);
    return SetAddress(function, executor, role, index, tensor, address, &inList);
}

}  // namespace

aclnnStatus RefuseFirstPhase(const char* name, aclnnStatus status, const std::string& reason)
{
    return Refuse(status, Format("%sGetWorkspaceSize", name).c_str(), reason);
}

aclnnStatus CreateExecutor(const char* name, const std::vector<TensorArgument>& arguments, Operation* operation,
                           uint64_t* workspaceSize, aclOpExecutor** executor)
{
    const DeviceLock lock;
    std::unique_ptr<aclOpExecutor> made(new aclOpExecutor{name, std::unique_ptr<Operation>(operation)});
    if (workspaceSize == nullptr || executor == nullptr) {
        return RefuseFirstPhase(name, ACLNN_ERR_PARAM_NULLPTR,
                                executor == nullptr ? "`executor` is null" : "`workspaceSize` is null");
    }
    for (const TensorArgument& given : arguments) {
        if (const aclnnStatus status = made->Add(given)) {
            return status;
        }
    }
    if (const std::string refusal = made->Plan(); !refusal.empty()) {
        return RefuseFirstPhase(name, ACLNN_ERR_PARAM_INVALID, refusal);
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
    return SetAddress(__func__, executor, &Group::isInput, index, tensor, address);
}

aclnnStatus aclSetOutputTensorAddr(aclOpExecutor* executor, size_t index, aclTensor* tensor, void* address)
{
    return SetAddress(__func__, executor, &Group::isOutput, index, tensor, address);
}

aclnnStatus aclSetDynamicTensorAddr(aclOpExecutor* executor, size_t irIndex, size_t relativeIndex,
                                    aclTensorList* tensors, void* address)
{
    return SetAddressInList(__func__, executor, nullptr, irIndex, relativeIndex, tensors, address);
}

aclnnStatus aclSetDynamicInputTensorAddr(aclOpExecutor* executor, size_t irIndex, size_t relativeIndex,
                                         aclTensorList* tensors, void* address)
{
    return SetAddressInList(__func__, executor, &Group::isInput, irIndex, relativeIndex, tensors, address);
}

aclnnStatus aclSetDynamicOutputTensorAddr(aclOpExecutor* executor, size_t irIndex, size_t relativeIndex,
                                          aclTensorList* tensors, void* address)
{
    return SetAddressInList(__func__, executor, &Group::isOutput, irIndex, relativeIndex, tensors, address);
}
