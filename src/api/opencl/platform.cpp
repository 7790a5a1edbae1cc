#include "api/opencl/capabilities.hpp"
#include "api/opencl/entry.hpp"
#include "api/opencl/info.hpp"
#include "compiler/build.hpp"

namespace plait::opencl {
namespace {

constexpr cl_version first_version = CL_MAKE_VERSION(1, 0, 0);

void get_platform_ids(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  check_id_request(capacity, platforms, count);
  answer_id_request<cl_platform_id>(std::array{the_platform()}, capacity, platforms, count);
}

void get_platform_info(cl_platform_id platform, cl_platform_info name, size_t size, void* value,
                       size_t* size_out) {
  if (platform != nullptr) checked(platform);
  const Reply reply(size, value, size_out);
  switch (name) {
    case CL_PLATFORM_PROFILE:
      return reply.text("FULL_PROFILE");
    case CL_PLATFORM_VERSION:
      return reply.text(version_text);
    case CL_PLATFORM_NUMERIC_VERSION:
      return reply.value<cl_version>(version_number);
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR:
      return reply.text("Plait");
    case CL_PLATFORM_EXTENSIONS:
      return reply.text(join_names(platform_extensions()));
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION:
      return reply.list(platform_extensions());
    case CL_PLATFORM_HOST_TIMER_RESOLUTION:
      return reply.value<cl_ulong>(1);
    case CL_PLATFORM_ICD_SUFFIX_KHR:
      return reply.text("PLAIT");
    default:
      refuse_query(name);
  }
}

// Unloading is a hint, and the compiler keeps nothing between builds.
void unload_compiler() {}

void unload_platform_compiler(cl_platform_id platform) {
  checked(platform);
}

}  // namespace

cl_platform_id the_platform() {
  static auto* const platform = new _cl_platform_id;  // Users' static destructors may need it.
  return platform;
}

std::vector<cl_name_version> platform_extensions() {
  std::vector extensions{
      name_version("cl_khr_icd", first_version),
      name_version("cl_khr_command_buffer", CL_MAKE_VERSION(1, 0, 0)),
      name_version("cl_khr_command_buffer_mutable_dispatch", CL_MAKE_VERSION(0, 9, 5)),
      name_version("cl_khr_create_command_queue", first_version),
      name_version("cl_khr_device_uuid", first_version),
      name_version("cl_khr_expect_assume", first_version),
      name_version("cl_khr_extended_versioning", first_version),
      name_version("cl_khr_il_program", first_version),
      name_version("cl_khr_image2d_from_buffer", first_version),
      name_version("cl_khr_spirv_linkonce_odr", first_version),
      name_version("cl_khr_spirv_no_integer_wrap_decoration", first_version),
      name_version("cl_khr_suggested_local_work_size", first_version),
      name_version("cl_ext_buffer_device_address", CL_MAKE_VERSION(1, 0, 2)),
      name_version("cl_intel_unified_shared_memory", CL_MAKE_VERSION(1, 1, 0)),
      name_version("cl_exp_tensor", CL_EXP_TENSOR_EXTENSION_VERSION),
      name_version("cl_exp_defined_builtin_kernels",
                   CL_EXP_DEFINED_BUILTIN_KERNELS_EXTENSION_VERSION)};
  for (const std::string_view name : compiler::opencl_c_extensions()) {
    extensions.push_back(name_version(name, first_version));
  }
  return extensions;
}

std::vector<cl_name_version> device_extensions(const DeviceInfo& device) {
  std::vector<cl_name_version> extensions = platform_extensions();
  if (device.nvidia) {
    for (const std::string_view name :
         {"cl_khr_pci_bus_info", "cl_nv_compiler_options", "cl_nv_device_attribute_query"}) {
      extensions.push_back(name_version(name, first_version));
    }
  }
  return extensions;
}

void add_platform_entries(cl_icd_dispatch& table) {
  PLAIT_ENTRY(clGetPlatformIDs, get_platform_ids);
  PLAIT_ENTRY(clGetPlatformInfo, get_platform_info);
  PLAIT_ENTRY(clUnloadCompiler, unload_compiler);
  PLAIT_ENTRY(clUnloadPlatformCompiler, unload_platform_compiler);
}

}  // namespace plait::opencl
