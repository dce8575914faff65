# Exported by dslc.
# No licence is stated here; `dslc export --header FILE` puts one in its place.

set(host_source ${CMAKE_CURRENT_SOURCE_DIR}/double.cpp)

# The toolkit writes the aclnn functions and the graph prototype from the definition.
npu_op_code_gen(SRC ${host_source} PACKAGE ${package_name} OUT_DIR ${ASCEND_AUTOGEN_PATH})
file(GLOB aclnn_sources ${ASCEND_AUTOGEN_PATH}/aclnn_*.cpp)
set(prototype_source ${ASCEND_AUTOGEN_PATH}/op_proto.cc)
set_source_files_properties(${aclnn_sources} ${prototype_source} PROPERTIES GENERATED TRUE)

npu_op_library(cust_optiling TILING ${host_source})
npu_op_library(cust_opapi ACLNN ${aclnn_sources})
npu_op_library(cust_op_proto GRAPH ${host_source} ${prototype_source})
target_compile_features(cust_optiling PRIVATE cxx_std_17)
target_compile_features(cust_op_proto PRIVATE cxx_std_17)
npu_op_package_add(${package_name} LIBRARY cust_optiling cust_opapi cust_op_proto)
