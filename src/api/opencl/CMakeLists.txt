add_library(plait-opencl SHARED
  absent_features.cpp address_map.cpp buffer.cpp command_buffer.cpp command_launch.cpp context.cpp
  device.cpp device_info.cpp enqueue.cpp
  enqueue_copy.cpp enqueue_kernel.cpp enqueue_map.cpp event.cpp failure.cpp icd.cpp image.cpp
  info.cpp kernel.cpp kernel_argument.cpp memory.cpp platform.cpp program.cpp program_build.cpp program_il.cpp
  queue.cpp sampler.cpp sub_group_info.cpp shared_memory.cpp transfer.cpp transfer_image.cpp tensors/defined_kernel.cpp
  tensors/defined_program.cpp tensors/definition.cpp tensors/descriptor.cpp)
target_include_directories(plait-opencl PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_include_directories(plait-opencl SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
target_compile_definitions(plait-opencl PRIVATE CL_TARGET_OPENCL_VERSION=300 CL_USE_DEPRECATED_OPENCL_1_1_APIS
  CL_ENABLE_BETA_EXTENSIONS)
target_link_libraries(plait-opencl PRIVATE plait plait_internal)
target_precompile_headers(plait-opencl PRIVATE
  ${PROJECT_SOURCE_DIR}/src/base/precompiled.hpp ${PROJECT_SOURCE_DIR}/src/core/queue.hpp
  <unordered_set> <CL/cl_icd.h>)

# The loader has functions with the names of our exports, so calls to them must bind here.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(plait-opencl PROPERTIES LINK_DEPENDS ${exports})
target_link_options(plait-opencl PRIVATE LINKER:--version-script=${exports} LINKER:-z,defs
  LINKER:-z,nodelete LINKER:-Bsymbolic-functions)

add_library(plait-opencl-entry MODULE khronos_entry.cpp)
target_link_libraries(plait-opencl-entry PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(plait-opencl plait-opencl-entry)
