target_sources(plait_compiler PRIVATE entry.cpp local_null.cpp merging.cpp narrow_stores.cpp
  partings.cpp ptx.cpp rivals.cpp shipped_ptx.cpp sub_groups.cpp tune.cpp)
