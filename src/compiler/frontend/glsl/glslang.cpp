// GLSL to SPIR-V, by glslang.
#include <deque>
#include <filesystem>
#include <mutex>

#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "compiler/frontend/deep_stack.hpp"
#include "compiler/frontend/source_text.hpp"
#include "compiler/shader.hpp"

namespace plait::compiler {
namespace {

namespace fs = std::filesystem;

constexpr int default_version = 450;
constexpr size_t deepest_include = 200;

// glslang wants a line break at the end.
std::string clean(std::string_view name, std::string_view text) {
  return clean_source(name, text) + '\n';
}

class Includer final : public glslang::TShader::Includer {
 public:
  explicit Includer(const std::vector<std::string>& folders) : folders_(folders) {}

  IncludeResult* includeLocal(const char* name, const char* includer, size_t depth) override {
    return open(fs::path(includer).parent_path() / name, depth);
  }

  IncludeResult* includeSystem(const char* name, const char*, size_t depth) override {
    for (const std::string& folder : folders_) {
      if (IncludeResult* found = open(fs::path(folder) / name, depth)) return found;
    }
    return nullptr;
  }

  void releaseInclude(IncludeResult*) override {}

 private:
  IncludeResult* open(const fs::path& path, size_t depth) {
    std::error_code not_there;
    if (!fs::is_regular_file(path, not_there)) return nullptr;
    if (depth > deepest_include) {
      return add("", fmt::format("Includes nest more than {} deep.", deepest_include));
    }
    try {
      return add(path.lexically_normal().string(), clean(path.string(), as_text(read_file(path))));
    } catch (const Error& error) {
      return add("", error.what());
    }
  }

  // With no name, the text is an error message.
  IncludeResult* add(const std::string& name, std::string text) {
    const std::string& kept = texts_.emplace_back(std::move(text));
    return &results_.emplace_back(name, kept.data(), kept.size(), nullptr);
  }

  const std::vector<std::string>& folders_;
  std::deque<std::string> texts_;
  std::deque<IncludeResult> results_;
};

std::string preamble_for(const GlslOptions& options, bool is_plain) {
  std::string text = is_plain ? "" : "#extension GL_GOOGLE_include_directive : enable\n";
  for (const std::string& define : options.defines) {
    if (define.find_first_of("\r\n") != std::string::npos || define.ends_with('\\')) {
      fail(ErrorKind::InvalidOptions, "The macro definition '{}' is not one whole line.", define);
    }
    const size_t equals = define.find('=');
    text += fmt::format("#define {} {}\n", define.substr(0, equals),
                        equals == std::string::npos ? "1" : define.substr(equals + 1));
  }
  return text;
}

// The limits of a device are checked when a shader meets one.
TBuiltInResource widest_limits() {
  TBuiltInResource limits = *GetDefaultResources();
  limits.maxComputeWorkGroupSizeX = limits.maxComputeWorkGroupSizeY =
      limits.maxComputeWorkGroupSizeZ = 1 << 16;
  return limits;
}

std::vector<uint32_t> translate(const SourceFile& source, const GlslOptions& options) {
  static std::once_flag once;
  std::call_once(once, glslang::InitializeProcess);

  const std::string text = clean(source.name, source.text);
  // Without these directives, the result is word for word that of `glslangValidator -V`.
  const bool is_plain = text.find("extension") == std::string::npos &&
                        text.find("include") == std::string::npos &&
                        text.find("pragma") == std::string::npos;
  const std::string preamble = preamble_for(options, is_plain);
  const char* start = text.data();
  const int length = static_cast<int>(text.size());
  const char* name = source.name.c_str();

  glslang::TShader shader(EShLangCompute);
  shader.setStringsWithLengthsAndNames(&start, &length, &name, 1);
  shader.setPreamble(preamble.c_str());
  // The oldest Vulkan that will do, since the result may go to any driver. Sub-groups need 1.1.
  shader.setEnvInput(glslang::EShSourceGlsl, EShLangCompute, glslang::EShClientVulkan, 100);
  shader.setEnvClient(glslang::EShClientVulkan,
                      is_plain ? glslang::EShTargetVulkan_1_0 : glslang::EShTargetVulkan_1_1);
  shader.setEnvTarget(glslang::EShTargetSpv,
                      is_plain ? glslang::EShTargetSpv_1_0 : glslang::EShTargetSpv_1_3);

  const auto rules = static_cast<EShMessages>(EShMsgSpvRules | EShMsgVulkanRules);
  const TBuiltInResource limits = widest_limits();
  Includer includer(options.include_folders);
  if (!shader.parse(&limits, default_version, false, rules, includer)) {
    throw Error(ErrorKind::BuildFailed, shader.getInfoLog());
  }
  glslang::TProgram program;
  program.addShader(&shader);
  if (!program.link(rules)) {
    fail(ErrorKind::BuildFailed, "{}: {}", source.name, program.getInfoLog());
  }
  std::vector<uint32_t> spirv;
  glslang::GlslangToSpv(*program.getIntermediate(EShLangCompute), spirv);
  return spirv;
}

}  // namespace

std::vector<uint32_t> compile_glsl(const SourceFile& source, const GlslOptions& options) {
  std::vector<uint32_t> spirv;
  run_on_deep_stack([&] { spirv = translate(source, options); });
  return spirv;
}

}  // namespace plait::compiler
