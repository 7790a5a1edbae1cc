add_library(plait_test_support STATIC kernel_runner.cpp main.cpp scratch_folder.cpp)
target_include_directories(plait_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(plait_test_support PUBLIC plait plait_internal GTest::gmock GTest::gtest)
# Tests are many and their own speed matters little. -fPIC lets programs share the header below.
target_compile_options(plait_test_support PUBLIC -O0 -fPIC -ffp-contract=off)
target_precompile_headers(plait_test_support PRIVATE
  ${PROJECT_SOURCE_DIR}/src/base/precompiled.hpp ${PROJECT_SOURCE_DIR}/src/core/queue.hpp
  <gmock/gmock.h> <gtest/gtest.h> <random>)
set(CMAKE_POSITION_INDEPENDENT_CODE OFF PARENT_SCOPE)
