// How a call fails: with the specification's code, and a sentence that says why.
#pragma once

#include <string_view>

#include <CL/cl.h>

#include "base/error.hpp"

namespace plait::opencl {

class Failure : public std::runtime_error {
 public:
  Failure(cl_int code, const std::string& message) : std::runtime_error(message), code_(code) {}

  cl_int code() const { return code_; }

 private:
  cl_int code_;
};

[[noreturn]] void throw_failure(cl_int code, fmt::string_view format, fmt::format_args arguments);

template <typename... Args>
[[noreturn]] void refuse(cl_int code, fmt::format_string<const Args&...> format,
                         const Args&... args) {
  throw_failure(code, format, fmt::make_format_args(args...));
}

template <typename... Args>
void require(bool condition, cl_int code, fmt::format_string<const Args&...> format,
             const Args&... args) {
  if (!condition) [[unlikely]] {
    refuse(code, format, args...);
  }
}

// For errors of the layers below, where the call has no more exact code.
cl_int code_for(ErrorKind kind);

// Tells the log and the context, which may be null, of the exception being handled. Returns its
// code.
cl_int report_exception(std::string_view call, cl_context context) noexcept;

}  // namespace plait::opencl
