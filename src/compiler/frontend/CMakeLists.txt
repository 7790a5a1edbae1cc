target_sources(plait_compiler PRIVATE deep_stack.cpp source_text.cpp)

target_sources(plait_compiler PRIVATE opencl/clang.cpp opencl/extensions.cpp opencl/options.cpp
  opencl/intel_header.cpp opencl/target_info.cpp)
plait_embed(opencl/intel_header.cpp ${CMAKE_CURRENT_SOURCE_DIR}/opencl/intel_sub_groups.h)
plait_embed(opencl/clang.cpp ${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}/include/opencl-c-base.h)

target_sources(plait_compiler PRIVATE glsl/glslang.cpp)
add_subdirectory(spirv)
