// OpenCL's option strings. Both parsers throw InvalidOptions.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "device/module.hpp"

namespace plait::compiler::opencl {

enum class Language {
  OpenClC,
  OpenClCxx,  // C++ for OpenCL.
  Cxx,        // Freestanding C++20, for Plait's own operations. No option selects it.
};

struct CompileOptions {
  Language language = Language::OpenClC;
  std::string standard = "CL1.2";
  std::vector<std::string> clang_arguments;
  bool uniform_groups = false;  // Even where the language would let groups be uneven.
  unsigned max_registers = 0;   // For NVIDIA GPUs. 0: no limit.
};

CompileOptions parse_compile_options(std::string_view text);

bool asks_for_remarks(std::string_view text);

// The stage that the link is to reach.
ModuleStage parse_link_options(std::string_view text);

}  // namespace plait::compiler::opencl
