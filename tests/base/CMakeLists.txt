plait_test(base disk_cache_test.cpp options_test.cpp)
