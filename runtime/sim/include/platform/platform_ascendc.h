// The other path of this header.
#pragma once

#include "tiling/platform/platform_ascendc.h"
