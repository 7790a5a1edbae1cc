#pragma once

#include <string_view>

namespace plait::compiler::opencl {

// The text of intel_sub_groups.h, which a zero follows.
std::string_view intel_header();

}  // namespace plait::compiler::opencl
