cmake_minimum_required(VERSION 3.25)

# Clang 22 is needed for the built-in library anyway, and its precompiled headers are the fastest.
if(NOT DEFINED CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  find_program(CMAKE_CXX_COMPILER clang++-22 REQUIRED)
  find_program(CMAKE_C_COMPILER clang-22 REQUIRED)
endif()

project(plait VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "A runtime and compiler for compute kernels on CPUs and GPUs")

option(PLAIT_BUILD_TESTS "Build the tests" OFF)
option(PLAIT_BUILD_BENCH "Build the benchmarks and examples" OFF)

include(cmake/Settings.cmake)
include(cmake/Dependencies.cmake)
include(cmake/VulkanCompileShader.cmake)

add_subdirectory(src)
include(cmake/Install.cmake)

if(PLAIT_BUILD_TESTS OR PLAIT_BUILD_BENCH)
  include(cmake/HostGgml.cmake)
endif()

if(PLAIT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(PLAIT_BUILD_BENCH)
  add_subdirectory(bench)
  add_subdirectory(examples)
endif()
