find_package(CLI11 REQUIRED)

add_library(plait_bench_harness STATIC comparison.cpp driver.cpp program.cpp)
target_include_directories(plait_bench_harness PUBLIC ..)
target_link_libraries(plait_bench_harness PUBLIC plait_fmt PRIVATE CLI11::CLI11)
set_source_files_properties(program.cpp PROPERTIES COMPILE_OPTIONS -O0)
