# The built-in library: ours, in OpenCL C, over libclc. `pack` makes one archive of both.
find_program(PLAIT_CLANG clang HINTS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH REQUIRED)
find_file(PLAIT_LIBCLC nvptx64--.bc PATHS /usr/lib/clc /usr/share/clc REQUIRED)

# In these, a pointer that names no address space is generic.
set(generic_parts async_copy atomic conversion generic half)

foreach(part ${generic_parts} arithmetic corrections exponential image integer logarithm native
    power storage_image sub_group sub_group_intel trigonometry work_group work_item)
  set(absent -__opencl_c_pipes,-__opencl_c_device_enqueue)
  if(NOT part IN_LIST generic_parts)
    string(APPEND absent ,-__opencl_c_generic_address_space)
  endif()
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/library/${part}.cl)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${part}.bc)
  add_custom_command(OUTPUT ${output} DEPENDS ${source} DEPFILE ${output}.d VERBATIM
    COMMAND ${PLAIT_CLANG} --target=spir64-unknown-unknown -cl-std=CL3.0 -O2
      -Wall -Werror -Wno-bitwise-instead-of-logical -cl-no-stdinc -include opencl-c.h
      -fno-inline -fno-strict-aliasing -fno-builtin -ffp-contract=off -fno-vectorize -fno-slp-vectorize
      -Xclang -no-enable-noundef-analysis
      -Xclang -cl-ext=${absent} -D__opencl_c_named_address_space_builtins
      -MD -MF ${output}.d -emit-llvm -c ${source} -o ${output})
  list(APPEND parts ${output})
endforeach()

add_executable(plait_pack_builtins pack.cpp ../passes/remap_types.cpp)
target_include_directories(plait_pack_builtins SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(plait_pack_builtins PRIVATE plait_internal LLVM)
target_compile_options(plait_pack_builtins PRIVATE -O0)
set_target_properties(plait_pack_builtins PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} INSTALL_RPATH ${LLVM_LIBRARY_DIR})

set(archive ${CMAKE_CURRENT_BINARY_DIR}/builtins.archive)
add_custom_command(OUTPUT ${archive} DEPENDS plait_pack_builtins ${PLAIT_LIBCLC} ${parts} VERBATIM
  COMMAND plait_pack_builtins ${archive} ${PLAIT_LIBCLC} ${parts})
add_custom_target(plait_builtins DEPENDS ${archive})
add_dependencies(plait_compiler plait_builtins)

target_sources(plait_compiler PRIVATE library.cpp)
plait_embed(library.cpp ${archive})
