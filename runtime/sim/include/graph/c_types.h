// The numbers of data types and formats, as template tiling keys name them.
#pragma once

// clang-format off
// Each data type's name, number and bytes. CANN counts a type of k bits as 1000 + k.
#define DSLC_SIM_DATA_TYPES(X) \
    X(FLOAT, 0, 4) X(FLOAT16, 1, 2) X(INT8, 2, 1) X(INT32, 3, 4) X(UINT8, 4, 1) X(INT16, 6, 2) X(UINT16, 7, 2) \
    X(UINT32, 8, 4) X(INT64, 9, 8) X(UINT64, 10, 8) X(DOUBLE, 11, 8) X(BOOL, 12, 1) X(STRING, 13, -1) \
    X(COMPLEX64, 16, 8) X(COMPLEX128, 17, 16) X(QINT8, 18, 1) X(QINT16, 19, 2) X(QINT32, 20, 4) X(QUINT8, 21, 1) \
    X(QUINT16, 22, 2) X(BF16, 27, 2) X(UNDEFINED, 28, -1) X(INT4, 29, 1004) X(UINT1, 30, 1001) X(INT2, 31, 1002) \
    X(UINT2, 32, 1002) X(COMPLEX32, 33, 4) X(HIFLOAT8, 34, 1) X(FLOAT8_E5M2, 35, 1) X(FLOAT8_E4M3FN, 36, 1) \
    X(FLOAT8_E8M0, 37, 1) X(FLOAT4_E2M1, 40, 1004) X(FLOAT4_E1M2, 41, 1004)
#define DSLC_SIM_FORMATS(X) \
    X(NCHW, 0) X(NHWC, 1) X(ND, 2) X(NC1HWC0, 3) X(FRACTAL_Z, 4) X(NC1HWC0_C04, 12) X(FRACTAL_Z_C04, 13) \
    X(CHWN, 14) X(HWCN, 16) X(C1HWNCoC0, 25) X(NDHWC, 27) X(FRACTAL_NZ, 29) X(NCDHW, 30) X(DHWCN, 31) \
    X(NDC1HWC0, 32) X(FRACTAL_Z_3D, 33) X(NC, 35) X(DHWNC, 36) X(RESERVED, 40) X(NCL, 47)
// clang-format on

#define DSLC_SIM_ROW(name, number, bytes) C_DT_##name = number,
typedef enum { DSLC_SIM_DATA_TYPES(DSLC_SIM_ROW) } C_DataType;
#undef DSLC_SIM_ROW

#define DSLC_SIM_ROW(name, number) C_FORMAT_##name = number,
typedef enum { DSLC_SIM_FORMATS(DSLC_SIM_ROW) } C_Format;
#undef DSLC_SIM_ROW
