// Tiling by classes: an operator registers several, and the first that is capable of a call plans it.
#pragma once

#include <initializer_list>
#include <map>

#include "op_host/tiling_util.h"

namespace Ops::Base {

class TilingBaseClass {
public:
    explicit TilingBaseClass(gert::TilingContext* context) : context_(context) {}
    virtual ~TilingBaseClass() = default;
    virtual void Reset(gert::TilingContext* context) { context_ = context; }

    // GRAPH_PARAM_INVALID leaves the call to the next class.
    ge::graphStatus DoTiling()
    {
        using Self = TilingBaseClass;
        for (const auto step : {&Self::GetShapeAttrsInfo, &Self::GetPlatformInfo, &Self::Capability, &Self::DoOpTiling,
                                &Self::DoLibApiTiling, &Self::GetWorkspaceSize, &Self::PostTiling}) {
            if (const ge::graphStatus status = (this->*step)(); status != ge::GRAPH_SUCCESS) {
                return status;
            }
        }
        return context_->SetTilingKey(GetTilingKey());
    }

protected:
    virtual ge::graphStatus GetShapeAttrsInfo() = 0;
    virtual ge::graphStatus GetPlatformInfo() = 0;
    virtual bool IsCapable() = 0;
    virtual ge::graphStatus DoOpTiling() = 0;
    virtual ge::graphStatus DoLibApiTiling() = 0;
    virtual ge::graphStatus GetWorkspaceSize() = 0;
    virtual ge::graphStatus PostTiling() = 0;
    virtual uint64_t GetTilingKey() const = 0;
    virtual void DumpTilingInfo() {}

    gert::TilingContext* context_;
    uint32_t blockDim_ = 0;
    uint64_t workspaceSize_ = 0;
    uint64_t tilingKey_ = 0;

private:
    ge::graphStatus Capability() { return IsCapable() ? ge::GRAPH_SUCCESS : ge::GRAPH_PARAM_INVALID; }
};

}  // namespace Ops::Base

namespace dslc_sim {

class TilingRegistry {
public:
    static TilingRegistry& GetInstance()
    {
        static TilingRegistry registry;
        return registry;
    }

    template <typename Class>
    bool Add(const std::string& type, int32_t priority)
    {
        return classes_[type].emplace(priority, [](auto* context) { return Class(context).DoTiling(); }).second;
    }

    // The lowest number has the first turn.
    ge::graphStatus DoTilingImpl(gert::TilingContext* context)
    {
        for (const auto& [priority, tiling] : classes_[context->GetNodeType()]) {
            if (const ge::graphStatus status = tiling(context); status != ge::GRAPH_PARAM_INVALID) {
                return status;
            }
        }
        OP_LOGE(context, "no tiling class is capable of the call");
        return ge::GRAPH_FAILED;
    }

private:
    std::map<std::string, std::map<int32_t, ge::graphStatus (*)(gert::TilingContext*)>> classes_;
};

}  // namespace dslc_sim

namespace Ops::NN::Optiling {
using Base::TilingBaseClass, dslc_sim::TilingRegistry;
}

namespace Ops::Math::OpTiling {
using Base::TilingBaseClass, dslc_sim::TilingRegistry;
}

#define REGISTER_TILING_TEMPLATE(type, Class, priority)                             \
    [[maybe_unused]] static const bool DSLC_SIM_UNIQUE(dslcSimClass, __COUNTER__) = \
        ::dslc_sim::TilingRegistry::GetInstance().Add<Class>(type, priority)
#define REGISTER_OPS_TILING_TEMPLATE(type, Class, priority) REGISTER_TILING_TEMPLATE(#type, Class, priority)
