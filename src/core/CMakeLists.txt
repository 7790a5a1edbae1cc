target_sources(plait PRIVATE
  batch.cpp buffer.cpp channel.cpp devices.cpp event.cpp graph.cpp job.cpp kernel.cpp launch.cpp
  launch_history.cpp printer.cpp program.cpp program_variables.cpp queue.cpp queue_commands.cpp queue_retirement.cpp
  service_thread.cpp static_destructors.cpp storage.cpp timer.cpp variant_record.cpp variants.cpp)
target_sources(plait PRIVATE contest.cpp overtaking.cpp variant_contests.cpp)

# See static_destructors.cpp.
target_link_options(plait PRIVATE LINKER:--wrap=__cxa_atexit LINKER:--wrap=atexit)
