// Making programs and asking about them. Building is in program_build.cpp.
#include <cstring>

#include <fmt/ranges.h>

#include "api/opencl/entry.hpp"
#include "api/opencl/info.hpp"
#include "compiler/cpu/shipped_code.hpp"
#include "compiler/nvptx/shipped_ptx.hpp"
#include "compiler/program_binary.hpp"

_cl_program::_cl_program(cl_context owner, Origin made_from,
                         std::span<const cl_device_id> for_devices)
    : context(owner), origin(made_from), devices(for_devices.begin(), for_devices.end()) {
  for (cl_device_id device : devices) {
    builds.push_back({.device = device});
    kept_devices.emplace_back(device);
  }
}

_cl_program::Build& _cl_program::build_for(cl_device_id device) {
  return *std::ranges::find(builds, plait::opencl::require_among(device, devices, "program"),
                            &Build::device);
}

const plait::Module& _cl_program::executable_module() const {
  for (const Build& build : builds) {
    if (build.executable) return *build.module;
  }
  plait::opencl::refuse(CL_INVALID_PROGRAM_EXECUTABLE,
                        "The program has not been built successfully for any device.");
}

std::shared_ptr<plait::opencl::DefinedCode> _cl_program::find_defined(std::string_view name) const {
  const auto found =
      std::ranges::find_if(defined, [&](const auto& it) { return it->info().name == name; });
  return found != defined.end() ? *found : nullptr;
}

namespace plait::opencl {
namespace {

using Build = _cl_program::Build;

// A longer one is a mistaken length, and reading that far would crash.
constexpr size_t largest_binary = size_t{1} << 30;

cl_program create_with_source(cl_context context, cl_uint count, const char** strings,
                              const size_t* lengths) {
  auto program =
      std::make_unique<_cl_program>(context, _cl_program::Origin::Source, checked(context).devices);
  checked_list(strings, count, "source strings");
  for (cl_uint i = 0; i < count; ++i) {
    require(strings[i] != nullptr, CL_INVALID_VALUE, "Source string {} is null.", i);
    // Programs often count the terminator in a length, and source has no other use for a zero.
    const bool has_length = lengths != nullptr && lengths[i] != 0;
    program->source.append(strings[i],
                           has_length ? strnlen(strings[i], lengths[i]) : strlen(strings[i]));
  }
  return program.release();
}

void load_binary(Build& build, const unsigned char* bytes, size_t length) {
  require(bytes != nullptr && length != 0, CL_INVALID_VALUE, "The binary for {} is null or empty.",
          build.device->info().name);
  require(length <= largest_binary, CL_INVALID_BINARY, "A binary has at most {} bytes, not {}.",
          largest_binary, length);
  const ByteView binary = std::as_bytes(std::span(bytes, length));
  build.module = compiler::read_program_binary(binary);
  build.binary.assign(binary.begin(), binary.end());
}

cl_program create_with_binary(cl_context context, cl_uint count, const cl_device_id* devices,
                              const size_t* lengths, const unsigned char** binaries,
                              cl_int* statuses) {
  checked(context);
  for (cl_device_id device : checked_list(devices, count, "devices")) {
    require_among(device, context->devices, "context");
  }
  checked_list(lengths, count, "lengths");
  checked_list(binaries, count, "binaries");
  auto program = std::make_unique<_cl_program>(context, _cl_program::Origin::Binary,
                                               std::span(devices, count));
  std::exception_ptr failure;
  for (cl_uint i = 0; i < count; ++i) {
    cl_int status = CL_SUCCESS;
    try {
      load_binary(program->builds[i], binaries[i], lengths[i]);
    } catch (const Failure& error) {
      status = error.code();
      failure = std::current_exception();
    } catch (const Error& error) {
      status = code_for(error.kind());
      failure = std::current_exception();
    }
    if (statuses != nullptr) statuses[i] = status;
  }
  if (failure) std::rethrow_exception(failure);
  return program.release();
}

cl_program create_with_built_in_kernels(cl_context context, cl_uint count,
                                        const cl_device_id* devices, const char* names) {
  checked(context);
  for (cl_device_id device : checked_list(devices, count, "devices")) {
    require_among(device, context->devices, "context");
  }
  refuse(CL_INVALID_VALUE,
         "There is no built-in kernel '{}' that needs no attributes. See "
         "clCreateProgramWithDefinedBuiltInKernelsEXP.",
         names != nullptr ? names : "");
}

// A binary is asked for to make a later start quick. Machine code does that, but making it for all
// kernels of a large program would cost far more than the few that run.
std::shared_ptr<const Module> with_machine_code(const Build& build) {
  namespace cpu = compiler::cpu;
  constexpr size_t most_kernels = 4;
  constexpr size_t most_bytes = 64 << 10;
  const Module& module = *build.module;
  if (!build.executable) return build.module;
  const bool is_small =
      module.kernels.size() <= most_kernels && module.bitcode.size() <= most_bytes;
  const auto is_wanted = [&](const KernelInfo& kernel) {
    core::Variants& code = *build.executable->find_kernel(kernel.name);
    if (!is_small && !code.has_code()) return false;
    try {
      code.code_info();  // Spares the first launch a compile of its own.
      return true;
    } catch (const Error&) {
      return false;  // Its launch will tell.
    }
  };
  if (const std::optional<NvidiaInfo>& gpu = build.device->info().nvidia) {
    return compiler::nvptx::with_shipped_ptx(module, gpu->sm(), is_wanted);
  }
  if (module.has_inline_ptx) return build.module;
  return cpu::with_shipped_code(module, std::array{cpu::Target::host()}, is_wanted);
}

const Bytes& binary_of(Build& build) {
  if (build.binary.empty() && build.module && !build.module->bitcode.empty()) {
    build.binary = compiler::write_program_binary(*with_machine_code(build));
  }
  return build.binary;
}

std::vector<size_t> binary_sizes(_cl_program& program) {
  std::vector<size_t> sizes;
  sizes.reserve(program.builds.size());
  for (Build& build : program.builds) sizes.push_back(binary_of(build).size());
  return sizes;
}

// The caller provides the pointers, and a null one skips its device.
void copy_binaries(_cl_program& program, const Reply& reply) {
  auto* places = static_cast<std::byte**>(reply.reserve(program.builds.size() * sizeof(void*)));
  if (places == nullptr) return;
  for (size_t i = 0; i < program.builds.size(); ++i) {
    if (places[i] != nullptr) std::ranges::copy(binary_of(program.builds[i]), places[i]);
  }
}

std::string kernel_names(const Module& module) {
  std::vector<std::string_view> names;
  names.reserve(module.kernels.size());
  for (const KernelInfo& kernel : module.kernels) names.emplace_back(kernel.name);
  return fmt::to_string(fmt::join(names, ";"));
}

// Only for an executable may these be asked.
void answer_about_executable(const Module& module, cl_program_info name, const Reply& reply) {
  if (name == CL_PROGRAM_NUM_KERNELS) return reply.value<size_t>(module.kernels.size());
  if (name == CL_PROGRAM_KERNEL_NAMES) return reply.text(kernel_names(module));
  reply.value<cl_bool>(name == CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT && module.has_constructors);
}

void get_program_info(cl_program handle, cl_program_info name, size_t size, void* value,
                      size_t* size_out) {
  _cl_program& program = checked(handle);
  const std::scoped_lock lock(program.mutex);
  const Reply reply(size, value, size_out);
  switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT:
      return reply.value<cl_uint>(program.references);
    case CL_PROGRAM_CONTEXT:
      return reply.value<cl_context>(program.context.get());
    case CL_PROGRAM_NUM_DEVICES:
      return reply.value<cl_uint>(program.devices.size());
    case CL_PROGRAM_DEVICES:
      return reply.list(program.devices);
    case CL_PROGRAM_SOURCE:
      return reply.text(program.source);
    case CL_PROGRAM_IL:
      return reply.list(program.il);
    case CL_PROGRAM_BINARY_SIZES:
      return reply.list(binary_sizes(program));
    case CL_PROGRAM_BINARIES:
      return copy_binaries(program, reply);
    case CL_PROGRAM_NUM_KERNELS:
    case CL_PROGRAM_KERNEL_NAMES:
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
      return answer_about_executable(program.executable_module(), name, reply);
    default:
      refuse_query(name);
  }
}

cl_program_binary_type binary_type(const Module* module) {
  if (module == nullptr) return CL_PROGRAM_BINARY_TYPE_NONE;
  if (module->stage == ModuleStage::Object) return CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT;
  if (module->stage == ModuleStage::Library) return CL_PROGRAM_BINARY_TYPE_LIBRARY;
  return CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
}

void get_build_info(cl_program program, cl_device_id device, cl_program_build_info name,
                    size_t size, void* value, size_t* size_out) {
  const std::scoped_lock lock(checked(program).mutex);
  const Build& build = program->build_for(device);
  const Reply reply(size, value, size_out);
  switch (name) {
    case CL_PROGRAM_BUILD_STATUS:
      return reply.value<cl_build_status>(build.status);
    case CL_PROGRAM_BUILD_OPTIONS:
      return reply.text(build.options);
    case CL_PROGRAM_BUILD_LOG:
      return reply.text(build.log);
    case CL_PROGRAM_BINARY_TYPE:
      return reply.value<cl_program_binary_type>(binary_type(build.module.get()));
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
      return reply.value<size_t>(build.module ? build.module->variable_bytes : 0);
    default:
      refuse_query(name);
  }
}

}  // namespace

void add_program_entries(cl_icd_dispatch& table) {
  PLAIT_ENTRY(clCreateProgramWithSource, create_with_source);
  PLAIT_ENTRY(clCreateProgramWithBinary, create_with_binary);
  PLAIT_ENTRY(clCreateProgramWithBuiltInKernels, create_with_built_in_kernels);
  PLAIT_ENTRY(clRetainProgram, retain<_cl_program>);
  PLAIT_ENTRY(clReleaseProgram, release<_cl_program>);
  PLAIT_ENTRY(clGetProgramInfo, get_program_info);
  PLAIT_ENTRY(clGetProgramBuildInfo, get_build_info);
}

}  // namespace plait::opencl
