// Some rows of a matrix, laid out as a custom operator project, with tiling data that macros declare.
#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"

namespace optiling {

BEGIN_TILING_DATA_DEF(Extents)
TILING_DATA_FIELD_DEF(uint8_t, rank);
TILING_DATA_FIELD_DEF_ARR(int64_t, 2, sizes);
END_TILING_DATA_DEF;

BEGIN_TILING_DATA_DEF(TakeRowsTiling)
TILING_DATA_FIELD_DEF(uint32_t, count);
TILING_DATA_FIELD_DEF_STRUCT(Extents, x);
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(TakeRows, TakeRowsTiling)

static ge::graphStatus Tiling(gert::TilingContext* context)
{
    const gert::Shape& x = context->GetInputShape(0)->GetStorageShape();
    const int64_t sizes[] = {x.GetDim(0), x.GetDim(1)};
    if (x.GetDimNum() > 2 || x.GetShapeSize() > 4096 || context->GetInputShape(1)->GetStorageShape().GetDimNum() != 1) {
        return ge::GRAPH_FAILED;
    }
    TakeRowsTiling tiling;
    tiling.set_count(context->GetInputShape(1)->GetStorageShape().GetShapeSize());
    tiling.x.set_sizes(sizes);
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->GetRawTilingData()->SetDataSize(tiling.GetDataSize());
    context->SetTilingKey(std::string(context->GetAttrs()->GetStr(0)) == "negated" ? 2 : 1);
    return context->SetBlockDim(1);
}

}  // namespace optiling

namespace ops {

static ge::graphStatus InferShape(gert::InferShapeContext* context)
{
    *context->GetOutputShape(0) = {context->GetInputShape(1)->GetShapeSize(), context->GetInputShape(0)->GetDim(1)};
    return ge::GRAPH_SUCCESS;
}

class TakeRows : public OpDef {
public:
    explicit TakeRows(const char* name) : OpDef(name)
    {
        Input("x").DataTypeList({ge::DT_FLOAT, ge::DT_INT8, ge::DT_INT4}).FormatList({ge::FORMAT_ND});
        Input("rows").DataType({ge::DT_INT32}).Format({ge::FORMAT_ND});
        Output("y").Follow("x");
        Attr("mode").AttrType(OPTIONAL).String("plain");
        SetInferShape(InferShape).AICore().SetTiling(optiling::Tiling).AddConfig("ascend910b");
    }
};

OP_ADD(TakeRows);

}  // namespace ops
