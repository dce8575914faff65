#include "kernel_operator.h"

extern "C" __global__ __aicore__ void take_rows(GM_ADDR x, GM_ADDR rows, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    GET_TILING_DATA(plan, tiling);
    AscendC::GlobalTensor<DTYPE_X> source, target;
    AscendC::GlobalTensor<DTYPE_ROWS> chosen;
    source.SetGlobalBuffer(reinterpret_cast<__gm__ DTYPE_X*>(x));
    target.SetGlobalBuffer(reinterpret_cast<__gm__ DTYPE_Y*>(y));
    chosen.SetGlobalBuffer(reinterpret_cast<__gm__ DTYPE_ROWS*>(rows));
    const int64_t width = plan.x.sizes[1];
    for (int64_t at = 0; at < plan.count * width; ++at) {
        const DTYPE_X value = source.GetValue(chosen.GetValue(at / width) * width + at % width);
        target.SetValue(at, TILING_KEY_IS(2) ? -value : value);
    }
}
