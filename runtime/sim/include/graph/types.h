// The statuses, dtypes and formats of graph mode.
#pragma once

#include <cstdint>

#include "graph/c_types.h"

namespace ge {

using graphStatus = uint32_t;
constexpr graphStatus GRAPH_SUCCESS = 0;
constexpr graphStatus GRAPH_FAILED = 0xffffffff;

enum DataType {
    DT_FLOAT = C_DT_FLOAT,
    DT_FLOAT16 = C_DT_FLOAT16,
    DT_INT8 = C_DT_INT8,
    DT_INT32 = C_DT_INT32,
    DT_UINT8 = C_DT_UINT8,
    DT_INT16 = C_DT_INT16,
    DT_UINT16 = C_DT_UINT16,
    DT_UINT32 = C_DT_UINT32,
    DT_INT64 = C_DT_INT64,
    DT_UINT64 = C_DT_UINT64,
    DT_DOUBLE = C_DT_DOUBLE,
    DT_BOOL = C_DT_BOOL,
    DT_COMPLEX64 = C_DT_COMPLEX64,
    DT_COMPLEX128 = C_DT_COMPLEX128,
    DT_BF16 = C_DT_BF16,
    DT_UNDEFINED = 28,
    DT_COMPLEX32 = C_DT_COMPLEX32,
};

enum Format { FORMAT_ND = 2 };

}  // namespace ge
