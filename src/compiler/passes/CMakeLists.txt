target_sources(plait_compiler PRIVATE addresses.cpp apply_facts.cpp bitcode.cpp check_executable.cpp
  count_turns.cpp describe_aliasing.cpp describe_module.cpp extract_kernel.cpp hoist_checks.cpp kernel_ir.cpp lower_kernel.cpp
  lower_images.cpp lower_printf.cpp may_write.cpp remap_types.cpp settle_arithmetic.cpp)
target_sources(plait_compiler PRIVATE collectives.cpp generic_pointers.cpp keep_calls.cpp
  program_variables.cpp interleave_items.cpp item_variance.cpp)
