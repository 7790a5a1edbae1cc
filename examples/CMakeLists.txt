find_package(OpenCL REQUIRED)

add_executable(example_saxpy saxpy.cpp)
target_link_libraries(example_saxpy PRIVATE OpenCL::OpenCL)

add_subdirectory(kompute)
