find_package(OpenCL REQUIRED)

plait_test(opencl buffer_test.cpp event_test.cpp kernel_test.cpp opencl_test.cpp platform_test.cpp
  program_test.cpp)
target_link_libraries(test_opencl PRIVATE OpenCL::OpenCL)
add_dependencies(test_opencl plait-opencl)
