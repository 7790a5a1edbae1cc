#include "compiler/frontend/opencl/intel_header.hpp"

#include "compiler/embed.hpp"

PLAIT_EMBED(intel_sub_groups_header)

namespace plait::compiler::opencl {

std::string_view intel_header() {
  return intel_sub_groups_header();
}

}  // namespace plait::compiler::opencl
