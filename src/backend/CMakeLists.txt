target_sources(plait PRIVATE
  backends.cpp
  common/architecture_x86.cpp
  common/counter.cpp
  common/host_machine.cpp
  common/host_transfer.cpp
  common/shapes.cpp
  common/waiting.cpp
  cpu/cpu_code.cpp
  cpu/cpu_device.cpp
  cpu/cpu_stream.cpp
  cpu/host_memory.cpp
  cpu/job.cpp
  cpu/scheduler.cpp
  cpu/task.cpp)
