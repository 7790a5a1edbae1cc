plait_test(core graph_test.cpp lifetime_test.cpp migration_test.cpp queue_test.cpp
  sharing_test.cpp staged_device.cpp variants_test.cpp)
