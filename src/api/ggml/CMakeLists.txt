add_library(plait-ggml SHARED
  backend.cpp buffer.cpp buffer_types.cpp device.cpp fusion.cpp host.cpp node.cpp plan_cache.cpp
  planner.cpp registry.cpp slice.cpp tensors.cpp
  operations/copies.cpp operations/deepseek.cpp operations/elements.cpp operations/products.cpp
  operations/recurrences.cpp operations/resampling.cpp operations/rotations.cpp
  operations/rows.cpp operations/windows.cpp)
add_library(plait::ggml ALIAS plait-ggml)
target_include_directories(plait-ggml
  INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_link_libraries(plait-ggml
  PRIVATE $<BUILD_INTERFACE:plait> $<BUILD_INTERFACE:plait_internal> ${CMAKE_DL_LIBS})
target_precompile_headers(plait-ggml PRIVATE
  ${PROJECT_SOURCE_DIR}/src/base/precompiled.hpp ${PROJECT_SOURCE_DIR}/src/core/queue.hpp
  ${PROJECT_SOURCE_DIR}/src/ops/plan.hpp <bitset> <set> <unordered_set>)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(plait-ggml PROPERTIES
  OUTPUT_NAME ggml-plait EXPORT_NAME ggml LINK_DEPENDS ${exports})
target_link_options(plait-ggml PRIVATE LINKER:--version-script=${exports} LINKER:-z,defs
  LINKER:-z,nodelete LINKER:-Bsymbolic-functions)

add_library(plait-preload MODULE preload.cpp)
target_include_directories(plait-preload PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(plait-preload PRIVATE -fno-exceptions)
target_link_libraries(plait-preload PRIVATE ${CMAKE_DL_LIBS})
target_link_options(plait-preload PRIVATE LINKER:-z,defs)
