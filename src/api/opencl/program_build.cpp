// clBuildProgram, clCompileProgram and clLinkProgram. Each finishes its work, and calls its
// callback, before it returns.
#include "api/opencl/entry.hpp"
#include "compiler/cpu/native_kernel.hpp"
#include "compiler/spirv_program.hpp"

namespace plait::opencl {
namespace {

using Build = _cl_program::Build;
using Origin = _cl_program::Origin;
using Notify = void(CL_CALLBACK*)(cl_program, void*);
// Gives the module for a device.
using MakeModule = std::function<compiler::Built(cl_device_id)>;

constexpr std::string_view source_name = "program.cl";

// What the three calls have in common.
struct Request {
  std::vector<cl_device_id> devices;
  std::string options;
  Notify notify = nullptr;
  void* user_data = nullptr;
  cl_int invalid_options_code = CL_INVALID_BUILD_OPTIONS;
  cl_int failure_code = CL_BUILD_PROGRAM_FAILURE;
};

Request checked_request(std::span<const cl_device_id> all, std::string_view owner, cl_uint count,
                        const cl_device_id* devices, const char* options, Notify notify,
                        void* user_data) {
  const std::span given = optional_list(devices, count, "devices");
  check_optional_callback(notify, user_data);
  Request request{{}, options != nullptr ? options : "", notify, user_data};
  for (cl_device_id named : given.empty() ? all : given) {
    cl_device_id whole = require_among(named, all, owner);
    // What is built for a device is built for its sub-devices.
    for (cl_device_id device : all) {
      if (device->lies_within(whole) && std::ranges::count(request.devices, device) == 0) {
        request.devices.push_back(device);
      }
    }
  }
  return request;
}

// One module serves all devices.
MakeModule once(std::function<compiler::Built()> make) {
  return [make = std::move(make), built = compiler::Built()](cl_device_id) mutable {
    if (!built.module) built = make();
    return built;
  };
}

void mark_in_progress(_cl_program& program, const Request& request) {
  const std::scoped_lock lock(program.mutex);
  require(program.kernel_count == 0, CL_INVALID_OPERATION,
          "The program cannot be built again while it has kernels; it has {}.",
          program.kernel_count.load());
  for (cl_device_id device : request.devices) {
    require(program.build_for(device).status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION,
            "The program is already being built for {}.", device->info().name);
  }
  for (cl_device_id device : request.devices) {
    program.build_for(device).status = CL_BUILD_IN_PROGRESS;
    program.build_for(device).executable.reset();
  }
}

std::string remarks_on(const Module& module) {
  namespace cpu = compiler::cpu;
  std::string log;
  for (size_t kernel = 0; kernel < module.kernels.size(); ++kernel) {
    log += fmt::format("kernel {}:\n{}", module.kernels[kernel].name,
                       cpu::list_kernel(module, kernel, {.small = true}, cpu::Target::host(),
                                        cpu::Listing::Remarks));
  }
  return log;
}

// Returns the code for the call.
cl_int attempt(Build& build, const Request& request, const MakeModule& make) {
  try {
    compiler::Built built = make(build.device);
    build.log = std::move(built.log);
    if (built.module->stage == ModuleStage::Executable) {
      build.executable.emplace(build.device->core, built.module);
      if (build.device->info().kind == DeviceKind::Cpu && !built.module->bitcode.empty() &&
          compiler::asks_for_remarks(request.options)) {
        build.log += remarks_on(*built.module);
      }
    }
    build.module = std::move(built.module);
    return CL_SUCCESS;
  } catch (const Error& error) {
    build.log += error.what();
    return error.kind() == ErrorKind::InvalidOptions ? request.invalid_options_code
                                                     : request.failure_code;
  } catch (const std::exception& error) {
    build.log += error.what();
    return CL_OUT_OF_HOST_MEMORY;
  }
}

void publish(_cl_program& program, Build build) {
  const std::scoped_lock lock(program.mutex);
  Build& old = program.build_for(build.device);
  // A program that was given as a binary stays that binary, unless that had to be linked.
  if (program.origin == Origin::Binary && (!build.module || build.module == old.module)) {
    build.module = old.module;
    build.binary = std::move(old.binary);
  }
  old = std::move(build);
}

// The program is not locked while the compiler runs, so other threads can ask for its status.
void run(cl_program program, const Request& request, const MakeModule& make) {
  mark_in_progress(*program, request);
  std::optional<Failure> failure;
  for (cl_device_id device : request.devices) {
    Build build{.device = device, .options = request.options};
    const cl_int code = attempt(build, request, make);
    build.status = code == CL_SUCCESS ? CL_BUILD_SUCCESS : CL_BUILD_ERROR;
    if (code != CL_SUCCESS && !failure) {
      failure.emplace(code, fmt::format("The program does not build for {}:\n{}",
                                        device->info().name, build.log));
    }
    publish(*program, std::move(build));
  }
  if (request.notify != nullptr) request.notify(program, request.user_data);
  if (failure) throw Failure(*failure);
}

std::shared_ptr<const Module> module_for(_cl_program& program, cl_device_id device) {
  const std::scoped_lock lock(program.mutex);
  const auto build = std::ranges::find(program.builds, device, &Build::device);
  return build != program.builds.end() ? build->module : nullptr;
}

compiler::Built build_defined(const _cl_program& program, cl_device_id device) {
  auto description = std::make_shared<Module>();
  for (const std::shared_ptr<DefinedCode>& code : program.defined) {
    code->build(device->core);
    description->kernels.push_back(code->info());
  }
  return {std::move(description)};
}

MakeModule from_il(_cl_program& program, const Request& request, ModuleStage stage) {
  const std::scoped_lock lock(program.mutex);
  return once([&program, &request, stage, constants = program.specializations] {
    return compiler::build_spirv(program.il, constants, request.options, stage);
  });
}

void build_program(cl_program program, cl_uint count, const cl_device_id* devices,
                   const char* options, Notify notify, void* user_data) {
  const Request request = checked_request(checked(program).devices, "program", count, devices,
                                          options, notify, user_data);
  require(program->origin != Origin::Link, CL_INVALID_OPERATION,
          "A program that clLinkProgram made cannot be built again.");
  if (program->origin == Origin::Il) {
    return run(program, request, from_il(*program, request, ModuleStage::Executable));
  }
  if (program->origin == Origin::Source) {
    return run(program, request, once([&] {
                 return compiler::build_opencl({std::string(source_name), program->source},
                                               request.options);
               }));
  }
  run(program, request, [&](cl_device_id device) {
    if (program->origin == Origin::Defined) return build_defined(*program, device);
    const std::shared_ptr<const Module> module = module_for(*program, device);
    if (module->stage == ModuleStage::Executable) return compiler::Built{module};
    return compiler::link(std::array{module.get()}, "");
  });
}

std::vector<compiler::SourceFile> checked_headers(cl_uint count, const cl_program* programs,
                                                  const char** names) {
  optional_list(programs, count, "headers");
  optional_list(names, count, "header names");
  std::vector<compiler::SourceFile> headers;
  for (cl_uint i = 0; i < count; ++i) {
    require(names[i] != nullptr, CL_INVALID_VALUE, "The name of header {} is null.", i);
    require(checked(programs[i]).origin == Origin::Source, CL_INVALID_OPERATION,
            "The header '{}' has no source.", names[i]);
    headers.push_back({names[i], programs[i]->source});
  }
  return headers;
}

void compile_program(cl_program program, cl_uint count, const cl_device_id* devices,
                     const char* options, cl_uint header_count, const cl_program* header_programs,
                     const char** header_names, Notify notify, void* user_data) {
  Request request = checked_request(checked(program).devices, "program", count, devices, options,
                                    notify, user_data);
  request.invalid_options_code = CL_INVALID_COMPILER_OPTIONS;
  request.failure_code = CL_COMPILE_PROGRAM_FAILURE;
  const std::vector headers = checked_headers(header_count, header_programs, header_names);
  if (program->origin == Origin::Il) {
    return run(program, request, from_il(*program, request, ModuleStage::Object));
  }
  require(program->origin == Origin::Source, CL_INVALID_OPERATION, "The program has no source.");
  run(program, request, once([&] {
        return compiler::compile_opencl({std::string(source_name), program->source},
                                        request.options, headers);
      }));
}

// For each device, either all inputs have an object or a library, or none has and it is skipped.
std::vector<std::shared_ptr<const Module>> link_inputs(std::span<const cl_program> programs,
                                                       cl_device_id device) {
  std::vector<std::shared_ptr<const Module>> modules;
  for (cl_program program : programs) {
    std::shared_ptr<const Module> module = module_for(checked(program), device);
    if (module && module->stage != ModuleStage::Executable) modules.push_back(std::move(module));
  }
  require(modules.empty() || modules.size() == programs.size(), CL_INVALID_OPERATION,
          "Only {} of the {} programs are compiled objects or libraries for {}.", modules.size(),
          programs.size(), device->info().name);
  return modules;
}

cl_program link_program(cl_context context, cl_uint count, const cl_device_id* devices,
                        const char* options, cl_uint input_count, const cl_program* input_programs,
                        Notify notify, void* user_data, cl_int& code) {
  Request request = checked_request(checked(context).devices, "context", count, devices, options,
                                    notify, user_data);
  request.invalid_options_code = CL_INVALID_LINKER_OPTIONS;
  request.failure_code = CL_LINK_PROGRAM_FAILURE;
  const std::span programs = checked_list(input_programs, input_count, "programs");
  std::map<cl_device_id, std::vector<std::shared_ptr<const Module>>> inputs;
  for (cl_device_id device : request.devices) inputs[device] = link_inputs(programs, device);

  auto program = std::make_unique<_cl_program>(context, Origin::Link, request.devices);
  std::erase_if(request.devices, [&](cl_device_id device) { return inputs[device].empty(); });
  require(!request.devices.empty(), CL_INVALID_OPERATION,
          "None of the programs is a compiled object or a library.");
  cl_program linked = program.release();  // The callback may retain it.
  try {
    run(linked, request, [&](cl_device_id device) {
      std::vector<const Module*> modules;
      for (const auto& module : inputs[device]) modules.push_back(module.get());
      return compiler::link(modules, request.options);
    });
  } catch (...) {
    // A program that failed to link is still returned, for its log.
    code = report_exception("clLinkProgram", context);
    if (code != CL_LINK_PROGRAM_FAILURE) release(std::exchange(linked, nullptr));
  }
  return linked;
}

}  // namespace

void add_program_build_entries(cl_icd_dispatch& table) {
  PLAIT_ENTRY(clBuildProgram, build_program);
  PLAIT_ENTRY(clCompileProgram, compile_program);
  PLAIT_ENTRY(clLinkProgram, link_program);
}

}  // namespace plait::opencl
