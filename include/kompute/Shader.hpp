#pragma once

#include "kompute/detail/Runtime.hpp"

namespace kp {

// Compiles a GLSL compute shader to SPIR-V, or throws a std::runtime_error with the compiler's log.
// Each define is NAME or NAME=VALUE. This is Plait's addition to the API.
inline std::vector<uint32_t> compileShader(const std::string& source,
                                           const std::vector<std::string>& defines = {},
                                           const std::vector<std::string>& includeFolders = {}) {
  return detail::compile_glsl(source, defines, includeFolders);
}

}  // namespace kp
