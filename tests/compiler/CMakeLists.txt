plait_test(compiler build_test.cpp image_test.cpp include_test.cpp kernel_info_test.cpp
  link_test.cpp options_test.cpp print_buffer_test.cpp program_binary_test.cpp ptx_test.cpp)

set(sample ${CMAKE_CURRENT_SOURCE_DIR}/format_1.bin)
set_source_files_properties(program_binary_test.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_DEFINITIONS PLAIT_EMBEDDED_FILE="${sample}" OBJECT_DEPENDS ${sample})
