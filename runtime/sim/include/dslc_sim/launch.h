// What `kernel<<<blocks, l2, stream>>>(arguments)` is translated to.
#pragma once

#include "dslc_sim/bound_kernel.h"
#include "dslc_sim/chip.h"

namespace dslc_sim {

template <typename Body>
class Launch {
public:
    template <typename Blocks, typename L2 = int>
    Launch(const char* name, Body body, Blocks blocks, L2 = {}, void* stream = nullptr)
        : name_(name), body_(body), blocks_(static_cast<uint32_t>(blocks)), stream_(stream)
    {
    }

#ifdef DSLC_SIM_OP_KERNEL
    // A folder's kernel is built for the device alone, so a launch in its source is left out. dslc's has no arguments.
    template <typename First, typename... Arguments>
    void operator()(First, Arguments...) const
    {
    }
#endif

    template <typename... Arguments>
    void operator()(Arguments... arguments) const
    {
        auto call = [body = body_, arguments...] { body(arguments...); };
        using Call = decltype(call);
        EnqueueLaunch(kChip, name_, blocks_, stream_,
                      {new Call(call), [](const void* closure) { (*static_cast<const Call*>(closure))(); },
                       [](void* closure) { delete static_cast<Call*>(closure); }});
    }

private:
    const char* name_;
    Body body_;
    uint32_t blocks_;
    void* stream_;
};

}  // namespace dslc_sim
