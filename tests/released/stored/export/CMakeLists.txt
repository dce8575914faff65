# Exported by dslc.
# No licence is stated here; `dslc export --header FILE` puts one in its place.

cmake_minimum_required(VERSION 3.16)
project(double_package)
find_package(ASC REQUIRED)

set(ASCEND_COMPUTE_UNIT ascend910b)

# The package installs to $ASCEND_OPP_PATH/vendors/<package_name>.
set(package_name custom_double)
npu_op_package(${package_name} TYPE RUN CONFIG INSTALL_PATH ${CMAKE_BINARY_DIR})

add_subdirectory(op_host)
add_subdirectory(op_kernel)
