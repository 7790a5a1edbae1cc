// The tool's commands. Each throws Error when it fails.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace plait::cli {

void print_info();
void print_options();

enum class Emit { Binary, Spirv, Header, Ir, Assembly, Ptx, Remarks };

struct CompileRequest {
  std::filesystem::path input;
  std::filesystem::path output;
  std::optional<Emit> emit;
  std::string header_namespace;
  std::string options;
  std::vector<std::string> defines;
  std::vector<std::string> include_folders;
  std::vector<std::string> constants;  // ID=VALUE.
  std::vector<std::string> targets;
  std::string kernel;
  std::string processor;
  std::vector<uint64_t> local_size;
};

void compile(const CompileRequest& request);

// Replaces this process. Returns the shell's exit status for a program that cannot be started.
int exec(const std::vector<std::string>& command);

}  // namespace plait::cli
