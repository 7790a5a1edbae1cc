if(NOT TARGET host_ggml)
  add_test(NAME ggml COMMAND sh -c "echo 'No ggml was found: run scripts/provide-ggml.'; exit 1")
  return()
endif()

add_executable(ggml_user ggml_user.cpp)
target_link_libraries(ggml_user PRIVATE host_ggml)

plait_test(ggml abi_test.cpp buffer_test.cpp exec_test.cpp ggml_test.cpp graph_test.cpp
  operation_test.cpp)
target_link_libraries(test_ggml PRIVATE plait::ggml host_ggml)
add_dependencies(test_ggml ggml_user plait_cli plait-opencl plait-preload)
