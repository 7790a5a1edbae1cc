plait_test(core contest_test.cpp graph_test.cpp overtaking_test.cpp lifetime_test.cpp migration_test.cpp queue_test.cpp
  sharing_test.cpp staged_device.cpp variants_test.cpp)
