// An operator's aclnn functions on the simulator. They plan and launch through dslc_call.h, as Python does.
#pragma once

#include <algorithm>
#include <vector>

#include "dslc_sim/executor.h"
#include "dslc_call.h"
#include "dslc_platform.h"

namespace dslc {

using CallFunction = int(const DslcPlatform*, DslcArgument*, DslcReport*, const DslcTarget*);

// Collects the arguments of a first phase. `position` is a parameter's place in the author's order.
class AclnnCall final : public dslc_sim::Operation {
public:
    AclnnCall(CallFunction* function, const Platform& chip, size_t parameters)
        : function_(function),
          platform_{chip.cores, static_cast<uint32_t>(chip.ubBytes), chip.l2Bytes, 0, 0},
          arguments_(parameters)
    {
    }

    void In(size_t position, const char* name, const aclTensor* tensor) { Add(position, {name, tensor, true, false}); }
    void Out(size_t position, const char* name, const aclTensor* tensor) { Add(position, {name, tensor, false, true}); }
    void InOut(size_t position, const char* name, aclTensor* tensor) { Add(position, {name, tensor, true, true}); }
    void Integer(size_t position, int64_t value) { arguments_[position].integer = value; }
    void Real(size_t position, double value) { arguments_[position].real = value; }
    void Require(bool condition, const char* refusal) { refusal_ = condition ? refusal_ : refusal; }

    aclnnStatus Finish(const char* name, uint64_t* workspaceSize, aclOpExecutor** executor) const
    {
        return dslc_sim::CreateExecutor(name, tensors_.data(), tensors_.size(), new AclnnCall(*this), workspaceSize,
                                        executor);
    }

    const char* Plan(dslc_sim::DenseTensor* tensors, uint64_t& workspaceBytes) override
    {
        DslcReport report;
        if (refusal_ != nullptr || !Call(tensors, report, nullptr)) {
            return refusal_ != nullptr ? refusal_ : report.refusal;
        }
        for (size_t position : positions_) {
            tensors->rank = arguments_[position].rank;
            std::copy_n(arguments_[position].shape, DSLC_MAX_RANK, tensors++->shape);
        }
        workspaceBytes = report.workspaceBytes;
        return nullptr;
    }

    void Launch(const dslc_sim::DenseTensor* tensors, void* workspace, aclrtStream stream) override
    {
        DslcReport report;
        const DslcTarget target{stream, workspace};
        Call(tensors, report, &target);
    }

private:
    static_assert(DSLC_MAX_RANK == dslc_sim::kAclnnMaxRank);

    void Add(size_t position, const dslc_sim::TensorArgument& tensor)
    {
        positions_.push_back(position);
        tensors_.push_back(tensor);
    }

    bool Call(const dslc_sim::DenseTensor* tensors, DslcReport& report, const DslcTarget* target)
    {
        for (size_t position : positions_) {
            DslcArgument& argument = arguments_[position];
            argument.data = tensors->data;
            argument.dtype = tensors->dtype;
            argument.rank = tensors->rank;
            std::copy_n(tensors++->shape, DSLC_MAX_RANK, argument.shape);
        }
        return function_(&platform_, arguments_.data(), &report, target) == 0;
    }

    CallFunction* function_;
    DslcPlatform platform_;
    std::vector<DslcArgument> arguments_;
    std::vector<dslc_sim::TensorArgument> tensors_;
    std::vector<size_t> positions_;  // of each of tensors_
    const char* refusal_ = nullptr;
};

}  // namespace dslc
