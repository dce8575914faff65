// Two helpers for tiling, which each repository has in a namespace of its own.
#pragma once

#include "log/log.h"
#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace Ops::Base {

inline const gert::Shape& EnsureNotScalar(const gert::Shape& shape)
{
    static const gert::Shape one = {1};
    return shape.IsScalar() ? one : shape;
}

static inline bool IsRegbaseSocVersion(const gert::ExtendedKernelContext*) { return dslc_sim::k950; }

}  // namespace Ops::Base

namespace Ops::NN::OpTiling {
using Base::EnsureNotScalar, Base::IsRegbaseSocVersion;
}

namespace Ops::Math::OpTiling {
using Base::EnsureNotScalar, Base::IsRegbaseSocVersion;
}
