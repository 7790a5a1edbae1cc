vulkan_compile_shader(INFILE multiply.comp OUTFILE multiply.hpp NAMESPACE kp::detail)

add_library(plait-kompute SHARED
  commands.cpp dispatcher.cpp hardware.cpp logger.cpp pipeline.cpp runtime.cpp shaders.cpp
  stand_ins.cpp storage.cpp types.cpp ${CMAKE_CURRENT_BINARY_DIR}/multiply.hpp)
add_library(kompute::kompute ALIAS plait-kompute)
target_include_directories(plait-kompute
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_include_directories(plait-kompute SYSTEM
  PUBLIC $<BUILD_INTERFACE:${VULKAN_INCLUDE_DIR}> PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_features(plait-kompute INTERFACE cxx_std_14)
target_link_libraries(plait-kompute
  PRIVATE $<BUILD_INTERFACE:plait> $<BUILD_INTERFACE:plait_internal> ${CMAKE_DL_LIBS})
target_precompile_headers(plait-kompute PRIVATE
  ${PROJECT_SOURCE_DIR}/src/base/precompiled.hpp ${PROJECT_SOURCE_DIR}/src/core/queue.hpp
  <vulkan/vulkan_core.h>)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(plait-kompute PROPERTIES LINK_DEPENDS ${exports} EXPORT_NAME kompute)
target_link_options(plait-kompute PRIVATE LINKER:--version-script=${exports} LINKER:-z,defs
  LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
