#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include <fmt/format.h>

namespace plait {

enum class ErrorKind {
  InvalidArgument,
  InvalidOptions,  // Build or link options.
  InvalidBinary,
  BuildFailed,  // The message is the build log.
  Unsupported,
  OutOfHostMemory,
  OutOfDeviceMemory,
  OutOfResources,  // A launch needs more threads, registers or local memory than there are.
  DependencyFailed,
  DeviceLost,  // A kernel faulted or the driver gave up.
  Io,
  Internal,  // A fault in Plait itself.
};

// The one exception type. Its message is a full sentence that names the cause.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

template <typename... Args>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(kind, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace plait
