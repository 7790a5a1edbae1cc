find_package(CLI11 REQUIRED)

add_executable(plait_cli compile.cpp exec.cpp info.cpp main.cpp spirv_header.cpp)
set_target_properties(plait_cli PROPERTIES OUTPUT_NAME plait EXPORT_NAME plait)
add_executable(kompute::plait ALIAS plait_cli)  # For vulkan_compile_shader.
target_link_libraries(plait_cli PRIVATE plait plait_internal CLI11::CLI11)
# Optimizing the argument parser takes long and gains nothing.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
