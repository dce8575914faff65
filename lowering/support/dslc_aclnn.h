// An operator's aclnn functions on the simulator. They plan and launch through dslc_call.h, as Python does.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "dslc_sim/executor.h"
#include "dslc_call.h"
#include "dslc_lists.h"
#include "dslc_platform.h"

namespace dslc {

using CallFunction = int(const DslcPlatform*, DslcArgument*, DslcReport*, const DslcTarget*);

enum class AclnnRole { kIn, kOptional, kInOut, kOut, kCounted };

// Collects the arguments of a first phase. `position` is a parameter's place in the author's order.
class AclnnCall final : public dslc_sim::Operation {
public:
    AclnnCall(CallFunction* function, const Platform& chip, size_t parameters)
        : function_(function),
          platform_{chip.cores, static_cast<uint32_t>(chip.ubBytes), chip.l2Bytes, 0, 0},
          arguments_(parameters),
          held_(parameters)
    {
    }

    void Tensor(size_t position, const char* name, AclnnRole role, const aclTensor* tensor)
    {
        if (Add(position, name, role, tensor)) {
            tensors_.back().tensors = {tensor};
        }
    }

    void Tensor(size_t position, const char* name, AclnnRole role, const aclTensorList* list)
    {
        if (Add(position, name, role, list) && SetLength(position, name, list->items.size())) {
            tensors_.back().isList = true;
            tensors_.back().tensors = list->items;
            held_[position].tensors.resize(kMaxItems);
        }
    }

    void Tensor(size_t position, const char* name, AclnnRole role, const aclScalar* scalar)
    {
        Add(position, name, role, scalar);
        tensors_.back().scalar = scalar;
    }

    // A dl.HostIn.
    template <typename Array>
    void Tensor(size_t position, const char* name, AclnnRole role, const Array* array)
    {
        if (Add(position, name, role, array)) {
            List(position, name, array);
        }
    }

    // A combination of dtypes that the operator takes: one for each call of Tensor.
    void Accept(std::vector<aclDataType> row) { rows_.push_back(std::move(row)); }

    void Integer(size_t position, int64_t value) { arguments_[position].integer = value; }
    void Real(size_t position, double value) { arguments_[position].real = value; }

    // In Text and List, null stands for the default. With no default it is refused.
    void Text(size_t position, const char* name, const char* text, const char* preset = nullptr)
    {
        if (RequireGiven(name, text != nullptr ? text : preset)) {
            held_[position].text = text != nullptr ? text : preset;
        }
    }

    template <typename Array>
    void List(size_t position, const char* name, const Array* array, const decltype(Array::items)& preset)
    {
        const auto& items = array != nullptr ? array->items : preset;
        if (!SetLength(position, name, items.size())) {
            return;
        }
        if constexpr (std::is_same_v<Array, aclFloatArray>) {
            held_[position].reals.assign(items.begin(), items.end());
        } else {
            held_[position].integers.assign(items.begin(), items.end());
        }
    }

    template <typename Array>
    void List(size_t position, const char* name, const Array* array)
    {
        if (RequireGiven(name, array)) {
            List(position, name, array, {});
        }
    }

    // A number that may be absent, as a list of at most one.
    template <typename Array>
    void Optional(size_t position, const char* name, const Array* array)
    {
        List(position, name, array, {});
        Require(arguments_[position].integer <= 1, name, "must have one item, or none");
        const Held& held = held_[position];
        Integer(position, held.integers.empty() ? 0 : held.integers[0]);
        Real(position, held.reals.empty() ? 0 : held.reals[0]);
    }

    void RequireInt32(size_t position, const char* name)
    {
        Require(FitsInt32(arguments_[position].integer), name, "must fit int32");
    }

    aclnnStatus Finish(const char* name, uint64_t* workspaceSize, aclOpExecutor** executor)
    {
        ChooseDtypes();
        if (status_ != ACLNN_SUCCESS) {
            return dslc_sim::RefuseFirstPhase(name, status_, refusal_);
        }
        return dslc_sim::CreateExecutor(name, tensors_, new AclnnCall(*this), workspaceSize, executor);
    }

    std::string Plan(dslc_sim::DenseTensor* dense, uint64_t& workspaceBytes) override
    {
        DslcReport report;
        if (!Call(dense, report, nullptr)) {
            return report.refusal;
        }
        for (size_t i = 0; i < tensors_.size(); ++i) {
            const auto given = static_cast<int64_t>(tensors_[i].tensors.size());
            const int64_t wanted = arguments_[positions_[i]].integer;
            if (tensors_[i].isList && given != wanted) {
                return "`" + std::string(tensors_[i].name) + "` has length " + std::to_string(given) +
                       ", but must have length " + std::to_string(wanted);
            }
        }
        for (const DslcArgument* argument : OnDevice()) {
            dense->rank = argument->rank;
            std::copy_n(argument->shape, DSLC_MAX_RANK, dense++->shape);
        }
        workspaceBytes = report.workspaceBytes;
        return "";
    }

    std::string Launch(const dslc_sim::DenseTensor* dense, void* workspace, aclrtStream stream) override
    {
        DslcReport report;
        const DslcTarget target{stream, workspace};
        return Call(dense, report, &target) ? "" : report.refusal;
    }

private:
    static_assert(DSLC_MAX_RANK == dslc_sim::kAclnnMaxRank);

    // What a DslcArgument points to in host memory: one of these at most.
    struct Held {
        std::string text;
        std::vector<int64_t> integers;
        std::vector<double> reals;
        std::vector<DslcArgument> tensors;

        void* Data()
        {
            void* data = text.empty() ? nullptr : text.data();
            data = integers.empty() ? data : integers.data();
            data = reals.empty() ? data : reals.data();
            return tensors.empty() ? data : tensors.data();
        }
    };

    static bool FitsInt32(int64_t value) { return value >= INT32_MIN && value <= INT32_MAX; }

    // The first refusal is the one that counts.
    bool Require(bool condition, const char* name, const std::string& flaw,
                 aclnnStatus status = ACLNN_ERR_PARAM_INVALID)
    {
        if (!condition && status_ == ACLNN_SUCCESS) {
            status_ = status;
            refusal_ = "`" + std::string(name) + "` " + flaw;
        }
        return condition;
    }

    bool RequireGiven(const char* name, const void* given)
    {
        return Require(given != nullptr, name, "is null", ACLNN_ERR_PARAM_NULLPTR);
    }

    bool SetLength(size_t position, const char* name, size_t length)
    {
        Integer(position, static_cast<int64_t>(length));
        return Require(
            length <= kMaxItems, name,
            "has " + std::to_string(length) + " items, but a list holds at most " + std::to_string(kMaxItems));
    }

    // Returns whether it is given.
    bool Add(size_t position, const char* name, AclnnRole role, const void* given)
    {
        positions_.push_back(position);
        const bool isMade = role == AclnnRole::kOut || role == AclnnRole::kCounted;
        tensors_.push_back({name, !isMade, isMade || role == AclnnRole::kInOut, role == AclnnRole::kCounted});
        arguments_[position].rank = given != nullptr ? 0 : -1;
        return role == AclnnRole::kOptional ? given != nullptr : RequireGiven(name, given);
    }

    // How well a dtype suits an argument. Tensors must have it. Numbers keep their own if they may, or take the widest.
    int64_t Suits(size_t index, aclDataType dtype) const
    {
        constexpr int64_t kOwn = 1 << 10, kImpossible = -(1 << 20);
        const dslc_sim::TensorArgument& given = tensors_[index];
        aclDataType own;
        if (!given.tensors.empty() && given.tensors[0] != nullptr && aclGetDataType(given.tensors[0], &own) == OK) {
            return own == dtype ? 0 : kImpossible;
        }
        if (given.scalar != nullptr && given.scalar->dtype == dtype) {
            return kOwn;
        }
        return given.isList ? 0 : dslc_sim::SizeOf(dtype);
    }

    // Settles the dtypes that no tensor does. If no row suits the tensors, the plan refuses them.
    void ChooseDtypes()
    {
        const auto score = [this](const std::vector<aclDataType>& row) {
            int64_t sum = 0;
            for (size_t i = 0; i < row.size(); ++i) {
                sum += Suits(i, row[i]);
            }
            return sum;
        };
        const auto& best = *std::max_element(rows_.begin(), rows_.end(),
                                             [&](const auto& a, const auto& b) { return score(a) < score(b); });
        for (size_t i = 0; i < tensors_.size(); ++i) {
            tensors_[i].dtype = best[i];
            arguments_[positions_[i]].dtype = best[i];
            const std::vector<int64_t>& items = held_[positions_[i]].integers;
            Require(best[i] != ACL_INT32 || std::all_of(items.begin(), items.end(), FitsInt32), tensors_[i].name,
                    "must have items that fit int32");
        }
    }

    // The argument for each DenseTensor.
    std::vector<DslcArgument*> OnDevice()
    {
        std::vector<DslcArgument*> found;
        for (size_t i = 0; i < tensors_.size(); ++i) {
            const size_t count = tensors_[i].scalar != nullptr ? 1 : tensors_[i].tensors.size();
            for (size_t j = 0; j < count; ++j) {
                found.push_back(tensors_[i].isList ? &held_[positions_[i]].tensors[j] : &arguments_[positions_[i]]);
            }
        }
        return found;
    }

    bool Call(const dslc_sim::DenseTensor* dense, DslcReport& report, const DslcTarget* target)
    {
        for (size_t position = 0; position < arguments_.size(); ++position) {
            arguments_[position].data = held_[position].Data();
        }
        for (DslcArgument* argument : OnDevice()) {
            argument->data = dense->data;
            argument->dtype = dense->dtype;
            argument->rank = dense->rank;
            std::copy_n(dense++->shape, DSLC_MAX_RANK, argument->shape);
        }
        for (size_t i = 0; i < tensors_.size(); ++i) {
            if (tensors_[i].isList && !tensors_[i].tensors.empty()) {
                arguments_[positions_[i]].dtype = held_[positions_[i]].tensors[0].dtype;
            }
        }
        return function_(&platform_, arguments_.data(), &report, target) == 0;
    }

    CallFunction* function_;
    DslcPlatform platform_;
    std::vector<DslcArgument> arguments_;
    std::vector<Held> held_;
    std::vector<dslc_sim::TensorArgument> tensors_;  // After the first phase, only their counts are of use.
    std::vector<size_t> positions_;                  // of each of tensors_
    std::vector<std::vector<aclDataType>> rows_;
    aclnnStatus status_ = ACLNN_SUCCESS;
    std::string refusal_;
};

}  // namespace dslc
