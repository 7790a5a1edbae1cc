# Part of Plait's build, or a project of its own that builds against any installed Kompute.
cmake_minimum_required(VERSION 3.25)

if(NOT TARGET kompute::kompute)
  project(plait_bench_kompute CXX)
  set(CMAKE_CXX_STANDARD 20)
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
  include(../../cmake/Fmt.cmake)
  find_package(kompute REQUIRED)
  # Both sides get the same SPIR-V.
  find_program(plait_tool plait HINTS ${PROJECT_SOURCE_DIR}/../../build/bin REQUIRED)
  add_subdirectory(../harness harness)
else()
  set(plait_tool plait_cli)
endif()

file(GLOB shaders CONFIGURE_DEPENDS shaders/*.comp)
set(includes "")
foreach(path ${shaders})
  cmake_path(GET path STEM name)
  add_custom_command(OUTPUT ${name}.inc DEPENDS ${path} ${plait_tool}
    COMMAND ${plait_tool} compile ${path} --emit header --namespace plait::bench -o ${name}.inc)
  list(APPEND headers ${name}.inc)
  string(APPEND includes "#include \"${name}.inc\"\n")
endforeach()
file(CONFIGURE OUTPUT shaders.inc CONTENT "@includes@" @ONLY)

add_executable(plait-bench-kompute api.cpp main.cpp session.cpp shaders.cpp ${headers})
target_include_directories(plait-bench-kompute PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(plait-bench-kompute PRIVATE kompute::kompute plait_bench_harness)
target_precompile_headers(plait-bench-kompute PRIVATE <kompute/Kompute.hpp> <fmt/format.h>)
