target_sources(plait_compiler PRIVATE context.cpp intrinsics.cpp machine_code.cpp pass_runner.cpp
  remarks.cpp)
