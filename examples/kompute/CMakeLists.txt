# These also build by themselves, against an installed Plait:
#   cmake -S examples/kompute -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.20)
project(kompute_examples CXX)
set(CMAKE_CXX_STANDARD 14)

if(PROJECT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  find_package(kompute REQUIRED)
endif()

vulkan_compile_shader(INFILE matrix_product.comp OUTFILE matrix_product_comp.hpp NAMESPACE shaders)

add_executable(example_square square.cpp)
add_executable(example_matrix_product matrix_product.cpp matrix_product_comp.hpp)
add_executable(example_logistic_regression logistic_regression.cpp)

foreach(example square matrix_product logistic_regression)
  target_link_libraries(example_${example} PRIVATE kompute::kompute)
endforeach()
