#include "../op_kernel/scale_tiling.h"
#include "infershape_elewise_util.h"
#include "op_common/log/log.h"
#include "op_common/op_host/util/platform_util.h"
#include "util/math_util.h"

namespace optiling {

using Ops::Base::CeilAlign, Ops::Base::CeilDiv;

constexpr int64_t kTile = 1024;

static ge::graphStatus Tiling(gert::TilingContext* context)
{
    const int64_t total = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
    const float* factor = context->GetAttrs()->GetFloat(0);
    OP_CHECK_IF(*factor == 0, OP_LOGE(context, "factor must not be %d", 0), return ge::GRAPH_FAILED);
    const int64_t cores = std::clamp<int64_t>(CeilDiv(total, kTile), 1, Ops::Base::GetAivCoreNum(context));
    const int64_t share = CeilAlign<int64_t>(CeilDiv(total, cores), 16);
    *context->GetTilingData<ScaleTiling>() = {total, share, kTile, *factor};
    context->SetBlockDim(cores);
    context->GetWorkspaceSizes(1)[0] = 0;
    const uint32_t dtype = context->GetInputDesc(0)->GetDataType(), buffers = share > kTile ? 2 : 1;
    ASCENDC_TPL_SEL_PARAM(context, dtype, buffers);
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_OPTILING(Scale).Tiling(Tiling);
IMPL_OP_INFERSHAPE(Scale).InferShape(Ops::Base::InferShape4Elewise);

}  // namespace optiling
