# The only code that sees LLVM. Its headers are slow to parse, so they are precompiled.
add_library(plait_compiler OBJECT)
target_link_libraries(plait_compiler PRIVATE plait_internal plait_llvm plait_spirv)
target_precompile_headers(plait_compiler PRIVATE ir/precompiled.hpp)

target_sources(plait_compiler PRIVATE build.cpp build_cache.cpp operation.cpp program_binary.cpp
  shader.cpp shipping.cpp spirv_program.cpp)

# Names the file that `source` takes in with PLAIT_EMBED (embed.hpp).
function(plait_embed source file)
  set_source_files_properties(${source} TARGET_DIRECTORY plait_compiler PROPERTIES
    COMPILE_DEFINITIONS PLAIT_EMBEDDED_FILE="${file}" OBJECT_DEPENDS ${file})
endfunction()

add_subdirectory(ir)
add_subdirectory(frontend)
add_subdirectory(builtins)
add_subdirectory(passes)
add_subdirectory(cpu)
add_subdirectory(nvptx)
