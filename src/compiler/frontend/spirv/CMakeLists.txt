target_sources(plait_compiler PRIVATE binary.cpp composite_operations.cpp declared_constants.cpp
  declared_types.cpp float_operations.cpp integer_operations.cpp interface.cpp operation.cpp type.cpp
  usage.cpp)
