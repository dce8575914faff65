// The statuses, dtypes and formats of graph mode.
#pragma once

#include <cstdint>
#include <string>

#include "graph/c_types.h"

namespace ge {

using graphStatus = uint32_t;
using Status = uint32_t;
using char_t = char;
constexpr graphStatus GRAPH_SUCCESS = 0;
constexpr graphStatus GRAPH_FAILED = 0xffffffff;
constexpr graphStatus GRAPH_PARAM_INVALID = 50331649;
constexpr graphStatus GRAPH_NULL_PTR = 50331538;
constexpr int64_t UNKNOWN_DIM = -1;
constexpr int64_t UNKNOWN_DIM_NUM = -2;
constexpr int32_t kDataTypeSizeBitOffset = 1000;

#define DSLC_SIM_ROW(name, number, bytes) DT_##name = number,
enum DataType { DSLC_SIM_DATA_TYPES(DSLC_SIM_ROW) DT_MAX };
#undef DSLC_SIM_ROW

#define DSLC_SIM_ROW(name, number) FORMAT_##name = number,
enum Format { DSLC_SIM_FORMATS(DSLC_SIM_ROW) FORMAT_MAX = 0xff };
#undef DSLC_SIM_ROW

inline int GetSizeByDataType(DataType dtype)
{
#define DSLC_SIM_ROW(name, number, bytes) dtype == number ? bytes:
    return DSLC_SIM_DATA_TYPES(DSLC_SIM_ROW) - 1;
#undef DSLC_SIM_ROW
}

inline int64_t GetSizeInBytes(int64_t count, DataType dtype)
{
    const int size = GetSizeByDataType(dtype);
    if (count < 0 || size < 0) {
        return -1;
    }
    return size > kDataTypeSizeBitOffset ? (count * (size - kDataTypeSizeBitOffset) + 7) / 8 : count * size;
}

inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xff; }

inline const char* GetFormatName(Format format)
{
#define DSLC_SIM_ROW(name, number) format == number ? #name:
    return DSLC_SIM_FORMATS(DSLC_SIM_ROW) "RESERVED";
#undef DSLC_SIM_ROW
}

struct TypeUtils {
    static bool GetDataTypeLength(DataType dtype, uint32_t& length)
    {
        const int size = GetSizeByDataType(dtype);
        length = size > 0 ? size : length;
        return size > 0;
    }

    static std::string DataTypeToSerialString(DataType dtype)
    {
#define DSLC_SIM_ROW(name, number, bytes) dtype == number ? "DT_" #name:
        return DSLC_SIM_DATA_TYPES(DSLC_SIM_ROW) "UNDEFINED";
#undef DSLC_SIM_ROW
    }

    static std::string FormatToSerialString(Format format) { return GetFormatName(format); }
};

}  // namespace ge
