target_sources(plait PRIVATE digest.cpp disk_cache.cpp files.cpp log.cpp options.cpp)
target_include_directories(plait PRIVATE ${XXHASH_INCLUDE_DIR})
