#include "api/opencl/entry.hpp"
#include "api/opencl/info.hpp"
#include "api/opencl/kernel_argument.hpp"

namespace plait::opencl {
namespace {

// Needs the program's lock.
std::unique_ptr<_cl_kernel> make_kernel(cl_program program, std::string_view name) {
  std::vector<std::shared_ptr<core::Variants>> code;
  for (const _cl_program::Build& build : program->builds) {
    if (!build.executable) continue;
    const std::shared_ptr<core::Variants> found = build.executable->find_kernel(name);
    if (!found) continue;
    const auto conflicts = [&](const std::shared_ptr<core::Variants>& other) {
      return &other->device() == &found->device() &&
             other->module().digest != found->module().digest;
    };
    require(std::ranges::none_of(code, conflicts), CL_INVALID_KERNEL_DEFINITION,
            "The program was built differently for two parts of {}.", build.device->info().name);
    code.push_back(found);
  }
  require(!code.empty(), CL_INVALID_KERNEL_NAME, "The program has no kernel '{}'.", name);
  try {
    auto kernel = std::make_unique<_cl_kernel>(program, core::Kernel(std::move(code)));
    if (auto defined = program->find_defined(name)) kernel->defined.emplace(std::move(defined));
    return kernel;
  } catch (const Error& error) {
    throw Failure(CL_INVALID_KERNEL_DEFINITION, error.what());
  }
}

cl_kernel create_kernel(cl_program program, const char* name) {
  const std::scoped_lock lock(checked(program).mutex);
  require(name != nullptr, CL_INVALID_VALUE, "The kernel's name is null.");
  program->executable_module();
  return make_kernel(program, name).release();
}

void create_kernels_in_program(cl_program program, cl_uint capacity, cl_kernel* kernels,
                               cl_uint* count) {
  const std::scoped_lock lock(checked(program).mutex);
  const std::vector<KernelInfo>& infos = program->executable_module().kernels;
  if (kernels != nullptr) {
    require(capacity >= infos.size(), CL_INVALID_VALUE,
            "The program has {} kernels, but there is room for only {}.", infos.size(), capacity);
    std::vector<std::unique_ptr<_cl_kernel>> made;
    made.reserve(infos.size());
    for (const KernelInfo& info : infos) made.push_back(make_kernel(program, info.name));
    std::ranges::transform(made, kernels, [](auto& kernel) { return kernel.release(); });
  }
  if (count != nullptr) *count = infos.size();
}

cl_kernel clone_kernel(cl_kernel kernel) {
  checked(kernel);
  auto clone = std::make_unique<_cl_kernel>(kernel->program.get(), kernel->core);
  clone->defined = kernel->defined;
  return clone.release();
}

void get_kernel_info(cl_kernel handle, cl_kernel_info name, size_t size, void* value,
                     size_t* size_out) {
  const _cl_kernel& kernel = checked(handle);
  const Reply reply(size, value, size_out);
  switch (name) {
    case CL_KERNEL_FUNCTION_NAME:
      return reply.text(kernel.core.info().name);
    case CL_KERNEL_NUM_ARGS:
      return reply.value<cl_uint>(kernel.core.parameters().size());
    case CL_KERNEL_REFERENCE_COUNT:
      return reply.value<cl_uint>(kernel.references);
    case CL_KERNEL_CONTEXT:
      return reply.value<cl_context>(kernel.context.get());
    case CL_KERNEL_PROGRAM:
      return reply.value<cl_program>(kernel.program.get());
    case CL_KERNEL_ATTRIBUTES:
      return reply.text(kernel.core.info().attributes);
    default:
      refuse_query(name);
  }
}

cl_kernel_arg_address_qualifier address_qualifier(AddressSpace space) {
  switch (space) {
    case AddressSpace::Global:
      return CL_KERNEL_ARG_ADDRESS_GLOBAL;
    case AddressSpace::Constant:
      return CL_KERNEL_ARG_ADDRESS_CONSTANT;
    case AddressSpace::Local:
      return CL_KERNEL_ARG_ADDRESS_LOCAL;
    case AddressSpace::Private:
      break;
  }
  return CL_KERNEL_ARG_ADDRESS_PRIVATE;
}

cl_kernel_arg_access_qualifier access_qualifier(const Parameter& parameter) {
  if (!parameter.image) return CL_KERNEL_ARG_ACCESS_NONE;
  return CL_KERNEL_ARG_ACCESS_READ_ONLY + static_cast<int>(parameter.image->access);
}

cl_kernel_arg_type_qualifier type_qualifier(const Parameter& parameter) {
  return (parameter.is_const ? CL_KERNEL_ARG_TYPE_CONST : 0) |
         (parameter.is_restrict ? CL_KERNEL_ARG_TYPE_RESTRICT : 0) |
         (parameter.is_volatile ? CL_KERNEL_ARG_TYPE_VOLATILE : 0);
}

void get_argument_info(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, size_t size,
                       void* value, size_t* size_out) {
  const Parameter& parameter = checked_parameter(checked(kernel).core, index);
  const Reply reply(size, value, size_out);
  switch (name) {
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
      return reply.value<cl_kernel_arg_address_qualifier>(
          address_qualifier(parameter.address_space));
    case CL_KERNEL_ARG_ACCESS_QUALIFIER:
      return reply.value<cl_kernel_arg_access_qualifier>(access_qualifier(parameter));
    case CL_KERNEL_ARG_TYPE_NAME:
      require(!parameter.type_name.empty(), CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
              "The kernel's SPIR-V does not name its arguments' types.");
      return reply.text(parameter.type_name);
    case CL_KERNEL_ARG_TYPE_QUALIFIER:
      return reply.value<cl_kernel_arg_type_qualifier>(type_qualifier(parameter));
    case CL_KERNEL_ARG_NAME:
      return reply.text(parameter.name);
    default:
      refuse_query(name);
  }
}

void get_work_group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name,
                         size_t size, void* value, size_t* size_out) {
  core::Variants& code = checked_code(checked(kernel), device);
  const Reply reply(size, value, size_out);
  const auto code_info = [&] { return kernel->defined ? CodeInfo() : code.code_info(); };
  switch (name) {
    case CL_KERNEL_WORK_GROUP_SIZE:
      return reply.value<size_t>(kernel->defined ? 1 : code.max_group_items());
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
      return reply.list(code.kernel().required_local_size.value_or(Size3{0, 0, 0}));
    case CL_KERNEL_LOCAL_MEM_SIZE:
      return reply.value<cl_ulong>(kernel->core.local_memory_bytes(code.device()));
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
      return reply.value<size_t>(code_info().preferred_group_multiple);
    case CL_KERNEL_SPILL_MEM_SIZE_INTEL:  // Private memory is what did not fit in registers.
    case CL_KERNEL_PRIVATE_MEM_SIZE:
      return reply.value<cl_ulong>(code_info().private_bytes);
    default:
      refuse_query(name);
  }
}

}  // namespace

core::Variants& checked_code(const _cl_kernel& kernel, cl_device_id device) {
  const std::vector<cl_device_id>& devices = kernel.program->devices;
  if (device == nullptr && devices.size() == 1) device = devices.front();
  require_among(device, devices, "kernel");
  const std::shared_ptr<core::Variants>& code = kernel.core.code_on(device->core);
  require(code != nullptr, CL_INVALID_DEVICE, "The kernel '{}' was not built for {}.",
          kernel.core.info().name, device->info().name);
  return *code;
}

void add_kernel_entries(cl_icd_dispatch& table) {
  PLAIT_ENTRY(clCreateKernel, create_kernel);
  PLAIT_ENTRY(clCreateKernelsInProgram, create_kernels_in_program);
  PLAIT_ENTRY(clCloneKernel, clone_kernel);
  PLAIT_ENTRY(clRetainKernel, retain<_cl_kernel>);
  PLAIT_ENTRY(clReleaseKernel, release<_cl_kernel>);
  PLAIT_ENTRY(clGetKernelInfo, get_kernel_info);
  PLAIT_ENTRY(clGetKernelArgInfo, get_argument_info);
  PLAIT_ENTRY(clGetKernelWorkGroupInfo, get_work_group_info);
}

}  // namespace plait::opencl
