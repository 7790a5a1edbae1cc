find_package(OpenCL REQUIRED)

add_subdirectory(harness)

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
  cases/finance.cpp
  cases/grids.cpp
  cases/hashing.cpp
  cases/main.cpp
  cases/particles.cpp
  cases/primitives.cpp
  cases/runtime.cpp
  cases/session.cpp)
target_include_directories(plait-bench PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(plait-bench PRIVATE CL_HPP_ENABLE_EXCEPTIONS
  CL_HPP_MINIMUM_OPENCL_VERSION=120 CL_HPP_TARGET_OPENCL_VERSION=120)
target_link_libraries(plait-bench PRIVATE OpenCL::OpenCL plait_bench_harness)
target_precompile_headers(plait-bench PRIVATE
  <CL/opencl.hpp> <fmt/format.h> <algorithm> <cmath> <filesystem> <functional> <numeric>)

add_subdirectory(kompute)
