// ListTensorDesc and TensorDesc, under the name that kernels include them by.
#pragma once

#include "kernel_operator.h"

#include "dslc_sim/tensor_list.h"
