#include <cstdlib>
#include <system_error>

#include <unistd.h>

#include "base/error.hpp"
#include "cli/commands.hpp"

namespace plait::cli {

int exec(const std::vector<std::string>& command) {
  const std::filesystem::path prefix =
      std::filesystem::canonical("/proc/self/exe").parent_path().parent_path();
  const std::filesystem::path driver = prefix / "lib/libplait-opencl.so";
  if (!exists(driver))
    fail(ErrorKind::Io, "Plait's OpenCL driver is not at '{}'.", driver.string());
  // ocl-icd loads the one library that the first names. The Khronos loader finds no folder of other
  // drivers there, and loads the second.
  setenv("OCL_ICD_VENDORS", driver.c_str(), 1);
  setenv("OCL_ICD_FILENAMES", driver.c_str(), 1);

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
