plait_test(cli cli_test.cpp)
target_compile_definitions(test_cli PRIVATE PLAIT_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(test_cli plait_cli plait-opencl plait-ggml plait-preload example_saxpy)
