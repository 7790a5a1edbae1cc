add_executable(plait-bench-ops blas.cpp built_ins.cpp main.cpp)
target_include_directories(plait-bench-ops PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(plait-bench-ops PRIVATE CL_TARGET_OPENCL_VERSION=300)
target_link_libraries(plait-bench-ops PRIVATE OpenCL::OpenCL plait_bench_harness ${CMAKE_DL_LIBS})
