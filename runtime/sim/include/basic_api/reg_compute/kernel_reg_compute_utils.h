// One of the vendor's names for a part of kernel_operator.h.
#pragma once

#include "kernel_operator.h"
