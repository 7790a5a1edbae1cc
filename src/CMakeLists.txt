# What any code needs in order to include Plait's internal headers.
add_library(plait_internal INTERFACE)
target_include_directories(plait_internal INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(plait_internal INTERFACE PLAIT_VERSION="${PROJECT_VERSION}")
target_link_libraries(plait_internal INTERFACE plait_fmt Threads::Threads)

add_library(plait SHARED)
add_library(plait::plait ALIAS plait)
target_link_libraries(plait PRIVATE plait_internal plait_compiler plait_llvm ${CMAKE_DL_LIBS})
target_precompile_headers(plait PRIVATE base/precompiled.hpp core/queue.hpp)

# Other copies of LLVM may live in the process, so only Plait's own names are exported. The library
# owns threads, so it is never unloaded. Its build id keys the disk cache.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(plait PROPERTIES LINK_DEPENDS ${exports})
target_link_options(plait PRIVATE LINKER:--version-script=${exports} LINKER:--exclude-libs,ALL
  LINKER:-z,defs LINKER:-z,nodelete LINKER:-z,pack-relative-relocs LINKER:-Bsymbolic-functions
  LINKER:--build-id $<$<CXX_COMPILER_ID:Clang>:LINKER:--icf=all>)
install(TARGETS plait EXPORT plait LIBRARY DESTINATION lib)

add_subdirectory(base)
add_subdirectory(device)
add_subdirectory(compiler)
add_subdirectory(backend)
add_subdirectory(core)
add_subdirectory(ops)
add_subdirectory(api/opencl)
add_subdirectory(api/ggml)
add_subdirectory(cli)
add_subdirectory(api/kompute)
