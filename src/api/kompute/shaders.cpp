#include "compiler/shader.hpp"
#include "kompute/detail/Runtime.hpp"
#include "multiply.hpp"

namespace kp::detail {

std::vector<uint32_t> compile_glsl(const std::string& source,
                                   const std::vector<std::string>& defines,
                                   const std::vector<std::string>& include_folders) {
  return plait::compiler::compile_glsl({"shader", source}, {defines, include_folders});
}

const std::vector<uint32_t>& multiplication_shader() {
  static const std::vector<uint32_t> spirv(MULTIPLY_COMP_SPV.begin(), MULTIPLY_COMP_SPV.end());
  return spirv;
}

}  // namespace kp::detail
