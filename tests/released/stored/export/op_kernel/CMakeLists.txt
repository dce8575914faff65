# Exported by dslc.
# No licence is stated here; `dslc export --header FILE` puts one in its place.

npu_op_kernel_sources(ascendc_kernels OP_TYPE Double KERNEL_FILE double.cpp)
npu_op_kernel_library(ascendc_kernels SRC_BASE ${CMAKE_CURRENT_SOURCE_DIR} TILING_LIBRARY cust_optiling)
npu_op_package_add(${package_name} LIBRARY ascendc_kernels)
