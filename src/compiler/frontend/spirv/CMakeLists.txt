target_sources(plait_compiler PRIVATE accesses.cpp addresses.cpp binary.cpp composite_operations.cpp
  control_flow.cpp declared_constants.cpp declared_types.cpp float_operations.cpp frame.cpp
  glsl_functions.cpp glsl_geometry.cpp images.cpp instructions.cpp integer_operations.cpp
  interface.cpp library.cpp memory.cpp mixed_dot_products.cpp operation.cpp sub_groups.cpp
  synchronization.cpp translate.cpp type.cpp usage.cpp variables.cpp)

target_sources(plait_compiler PRIVATE kernels/collectives.cpp kernels/function.cpp kernels/images.cpp
  kernels/memory.cpp kernels/numbers.cpp kernels/opencl_functions.cpp kernels/program.cpp)
