#pragma once

#include "compiler/build.hpp"
#include "support/errors.hpp"

namespace plait::test {

inline compiler::Built build(const std::string& text, std::string_view options = "") {
  return compiler::build_opencl({"test.cl", text}, options);
}

// Clang's or our own log, or nothing if the build succeeds.
inline std::string build_errors(const std::string& text, std::string_view options = "") {
  try {
    build(text, options);
    return "";
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::BuildFailed) << error.what();
    return error.what();
  }
}

// The value of an integer constant expression after `prelude`, as the compiler sees it.
inline uint64_t constant(const std::string& expression, std::string_view options = "",
                         const std::string& prelude = "") {
  return build(prelude + "\n__attribute__((reqd_work_group_size(" + expression + ", 1, 1)))\n" +
                   "kernel void k() {}",
               options)
      .module->kernels.at(0)
      .required_local_size.value()[0];
}

}  // namespace plait::test
