# Defines host_ggml for the tests and benchmarks, if scripts/provide-ggml has left one.
set(hints $ENV{GGML_PREFIX} ${PROJECT_SOURCE_DIR}/.cache/ggml)
find_path(GGML_INCLUDE_DIR ggml.h HINTS ${hints} PATH_SUFFIXES include)
find_library(GGML_LIBRARY ggml HINTS ${hints} PATH_SUFFIXES lib)
find_library(GGML_BASE_LIBRARY ggml-base HINTS ${hints} PATH_SUFFIXES lib)
if(NOT GGML_INCLUDE_DIR OR NOT GGML_LIBRARY OR NOT GGML_BASE_LIBRARY)
  return()
endif()

add_library(host_ggml INTERFACE)
cmake_path(GET GGML_LIBRARY PARENT_PATH ggml_folder)
target_include_directories(host_ggml SYSTEM INTERFACE ${GGML_INCLUDE_DIR})
target_link_libraries(host_ggml INTERFACE ${GGML_LIBRARY} ${GGML_BASE_LIBRARY})
target_link_options(host_ggml INTERFACE LINKER:-rpath,${ggml_folder} LINKER:--allow-shlib-undefined)
