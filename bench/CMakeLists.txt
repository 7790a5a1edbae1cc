find_package(OpenCL REQUIRED)

add_subdirectory(harness)

add_executable(plait-bench
  cases/algebra.cpp
  cases/builds.cpp
  cases/finance.cpp
  cases/first_result.cpp
  cases/geometry.cpp
  cases/grids.cpp
  cases/hashing.cpp
  cases/layers.cpp
  cases/main.cpp
  cases/particles.cpp
  cases/pixels.cpp
  cases/primitives.cpp
  cases/resources.cpp
  cases/runtime.cpp
  cases/session.cpp
  cases/solvers.cpp
  cases/traversals.cpp)
# The kernels go into the program, so that it can be carried to another machine.
plait_embed_texts(plait-bench kernel_sources.inc kernels/*.cl)
target_compile_definitions(plait-bench PRIVATE CL_HPP_ENABLE_EXCEPTIONS
  CL_HPP_MINIMUM_OPENCL_VERSION=120 CL_HPP_TARGET_OPENCL_VERSION=120)
target_link_libraries(plait-bench PRIVATE OpenCL::OpenCL plait_bench_harness)
target_precompile_headers(plait-bench PRIVATE
  <CL/opencl.hpp> <fmt/format.h> <algorithm> <cmath> <filesystem> <functional> <numeric>)

add_subdirectory(ggml)
add_subdirectory(kompute)
add_subdirectory(ops)
