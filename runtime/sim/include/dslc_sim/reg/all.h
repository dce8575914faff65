// The 950's register API. Its templates only check types; the library does the work.
#pragma once

#include "dslc_sim/reg/compute.h"
#include "dslc_sim/reg/lanes.h"
#include "dslc_sim/reg/memory.h"
