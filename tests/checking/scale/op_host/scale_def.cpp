// y = x * factor, laid out as in ops-math, with a template tiling key.
#include "register/op_def_registry.h"

namespace ops {

class Scale : public OpDef {
public:
    explicit Scale(const char* name) : OpDef(name)
    {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).Format({ge::FORMAT_ND, ge::FORMAT_ND});
        Attr("factor").AttrType(OPTIONAL).Float(2.0f);
        AICore().AddConfig("ascend910b");
    }
};

OP_ADD(Scale);

}  // namespace ops
