#include "shaders/shader_test.hpp"

#include <cstring>

#include "compiler/nvptx/ptx.hpp"
#include "compiler/shader.hpp"

namespace plait::test {
namespace {

using Arguments = std::span<const KernelArgument>;

constexpr const char* preamble = R"(#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : enable
#extension GL_EXT_spirv_intrinsics : enable
#extension GL_EXT_scalar_block_layout : enable
#define ID gl_GlobalInvocationID.x
#define BUFFER(at, type, name) layout(binding = at) buffer Block_##name { type name[]; }
)";

LaunchFacts all_facts(const KernelInfo& kernel, const Grid& grid, Arguments arguments) {
  LaunchFacts facts{.small = true,
                    .disjoint_buffers = true,
                    .zero_global_offset = true,
                    .aligned_buffers = true,
                    .local_size = grid.local_size,
                    .global_size = grid.global_size};
  for (uint32_t index = 0; index < kernel.parameters.size(); ++index) {
    const Parameter& parameter = kernel.parameters[index];
    if (!parameter.is_integer) continue;
    uint64_t bits = 0;
    if (parameter.role != ParameterRole::User) {
      bits = arguments[parameter.describes].size_for(parameter);
    } else if (index < arguments.size()) {
      std::memcpy(&bits, arguments[index].input.data(), parameter.size);
    }
    facts.constants.push_back({index, bits});
  }
  return facts;
}

std::vector<Bytes> contents_of(Arguments arguments) {
  std::vector<Bytes> contents;
  for (const KernelArgument& it : arguments)
    contents.emplace_back(it.input.begin(), it.input.end());
  return contents;
}

}  // namespace

Words compile_shader(const std::string& source) {
  return compiler::compile_glsl({"test.comp", preamble + source});
}

std::string ShaderTest::run(const std::string& source, Size3 groups,
                            std::initializer_list<KernelArgument> arguments) {
  const std::shared_ptr<const Module> module =
      compiler::build_shader(compile_shader(source), constants_, compiler::ShaderUse::Compile);
  const KernelInfo& kernel = module->kernels.front();
  const Size3 local = kernel.required_local_size.value();
  const Grid grid =
      make_grid({groups[0] * local[0], groups[1] * local[1], groups[2] * local[2]}, local);
  KernelRunner runner(device(), module);
  // Even with no GPU here, each shader must compile for one.
  if (GetParam().name == "oracle") {
    EXPECT_THAT(compiler::nvptx::generate_ptx(*module, 0, runner.facts, {}).text,
                testing::HasSubstr(".entry"));
  }

  const std::vector<Bytes> before = contents_of(arguments);
  runner.run("main", grid, arguments);
  const std::vector<Bytes> first = contents_of(arguments);
  for (auto old = before.begin(); const KernelArgument& argument : arguments) {
    if (argument.output != nullptr) std::ranges::copy(*old, argument.output);
    ++old;
  }
  runner.facts = all_facts(kernel, grid, arguments);
  std::string printed = runner.run("main", grid, arguments);
  EXPECT_TRUE(contents_of(arguments) == first) << "The variant differs from the first code.";
  return printed;
}

}  // namespace plait::test
