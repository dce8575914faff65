// Kernels include this name; kernel_operator.h has the calls.
#pragma once

#include "kernel_operator.h"
