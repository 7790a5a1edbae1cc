plait_test(device
  backends_test.cpp
  burst_test.cpp
  cpu_test.cpp
  cuda_test.cpp
  dispatch_test.cpp
  fake_cuda.cpp
  host_test.cpp
  ptxas_test.cpp
  stream_test.cpp
  transfer_test.cpp
  vulkan_bench.cpp
  vulkan_interop_test.cpp
  vulkan_shader_test.cpp
  workbench.cpp)
target_include_directories(test_device SYSTEM PRIVATE ${VULKAN_INCLUDE_DIR})
