// With no framework to do it, a launch in steps puts its table, and the addresses of its lists, behind the workspace.
#pragma once

#include "acl/acl.h"
#include "dslc_steps.h"

namespace dslc {

class Upload {
public:
    template <typename Plan>
    Upload(const Plan& plan, std::initializer_list<const TensorList*> lists)
        : start_(plan.workspaceBytes), words_(plan.table)
    {
        for (const TensorList* list : lists) {
            lists_.push_back(words_.size());
            words_.push_back(sizeof(uint64_t));
            for (int64_t i = 0; i < list->count; ++i) {
                words_.push_back(reinterpret_cast<uintptr_t>(list->items[i].data));
            }
        }
    }

    uint64_t WorkspaceBytes() const { return start_ + words_.size() * sizeof(uint64_t); }
    void* Table(void* workspace) const { return static_cast<uint8_t*>(workspace) + start_; }
    void* List(void* workspace, size_t number) const
    {
        return static_cast<uint64_t*>(Table(workspace)) + lists_[number];
    }

    // It waits for the stream, whose kernels may still be using this workspace.
    bool Send(void* workspace, aclrtStream stream) const
    {
        const size_t bytes = words_.size() * sizeof(uint64_t);
        return aclrtSynchronizeStream(stream) == ACL_SUCCESS &&
               aclrtMemcpy(Table(workspace), bytes, words_.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE) == ACL_SUCCESS;
    }

private:
    uint64_t start_;
    std::vector<uint64_t> words_;
    std::vector<size_t> lists_;  // where each starts among the words
};

}  // namespace dslc
