// The vector-compute API. Its templates only check types; the library does the work.
#pragma once

#include "dslc_sim/vector/cast.h"
#include "dslc_sim/vector/compare.h"
#include "dslc_sim/vector/elementwise.h"
#include "dslc_sim/vector/high_level.h"
#include "dslc_sim/vector/rearrange.h"
#include "dslc_sim/vector/reduce.h"
#include "dslc_sim/vector/registers.h"
#include "dslc_sim/vector/scalar_bits.h"
#include "dslc_sim/vector/sort.h"
#include "dslc_sim/vector/unsupported.h"
