target_sources(plait_compiler PRIVATE entry.cpp ptx.cpp tune.cpp)
