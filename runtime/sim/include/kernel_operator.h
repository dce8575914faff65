// Ascend C for vector cores, on the checking simulator.
#pragma once

#include "dslc_sim/target.h"

#include "dslc_sim/copy.h"
#include "dslc_sim/launch.h"
#include "dslc_sim/print.h"
#include "dslc_sim/queue.h"
#include "dslc_sim/scalar.h"
#include "dslc_sim/sync.h"
#include "dslc_sim/system.h"
#include "dslc_sim/tensor.h"

#include "dslc_sim/reg/function.h"
#include "dslc_sim/vector/all.h"

// The translator spares it a kernel that never names the register API.
#if __NPU_ARCH__ == 3510 && !defined(DSLC_SIM_NO_REGISTERS)
#include "dslc_sim/reg/all.h"
#endif
