find_package(Threads REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/Fmt.cmake)
find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(OPENCL_INCLUDE_DIR CL/cl_icd.h REQUIRED)
find_path(VULKAN_INCLUDE_DIR vulkan/vulkan_core.h REQUIRED)

# Clang and LLVM as static archives. Their CMake targets would pull in the shared libLLVM, and
# llvm-config lists Polly, which Debian does not ship.
execute_process(
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-config --link-static --libfiles
    native nvptxcodegen orcjit passes coverage lto frontenddriver frontendhlsl frontendopenmp
    option windowsdriver plugins
  OUTPUT_VARIABLE llvm_archives OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
separate_arguments(llvm_archives)
list(FILTER llvm_archives EXCLUDE REGEX Polly)

set(clang_archives CodeGen Frontend Driver Options Parse Serialization Sema APINotes
  AnalysisLifetimeSafety Analysis ASTMatchers Edit AST Lex Support Basic)
list(TRANSFORM clang_archives REPLACE ".+" "${LLVM_LIBRARY_DIR}/libclang\\0.a")

add_library(plait_llvm INTERFACE)
target_include_directories(plait_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(plait_llvm INTERFACE ${clang_archives} ${llvm_archives} z zstd)

# glslang and SPIRV-Tools, as static archives too.
find_path(SPIRV_INCLUDE_DIR spirv/unified1/spirv.hpp REQUIRED)
add_library(plait_spirv INTERFACE)
target_include_directories(plait_spirv SYSTEM INTERFACE ${SPIRV_INCLUDE_DIR})
foreach(archive SPIRV glslang MachineIndependent GenericCodeGen OGLCompiler OSDependent
    glslang-default-resource-limits SPIRV-Tools-opt SPIRV-Tools)
  find_library(${archive}_ARCHIVE lib${archive}.a REQUIRED)
  target_link_libraries(plait_spirv INTERFACE ${${archive}_ARCHIVE})
endforeach()
