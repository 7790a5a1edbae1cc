// One launch of a kernel, and the guard that says which variants may run it.
#pragma once

#include <vector>

#include "device/commands.hpp"
#include "device/launch_facts.hpp"

namespace plait::core {

uint64_t integer_argument(ByteView arguments, const Parameter& parameter);

struct Launch {
  Grid grid;
  Bytes arguments;
  std::vector<Binding> bindings;
  uint64_t dynamic_local_bytes = 0;
  bool has_unbound_arguments = false;   // Pointers into memory of unknown extent.
  bool reaches_unbound_memory = false;  // By those, or by pointers that it loads.

  // As in LaunchFacts. `find_facts` derives them from the above.
  bool small = false;
  bool disjoint_buffers = false;
  bool zero_global_offset = false;
  bool aligned_buffers = false;
  bool uneven_groups = false;

  void find_facts(const KernelInfo& kernel);
  bool satisfies(const LaunchFacts& facts, const KernelInfo& kernel) const;
};

}  // namespace plait::core
