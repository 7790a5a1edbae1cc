find_package(OpenCL REQUIRED)

plait_test(opencl buffer_test.cpp command_buffer_test.cpp event_test.cpp image_test.cpp
  kernel_test.cpp
  language_test.cpp spirv_test.cpp opencl_test.cpp platform_test.cpp program_test.cpp shared_memory_test.cpp
  sub_device_test.cpp tensors/argument_test.cpp tensors/descriptor_test.cpp
  tensors/host_kernel_test.cpp tensors/operation_test.cpp)
target_include_directories(test_opencl PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(test_opencl PRIVATE OpenCL::OpenCL plait_spirv)
add_dependencies(test_opencl plait-opencl)
