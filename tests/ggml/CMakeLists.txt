# See scripts/provide-ggml.
set(hints $ENV{GGML_PREFIX} ${PROJECT_SOURCE_DIR}/.cache/ggml)
find_path(GGML_INCLUDE_DIR ggml.h HINTS ${hints} PATH_SUFFIXES include)
find_library(GGML_LIBRARY ggml HINTS ${hints} PATH_SUFFIXES lib)
find_library(GGML_BASE_LIBRARY ggml-base HINTS ${hints} PATH_SUFFIXES lib)
if(NOT GGML_INCLUDE_DIR OR NOT GGML_LIBRARY OR NOT GGML_BASE_LIBRARY)
  add_test(NAME ggml COMMAND sh -c "echo 'No ggml was found: run scripts/provide-ggml.'; exit 1")
  return()
endif()

add_library(plait_test_ggml INTERFACE)
cmake_path(GET GGML_LIBRARY PARENT_PATH ggml_folder)
target_include_directories(plait_test_ggml SYSTEM INTERFACE ${GGML_INCLUDE_DIR})
target_link_libraries(plait_test_ggml INTERFACE ${GGML_LIBRARY} ${GGML_BASE_LIBRARY})
target_link_options(plait_test_ggml INTERFACE
  LINKER:-rpath,${ggml_folder} LINKER:--allow-shlib-undefined)

add_executable(ggml_user ggml_user.cpp)
target_link_libraries(ggml_user PRIVATE plait_test_ggml)

plait_test(ggml abi_test.cpp buffer_test.cpp exec_test.cpp ggml_test.cpp graph_test.cpp
  operation_test.cpp)
target_link_libraries(test_ggml PRIVATE plait::ggml plait_test_ggml)
add_dependencies(test_ggml ggml_user plait_cli plait-opencl plait-preload)
