find_package(OpenCL REQUIRED)
find_package(CLI11 REQUIRED)

# The kernels go into the program, so that it can be carried to another machine.
file(GLOB kernel_files CONFIGURE_DEPENDS kernels/*.cl)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernel_files})
set(kernel_table "")
foreach(path ${kernel_files})
  cmake_path(GET path STEM name)
  file(READ ${path} text)
  string(APPEND kernel_table "{\"${name}\", R\"kernel(${text})kernel\"},\n")
endforeach()
file(CONFIGURE OUTPUT kernel_sources.inc CONTENT "@kernel_table@" @ONLY)

add_executable(plait-bench
  cases/algebra.cpp
  cases/cases.cpp
  cases/finance.cpp
  cases/grids.cpp
  cases/hashing.cpp
  cases/particles.cpp
  cases/primitives.cpp
  cases/runtime.cpp
  harness/comparison.cpp
  harness/driver.cpp
  harness/main.cpp
  harness/session.cpp
  harness/trial.cpp)
target_include_directories(plait-bench PRIVATE . ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(plait-bench PRIVATE CL_HPP_ENABLE_EXCEPTIONS
  CL_HPP_MINIMUM_OPENCL_VERSION=120 CL_HPP_TARGET_OPENCL_VERSION=120)
target_link_libraries(plait-bench PRIVATE OpenCL::OpenCL CLI11::CLI11 fmt::fmt-header-only)
target_precompile_headers(plait-bench PRIVATE
  <CL/opencl.hpp> <fmt/format.h> <algorithm> <cmath> <filesystem> <functional> <numeric>)
set_source_files_properties(harness/main.cpp PROPERTIES
  COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
