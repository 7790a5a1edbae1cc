#include <cstdlib>
#include <system_error>

#include <unistd.h>

#include "base/error.hpp"
#include "base/log.hpp"
#include "cli/commands.hpp"

namespace plait::cli {
namespace {

std::string find_library(std::string_view name) {
  const std::filesystem::path path =
      std::filesystem::canonical("/proc/self/exe").parent_path().parent_path() / "lib" / name;
  if (!exists(path)) fail(ErrorKind::Io, "A part of Plait is missing: '{}'.", path.string());
  return path;
}

void choose_opencl_driver() {
  // ocl-icd loads the one library that the first names. The Khronos loader finds no folder of other
  // drivers there, and loads the second.
  setenv("OCL_ICD_VENDORS", find_library("libplait-opencl.so").c_str(), 1);
  setenv("OCL_ICD_FILENAMES", find_library("libplait-opencl-entry.so").c_str(), 1);
}

void choose_ggml_back_end() {
  setenv("GGML_BACKEND_PATH", find_library("libggml-plait.so").c_str(), 1);
  std::string preloads = find_library("libplait-preload.so");
  if (preloads.find_first_of(" :") != std::string::npos) {
    log(LogLevel::Warning,
        "'{}' cannot be preloaded, since its path has a space or a colon. A program with ggml may "
        "choose another back end.",
        preloads);
    return;
  }
  if (const char* others = std::getenv("LD_PRELOAD")) {
    if (std::string_view(others).find(preloads) != std::string_view::npos) return;
    preloads = fmt::format("{}:{}", others, preloads);
  }
  setenv("LD_PRELOAD", preloads.c_str(), 1);
}

}  // namespace

int exec(const std::vector<std::string>& command) {
  choose_opencl_driver();
  choose_ggml_back_end();
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (const std::string& argument : command)
    arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);
  execvp(arguments[0], arguments.data());
  const int reason = errno;
  fmt::print(stderr, "plait: Cannot run '{}': {}.\n", command[0],
             std::generic_category().message(reason));
  return reason == ENOENT ? 127 : 126;
}

}  // namespace plait::cli
