# The only code that sees LLVM. Its headers are slow to parse, so they are precompiled.
add_library(plait_compiler OBJECT)
target_link_libraries(plait_compiler PRIVATE plait_internal plait_llvm)
target_precompile_headers(plait_compiler PRIVATE ir/precompiled.hpp)

add_subdirectory(ir)
add_subdirectory(frontend)
add_subdirectory(builtins)
add_subdirectory(passes)
add_subdirectory(cpu)
add_subdirectory(nvptx)
