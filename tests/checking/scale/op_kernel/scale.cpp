#include "kernel_operator.h"
#include "scale_tiling.h"

using namespace AscendC;

template <typename T, int kBuffers>
__global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(ScaleTiling);
    GET_TILING_DATA(plan, tiling);
    GlobalTensor<T> source, target;
    source.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x));
    target.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y));
    TPipe pipe;
    TQue<TPosition::VECIN, 1> loads;
    TQue<TPosition::VECOUT, 1> stores;
    pipe.InitBuffer(loads, kBuffers, plan.tile * sizeof(T));
    pipe.InitBuffer(stores, kBuffers, plan.tile * sizeof(T));
    const int64_t begin = GetBlockIdx() * plan.share, end = min(begin + plan.share, plan.total);
    for (int64_t at = begin; at < end; at += plan.tile) {
        const uint32_t count = min(plan.tile, end - at);
        const DataCopyExtParams bytes{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
        LocalTensor<T> in = loads.AllocTensor<T>();
        DataCopyPad(in, source[at], bytes, {});
        loads.EnQue(in);
        in = loads.DeQue<T>();
        LocalTensor<T> out = stores.AllocTensor<T>();
        Muls(out, in, static_cast<T>(plan.factor), count);
        loads.FreeTensor(in);
        stores.EnQue(out);
        out = stores.DeQue<T>();
        DataCopyPad(target[at], out, bytes);
        stores.FreeTensor(out);
    }
}
