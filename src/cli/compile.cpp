#include <algorithm>
#include <charconv>
#include <cstring>
#include <iomanip>
#include <sstream>

#include <fmt/ranges.h>
#include <strings.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "cli/commands.hpp"
#include "cli/spirv_header.hpp"
#include "compiler/build.hpp"
#include "compiler/cpu/native_kernel.hpp"
#include "compiler/cpu/shipped_code.hpp"
#include "compiler/nvptx/shipped_ptx.hpp"
#include "compiler/program_binary.hpp"
#include "compiler/shader.hpp"

namespace plait::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* binary_extension = ".plait";
constexpr const char* spirv_extension = ".spv";

bool has_extension(const fs::path& file, const char* extension) {
  return strcasecmp(file.extension().c_str(), extension) == 0;
}

bool is_shader(const fs::path& file) {
  return has_extension(file, ".comp") || has_extension(file, ".glsl") ||
         has_extension(file, spirv_extension);
}

// For blur.comp, blur.comp.spv.
fs::path spirv_name(const fs::path& file) {
  return file.filename().concat(has_extension(file, spirv_extension) ? "" : spirv_extension);
}

std::vector<uint32_t> load_spirv(const CompileRequest& request) {
  const Bytes contents = read_file(request.input);
  if (!has_extension(request.input, spirv_extension)) {
    return compiler::compile_glsl({request.input.string(), std::string(as_text(contents))},
                                  {request.defines, request.include_folders});
  }
  if (contents.empty() || contents.size() % sizeof(uint32_t) != 0) {
    fail(ErrorKind::InvalidBinary, "'{}' is not SPIR-V: its {} bytes are no run of 32-bit words.",
         request.input.string(), contents.size());
  }
  std::vector<uint32_t> words(contents.size() / sizeof(uint32_t));
  std::memcpy(words.data(), contents.data(), contents.size());
  compiler::build_shader(words, {}, compiler::ShaderUse::Forward);  // Validates it.
  return words;
}

template <typename Number>
std::optional<Number> parse(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

Specialization parse_constant(std::string_view text) {
  const size_t equals = std::min(text.find('='), text.size());
  const auto id = parse<uint32_t>(text.substr(0, equals));
  const std::string_view value = text.substr(std::min(equals + 1, text.size()));
  const auto with_value = [&](const auto& number) {
    const ByteView bytes = object_bytes(number);
    return Specialization{*id, {bytes.begin(), bytes.end()}};
  };
  if (const auto integer = parse<int64_t>(value); id && integer) return with_value(*integer);
  if (const auto real = parse<float>(value); id && real) return with_value(*real);
  fail(ErrorKind::InvalidArgument, "The constant '{}' is not ID=NUMBER, as in 0=64.", text);
}

std::string build_options(const CompileRequest& request) {
  std::ostringstream text;
  text << request.options;
  for (const std::string& define : request.defines) text << " -D " << std::quoted(define);
  for (const std::string& folder : request.include_folders) text << " -I " << std::quoted(folder);
  return text.str();
}

std::shared_ptr<const Module> load(const CompileRequest& request) {
  if (is_shader(request.input)) {
    std::vector<Specialization> constants;
    std::ranges::transform(request.constants, std::back_inserter(constants), parse_constant);
    return compiler::build_shader(load_spirv(request), constants, compiler::ShaderUse::Compile);
  }
  const Bytes contents = read_file(request.input);
  if (has_extension(request.input, binary_extension))
    return compiler::read_program_binary(contents);
  const compiler::Built built = compiler::build_opencl(
      {request.input.string(), std::string(as_text(contents))}, build_options(request));
  fmt::print(stderr, "{}", built.log);
  return built.module;
}

// What the runtime would know of the kernel's first launch or, with a local size, of a hot one.
LaunchFacts facts_for(const CompileRequest& request) {
  if (request.local_size.empty()) return {.small = true};
  Size3 local_size{1, 1, 1};
  std::ranges::copy(request.local_size, local_size.begin());
  return {.small = true,
          .disjoint_buffers = true,
          .zero_global_offset = true,
          .aligned_buffers = true,
          .local_size = local_size};
}

bool is_gpu(std::string_view name) {
  return name.starts_with("sm_");
}

unsigned compute_capability(std::string_view name) {
  const auto sm = is_gpu(name) ? parse<unsigned>(name.substr(3)) : std::nullopt;
  if (!sm) fail(ErrorKind::InvalidArgument, "'{}' is not a GPU. Name one as in sm_90.", name);
  return *sm;
}

std::optional<compiler::nvptx::Target> gpu_target(const CompileRequest& request) {
  std::string_view name = request.processor;
  if (name.empty() && request.emit == Emit::Ptx) return compiler::nvptx::Target{};
  if (!is_gpu(name) && request.emit != Emit::Ptx) return std::nullopt;
  return compiler::nvptx::Target{.sm = compute_capability(name)};
}

compiler::cpu::Target cpu_target(const std::string& name) {
  compiler::cpu::Target host = compiler::cpu::Target::host();
  if (name.empty() || name == "native") return host;
  return {.processor = name, .lanes = host.lanes};
}

std::shared_ptr<const Module> load_for_targets(const CompileRequest& request) {
  std::vector<compiler::cpu::Target> targets;
  std::vector<unsigned> gpus;
  for (const std::string& name : request.targets) {
    if (is_gpu(name)) {
      gpus.push_back(compute_capability(name));
    } else {
      targets.push_back(cpu_target(name));
    }
  }
  std::shared_ptr<const Module> module = load(request);
  if (!targets.empty()) module = compiler::cpu::with_shipped_code(*module, targets);
  for (const unsigned sm : gpus) module = compiler::nvptx::with_shipped_ptx(*module, sm);
  return module;
}

std::string list(const Module& module, size_t kernel, const CompileRequest& request) {
  const LaunchFacts facts = facts_for(request);
  if (const auto gpu = gpu_target(request)) {
    if (request.emit == Emit::Ir) return compiler::nvptx::list_ir(module, kernel, facts, *gpu);
    return compiler::nvptx::generate_ptx(module, kernel, facts, *gpu).text;
  }
  using enum compiler::cpu::Listing;
  return compiler::cpu::list_kernel(module, kernel, facts, cpu_target(request.processor),
                                    request.emit == Emit::Ir        ? Ir
                                    : request.emit == Emit::Remarks ? Remarks
                                                                    : Assembly);
}

std::string list_kernels(const Module& module, const CompileRequest& request) {
  const std::string_view comment = request.emit == Emit::Ir ? ";"
                                   : gpu_target(request)    ? "//"
                                                            : "#";
  std::string text;
  std::vector<std::string_view> names;
  for (const KernelInfo& kernel : module.kernels) {
    if (request.kernel.empty() || kernel.name == request.kernel) {
      text += fmt::format("{} kernel {}\n{}", comment, kernel.name,
                          list(module, names.size(), request));
    }
    names.push_back(kernel.name);
  }
  if (names.empty())
    fail(ErrorKind::InvalidArgument, "'{}' has no kernel.", request.input.string());
  if (text.empty()) {
    fail(ErrorKind::InvalidArgument, "'{}' has no kernel '{}', only: {}.", request.input.string(),
         request.kernel, fmt::join(names, ", "));
  }
  return text;
}

void check(const CompileRequest& request, Emit emit) {
  const auto require = [](bool condition, std::string_view rule) {
    if (!condition) fail(ErrorKind::InvalidArgument, "{}", rule);
  };
  const bool is_listing = emit != Emit::Binary && emit != Emit::Spirv && emit != Emit::Header;
  require(request.targets.empty() || emit == Emit::Binary, "--target needs --emit binary.");
  require(emit != Emit::Remarks || !is_gpu(request.processor), "Remarks are about CPUs.");
  require(
      is_listing ||
          (request.kernel.empty() && request.processor.empty() && request.local_size.empty()),
      "A program binary or SPIR-V holds every kernel for every device, so --kernel, --processor "
      "and --local-size need --emit ir, asm, ptx or remarks.");
  require(emit == Emit::Header || request.header_namespace.empty(),
          "--namespace needs --emit header.");
  require(request.constants.empty() || (is_listing && is_shader(request.input)),
          "--constant needs a shader, and --emit ir, asm, ptx or remarks.");
  if (!is_shader(request.input)) {
    require(is_listing || emit == Emit::Binary,
            "--emit spirv and header need a shader: GLSL (.comp, .glsl) or SPIR-V (.spv).");
    return;
  }
  require(emit != Emit::Binary,
          "Program binaries are for OpenCL C. Ship a shader with --emit spirv or header.");
  require(request.options.empty() && request.local_size.empty(),
          "--options and --local-size are for OpenCL C. A shader declares its own local size.");
}

fs::path output_for(const CompileRequest& request, Emit emit) {
  if (!request.output.empty()) return request.output;
  if (emit == Emit::Binary) return request.input.filename().replace_extension(binary_extension);
  return emit == Emit::Spirv ? spirv_name(request.input) : "-";
}

std::string produce(const CompileRequest& request, Emit emit) {
  switch (emit) {
    case Emit::Binary:
      return std::string(as_text(compiler::write_program_binary(*load_for_targets(request))));
    case Emit::Spirv: {
      const std::vector<uint32_t> spirv = load_spirv(request);
      return std::string(as_text(std::as_bytes(std::span(spirv))));
    }
    case Emit::Header:
      return spirv_header(load_spirv(request), spirv_name(request.input).string(),
                          request.header_namespace);
    default:
      return list_kernels(*load(request), request);
  }
}

}  // namespace

void compile(const CompileRequest& request) {
  const Emit emit = request.emit.value_or(is_shader(request.input) ? Emit::Spirv : Emit::Binary);
  check(request, emit);
  const fs::path output = output_for(request, emit);
  std::error_code not_there;
  if (fs::equivalent(output, request.input, not_there)) {
    fail(ErrorKind::InvalidArgument, "The output would overwrite the input '{}'.",
         request.input.string());
  }

  const std::string result = produce(request, emit);
  if (output == "-") {
    fmt::print("{}", result);
  } else {
    write_file(output, text_bytes(result));
  }
}

}  // namespace plait::cli
